"""Figures, in colours that colour-blind readers can tell apart. Floats are for drawing only."""

import io
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from riskexact.model.values import Bounds, Ratio, Value, ratio
from riskexact.output import numbers
from riskexact.output.document import printable

# The palette of Okabe and Ito.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")


def heat_map(chances: Sequence[Sequence[Value]]) -> Axes:
    """Win chances by attackers (rows) and defenders (columns), both from 1."""
    axes = _axes("defenders", "attackers", size=(6.4, 5.8))
    grid = [[_float(chance) for chance in row] for row in chances]
    rows, columns = len(grid), len(grid[0])
    extent = (0.5, columns + 0.5, 0.5, rows + 0.5)
    image = axes.imshow(grid, "cividis", vmin=0, vmax=1, origin="lower", extent=extent, aspect="auto")
    bar = axes.figure.colorbar(image, label="chance that the attacker wins")
    if min(rows, columns) > 1 and min(map(min, grid)) < 0.5 < max(map(max, grid)):
        axes.contour(range(1, columns + 1), range(1, rows + 1), grid, [0.5], colors="white", linewidths=2)
        axes.plot([], [], color="white", linewidth=2, label="50% chance")
        axes.legend(loc="lower right", facecolor="#555555", labelcolor="white")
        bar.ax.axhline(0.5, color="white", linewidth=2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return axes


def labelled_bars(chances: Mapping[str, Value], across: str) -> Axes:
    axes = _axes(across, "chance")
    bars = axes.bar(list(chances), [_float(chance) for chance in chances.values()], color=_COLOURS[0])
    if len(chances) <= 9:
        axes.bar_label(bars, [numbers.written(numbers.guarded(3), chance) for chance in chances.values()])
    else:
        axes.tick_params("x", labelrotation=90)
    axes.margins(y=0.1)
    return axes


def grouped_bars(groups: Mapping[str, Mapping[int, Value]], across: str) -> Axes:
    """Chances over whole numbers, each group in a colour and with a line of the legend."""
    axes = _axes(across, "chance")
    heights = {name: {x: _float(chance) for x, chance in group.items()} for name, group in groups.items()}
    tallest = max(height for group in heights.values() for height in group.values())
    for (name, group), colour in zip(heights.items(), cycle(_COLOURS)):
        seen = {x: height for x, height in group.items() if len(group) < 60 or height > tallest / 2000}
        if group:
            width = 0.85 if len(seen) < 60 else 1.0
            axes.bar(list(seen) or [0], list(seen.values()) or [0], width, color=colour, label=name, linewidth=0)
    if len(groups) > 1:
        axes.legend(loc="upper left", ncols=1)
        axes.margins(y=0.25)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return axes


def convergence(trials: Sequence[int], counts: Mapping[str, Sequence[int]], exact: Mapping[str, Value]) -> Axes:
    """Each outcome's frequency so far, along one simulation, and the exact chance that it tends to."""
    axes = _axes("rolls simulated", "frequency so far")
    for (name, seen), colour, dashes in zip(counts.items(), cycle(_COLOURS), cycle(_DASHES)):
        chance = numbers.written(numbers.guarded(5), exact[name])
        frequencies = [count / total for count, total in zip(seen, trials)]
        axes.plot(trials, frequencies, dashes, color=colour, marker=".", label=f"{name}, chance {chance}")
        axes.axhline(_float(exact[name]), color=colour, linewidth=0.7)
    axes.set_xscale("log")
    axes.legend(title="thin lines are the exact chances", title_fontsize="small", fontsize="small")
    return axes


def picture(axes: Axes, title: str, setting: Sequence[str], kind: str) -> bytes:
    """The figure as a PDF, SVG or PNG file, with what it shows and under which rules."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    # parse_math=False: dollar signs in a caption stay dollar signs.
    axes.set_title(textwrap.fill(printable(title), 60), parse_math=False)
    figure.supxlabel(textwrap.fill(printable(" ".join(setting)), 105), fontsize=7.5, parse_math=False)
    file = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "riskexact"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        figure.savefig(file, format=kind, dpi=150, metadata=undated)
    return file.getvalue()


def _axes(across: str, upwards: str, size: tuple[float, float] = (6.4, 4.6)) -> Axes:
    return Figure(size, layout="constrained").add_subplot(xlabel=across, ylabel=upwards)


def _float(chance: Value) -> float:
    top, bottom = (chance.low, chance.denominator) if isinstance(chance, Bounds) else ratio(chance) or Ratio(0, 1)
    return int(top) / int(bottom)
