"""A view's chart on a matplotlib figure, with its title and the rules that it is for."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riskexact.presentation.document import printable
from riskexact.presentation.views.base import View


def draw_on(axes: Axes, view: View[Any]) -> Axes:
    """Draw the chart and its title on these axes."""
    view.draw(axes)
    axes.set_title(textwrap.fill(printable(view.heading), 60), parse_math=False)  # dollar signs stay dollar signs
    return axes


def pyplot_figure(view: View[Any]) -> Axes:
    """The chart in a new figure that pyplot manages, so that a notebook or `pyplot.show` shows it."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=view.figure_size, layout="constrained")
    try:
        return _fill(figure, view)
    except BaseException:
        pyplot.close(figure)
        raise


def picture_of(view: View[Any], kind: str) -> bytes:
    """The figure as the content of a PDF, SVG or PNG file. The same view always gives the same bytes."""
    figure, file = Figure(view.figure_size, layout="constrained"), io.BytesIO()
    _fill(figure, view)
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "riskexact"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        figure.savefig(file, format=kind, dpi=150, metadata=undated)
    return file.getvalue()


def _fill(figure: Figure, view: View[Any]) -> Axes:
    axes = draw_on(figure.add_subplot(), view)
    figure.supxlabel(textwrap.fill(printable(" ".join(view.setting.sentences)), 105), fontsize=7.5, parse_math=False)
    return axes
