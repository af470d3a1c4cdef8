"""Figures: a view's chart, with its title and its setting in small print, in the font and size of a LaTeX article.

matplotlib is optional and slow to load, so each function here imports it only when it is called. The charts themselves
are in charts.py.

matplotlib reads text between dollar signs as mathematics. That is turned off wherever a user's text is drawn.
"""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from riskexact.core.errors import RiskError, printable, quoted
from riskexact.presentation.output import Output, require_extra
from riskexact.presentation.views.base import View, view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Computer Modern at 10 points is the font of LaTeX's article class, and matplotlib ships it.
_FOR_PRINT: dict[Any, Any] = {
    "font.family": ["cmr10", "STIXGeneral", "DejaVu Serif"],
    "font.size": 10,
    "axes.titlesize": 10,
    "legend.fontsize": 9,
    "mathtext.fontset": "cm",
    "axes.formatter.use_mathtext": True,  # for the minus sign, which the text font lacks
    "axes.linewidth": 0.6,
    "pdf.fonttype": 42,  # TrueType, since publishers often refuse Type 3 fonts
    "svg.hashsalt": "riskexact",  # or the ids in an SVG file would be random
}
_NOT_IN_COMPUTER_MODERN = re.compile(r'[^\n -~]|[<>_{}|\\"^~`]')  # the font has other glyphs in these places


def plot(
    result: object, ax: Axes | None = None, *, caption: str | None = None, bare: bool = False, **details: Any
) -> Axes:
    """Draw a result as `--plot` does, and return the axes. This needs the extra `plot`.

    Parameters
    ----------
    result
        A report, a roll, an order statistic, a battle, a grid, a campaign, a best decision, a
        policy, a sweep or any distribution, without symbols.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Left out, it is a new pyplot figure with the rules in small print below.
    caption : str, optional
        A title of your own.
    bare : bool
        The axes alone, with no title or small print.
    **details
        `curves=True` draws a grid as one curve for each number of defenders. The asymptotics take a `chance`.
        `name` labels the axis of a distribution's outcomes, or of a sweep's values.

    Raises
    ------
    RiskError
        If matplotlib is missing, or the result has no picture.

    Examples
    --------
    >>> import riskexact as rx
    >>> from matplotlib.figure import Figure
    >>> plot(rx.roll(3, 2), Figure().add_subplot()).get_title()
    'One roll: 3d6 against 2d6'
    """
    require_extra("matplotlib", "plot", "a figure")
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes | None):
        raise RiskError(f"ax must be a matplotlib Axes, not {quoted(ax)}")
    view = view_of(result, Output.read(None, is_graph=False, caption=caption, bare=bare), details)
    return _draw_with_pyplot(view) if ax is None else _draw_on_axes(ax, view)


def plot_style() -> AbstractContextManager[None]:
    """Return a context manager that gives your own figures our font, size and colours. This needs the extra `plot`.

    Make and save the figure inside the `with` block.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> with plot_style():
    ...     Figure().get_size_inches().tolist()
    [4.75, 3.2]
    """
    require_extra("matplotlib", "plot", "a figure")
    from matplotlib.rcsetup import cycler

    from riskexact.presentation.charts import COLOURS

    layout = {"figure.figsize": View.figure_size, "figure.constrained_layout.use": True, "savefig.dpi": 200}
    return _for_print({"axes.prop_cycle": cycler(color=COLOURS), **layout})


def picture_of(view: View[Any], kind: str) -> bytes:
    """Return the content of a "pdf", "svg" or "png" file with the figure. The same view always gives the same bytes."""
    from matplotlib.figure import Figure

    with _for_print({}), warnings.catch_warnings():
        figure, file = Figure(view.figure_size, layout="constrained"), io.BytesIO()
        _draw_on_figure(figure, view)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        figure.savefig(file, format=kind, dpi=200, metadata=undated)
    return file.getvalue()


@contextmanager
def _for_print(further_settings: dict[Any, Any]) -> Iterator[None]:
    """Apply our font and line settings, and `further_settings`, as matplotlib's defaults within a `with` block."""
    import logging

    import matplotlib

    # fontTools remarks on the dates in the Computer Modern files whenever it embeds them.
    logger = logging.getLogger("fontTools.ttLib.tables._h_e_a_d")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with matplotlib.rc_context(_FOR_PRINT | further_settings):
            yield
    finally:
        logger.disabled = was_disabled


def _draw_with_pyplot(view: View[Any]) -> Axes:
    """Draw in a new figure that pyplot manages, so that a notebook or `pyplot.show` shows it."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=view.figure_size, layout="constrained")
    try:
        with _for_print({}):
            return _draw_on_figure(figure, view)
    except BaseException:
        pyplot.close(figure)  # or the notebook would show an empty figure
        raise


def _draw_on_figure(figure: Figure, view: View[Any]) -> Axes:
    """Draw the chart with the setting below it. Any text that Computer Modern cannot show gets another font."""
    from matplotlib.text import Text

    axes = _draw_on_axes(figure.add_subplot(), view)
    if not view.output.bare:
        figure.supxlabel(textwrap.fill(printable(" ".join(view.setting.sentences)), 95), fontsize=7.5, parse_math=False)
    for text in figure.findobj(Text):
        if not text.get_text().startswith("$") and _NOT_IN_COMPUTER_MODERN.search(text.get_text()):
            text.set_fontfamily(["STIXGeneral", "DejaVu Serif"])
    return axes


def _draw_on_axes(axes: Axes, view: View[Any]) -> Axes:
    """Draw the chart and its title."""
    view.draw(axes)
    if not view.output.bare or view.output.caption is not None:
        axes.set_title(textwrap.fill(printable(view.heading), 55), parse_math=False)
    return axes
