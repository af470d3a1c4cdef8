"""A view's chart on a matplotlib figure, with its title and the rules that it is for."""

import io
import logging
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from riskexact.core.errors import printable
from riskexact.presentation.charts import COLOURS
from riskexact.presentation.views.base import View

# Computer Modern at 10 points is the type of LaTeX's article class, and matplotlib ships it.
_FOR_PRINT: dict[Any, Any] = {
    "font.family": ["cmr10", "STIXGeneral", "DejaVu Serif"],
    "font.size": 10,
    "axes.titlesize": 10,
    "legend.fontsize": 9,
    "mathtext.fontset": "cm",
    "axes.formatter.use_mathtext": True,  # for the minus sign, which the text font lacks
    "axes.linewidth": 0.6,
    "pdf.fonttype": 42,
    "svg.hashsalt": "riskexact",
}
_NOT_IN_COMPUTER_MODERN = re.compile(r'[^\n -~]|[<>_{}|\\"^~`]')  # TeX keeps other glyphs in these places


@contextmanager
def our_style() -> Iterator[None]:
    """The type, size and colours of our figures, as matplotlib's defaults."""
    layout: dict[Any, Any] = {"axes.prop_cycle": cycler(color=COLOURS)}
    layout |= {"figure.figsize": View.figure_size, "figure.constrained_layout.use": True, "savefig.dpi": 200}
    with matplotlib.rc_context(_FOR_PRINT | layout), _without_font_remarks():
        yield


def draw_on(axes: Axes, view: View[Any]) -> Axes:
    """Draw the chart and its title on these axes."""
    view.draw(axes)
    if not view.output.bare or view.output.caption is not None:
        axes.set_title(textwrap.fill(printable(view.heading), 55), parse_math=False)  # dollar signs stay dollar signs
    return axes


def pyplot_figure(view: View[Any]) -> Axes:
    """The chart in a new figure that pyplot manages, so that a notebook or `pyplot.show` shows it."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=view.figure_size, layout="constrained")
    try:
        with matplotlib.rc_context(_FOR_PRINT):
            return _fill(figure, view)
    except BaseException:
        pyplot.close(figure)
        raise


def picture_of(view: View[Any], kind: str) -> bytes:
    """The figure as the content of a PDF, SVG or PNG file. The same view always gives the same bytes."""
    with matplotlib.rc_context(_FOR_PRINT), warnings.catch_warnings(), _without_font_remarks():
        figure, file = Figure(view.figure_size, layout="constrained"), io.BytesIO()
        _fill(figure, view)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        figure.savefig(file, format=kind, dpi=200, metadata=undated)
    return file.getvalue()


@contextmanager
def _without_font_remarks() -> Iterator[None]:
    """fontTools remarks on the dates in the Computer Modern files whenever it embeds them."""
    logger = logging.getLogger("fontTools.ttLib.tables._h_e_a_d")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _fill(figure: Figure, view: View[Any]) -> Axes:
    axes = draw_on(figure.add_subplot(), view)
    if not view.output.bare:
        figure.supxlabel(textwrap.fill(printable(" ".join(view.setting.sentences)), 95), fontsize=7.5, parse_math=False)
    for text in figure.findobj(Text):
        if not text.get_text().startswith("$") and _NOT_IN_COMPUTER_MODERN.search(text.get_text()):
            text.set_fontfamily(["STIXGeneral", "DejaVu Serif"])
    return axes
