"""The entry point for figures. It can be imported without matplotlib, and then says that this is missing."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from riskexact.core.errors import RiskError, quoted
from riskexact.presentation.output import Output, require_extra
from riskexact.presentation.views.base import view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    result: object, ax: "Axes | None" = None, *, caption: str | None = None, bare: bool = False, **details: Any
) -> "Axes":
    """Draw a result, as `--plot` does. It needs the extra `plot`.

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

    Returns
    -------
    matplotlib.axes.Axes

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

    from riskexact.presentation.figures import draw_on, pyplot_figure

    if not isinstance(ax, Axes | None):
        raise RiskError(f"ax must be a matplotlib Axes, not {quoted(ax)}")
    view = view_of(result, Output.read(None, is_graph=False, caption=caption, bare=bare), details)
    return pyplot_figure(view) if ax is None else draw_on(ax, view)


def plot_style() -> AbstractContextManager[None]:
    """The type, size and colours of our figures, for your own matplotlib code. It needs the extra `plot`.

    Returns
    -------
    context manager
        Make and save the figure inside the `with` block.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> with plot_style():
    ...     Figure().get_size_inches().tolist()
    [4.75, 3.2]
    """
    require_extra("matplotlib", "plot", "a figure")
    from riskexact.presentation.figures import our_style

    return our_style()
