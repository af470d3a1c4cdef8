"""Charts, in colours that colour-blind readers can tell apart. Floats are for drawing only."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, product
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from riskexact.core import numerals
from riskexact.core.errors import printable
from riskexact.core.values import Enclosure, Value, is_number, ratio
from riskexact.presentation.document import Mathematics

# The palette of Okabe and Ito.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_LONGEST_LEGEND = 12
_DASHES = ("-", "--", "-.", ":")


def heat_map(axes: Axes, values: Iterable[Sequence[Value]], meaning: str, is_chance: bool) -> None:
    """Values by attackers (rows) and defenders (columns), both from 1. Chances get a line at 50%."""
    axes.set(xlabel="defenders", ylabel="attackers")
    grid = [[_float(value) for value in row] for row in values]
    rows, columns = len(grid), len(grid[0])
    extent, top = (0.5, columns + 0.5, 0.5, rows + 0.5), 1 if is_chance else None
    image = axes.imshow(grid, "cividis", vmin=0, vmax=top, origin="lower", extent=extent, aspect="auto")
    bar = axes.figure.colorbar(image, ax=axes, label=meaning)
    if is_chance and min(rows, columns) > 1 and min(map(min, grid)) < 0.5 < max(map(max, grid)):
        axes.contour(range(1, columns + 1), range(1, rows + 1), grid, [0.5], colors="white", linewidths=2)
        axes.plot([], [], color="white", linewidth=2, label="50% chance")
        axes.legend(loc="lower right", facecolor="#555555", labelcolor="white")
        bar.ax.axhline(0.5, color="white", linewidth=2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(_whole_ticks())


def policy_map(axes: Axes, cells: Sequence[Sequence[str]], legend: Mapping[str, str], is_lettered: bool) -> None:
    """A choice by attackers (rows) and defenders (columns), in shades from dark to light in the legend's order.

    A cell that the legend lacks stays white. With `is_lettered`, cells that have the room also show their text.
    """
    axes.set(xlabel="defenders", ylabel="attackers")
    shade = {choice: place / max(1, len(legend) - 1) for place, choice in enumerate(legend)}
    grid = [[shade.get(cell, float("nan")) for cell in row] for row in cells]
    rows, columns, colours = len(grid), len(grid[0]), colormaps["viridis" if is_lettered else "cividis"]
    extent = (0.5, columns + 0.5, 0.5, rows + 0.5)
    axes.imshow(grid, colours, vmin=0, vmax=1, origin="lower", extent=extent, aspect="auto", interpolation="none")
    if is_lettered and rows <= 15 and columns <= 25:
        for (a, row), d in product(enumerate(cells, 1), range(1, columns + 1)):
            if row[d - 1] in shade:
                ink = "white" if shade[row[d - 1]] < 0.55 else "black"
                axes.text(d, a, row[d - 1], color=ink, ha="center", va="center_baseline", fontsize=7)
    if len(legend) <= _LONGEST_LEGEND:
        keys = [Patch(color=colours(shade[choice]), label=textwrap.fill(text, 80)) for choice, text in legend.items()]
        size = {"fontsize": 7.5, "labelspacing": 0.2} if is_lettered else {"ncols": len(keys)}
        below = offset_copy(axes.transAxes, axes.figure, y=-30, units="points")  # type: ignore[arg-type]
        axes.legend(
            handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, frameon=False, **size
        )
    else:
        bar = axes.figure.colorbar(ScalarMappable(cmap=colours), ax=axes, label="response, as in the table")
        bar.set_ticks([0, 1], labels=[next(iter(legend)), [*legend][-1]])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(_whole_ticks())


def curves(axes: Axes, values: Iterable[Sequence[Value]], meaning: str, is_chance: bool) -> None:
    """The same values against the attackers, with a curve for each number of defenders."""
    axes.set(xlabel="attackers", ylabel=meaning)
    if is_chance:
        axes.set_ylim(-0.02, 1.02)
    columns = list(zip(*(list(map(_float, row)) for row in values)))
    attackers = range(1, len(columns[0]) + 1)
    shades = ScalarMappable(Normalize(0.5, len(columns) + 0.5), ListedColormap(colormaps["viridis"].colors[:225]))  # type: ignore[attr-defined]
    has_legend = len(columns) <= _LONGEST_LEGEND
    for (defenders, column), dashes in zip(enumerate(columns, 1), cycle(_DASHES if has_legend else "-")):
        style = {"color": shades.to_rgba(defenders), "marker": "." * (len(attackers) <= 30), "markersize": 4}  # type: ignore[arg-type]
        axes.plot(attackers, column, dashes, linewidth=1.1, label=str(defenders), **style)  # type: ignore[arg-type]
    if has_legend:
        axes.legend(title="defenders", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, labelspacing=0.35)
    else:
        axes.figure.colorbar(shades, ax=axes, label="defenders", ticks=_whole_ticks())
    axes.xaxis.set_major_locator(_whole_ticks())


def thresholds(axes: Axes, lines: Mapping[str, Mapping[int, float]], exact: Mapping[str, Mapping[int, int]]) -> None:
    """Attackers against defenders, with a line for each chance. With `exact` points, the lines are approximations."""
    axes.set(xlabel="defenders", ylabel="attackers needed")
    for (chance, line), colour, dashes in zip(lines.items(), cycle(COLOURS), cycle(_DASHES)):
        name = f"{chance}, approximate" if exact else chance
        axes.plot(list(line), list(line.values()), dashes, color=colour, marker="." * (len(line) <= 30), label=name)
        if points := exact.get(chance):
            axes.plot(list(points), list(points.values()), "o", color=colour, markersize=4, label=f"{chance}, exact")
    axes.legend(title="chance of winning", frameon=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(_whole_ticks())


def labelled_bars(
    axes: Axes, chances: Mapping[str, Value], across: str, up: str = "chance", is_chance: bool = True
) -> None:
    """One bar for each label, with its value on top if there is room."""
    _name_axes(axes, across, up)
    bars = axes.bar(range(len(chances)), [_float(chance) for chance in chances.values()], color=COLOURS[0])
    labels = [
        textwrap.fill(printable(label), max(8, 56 // len(chances))) if len(chances) <= 9 else printable(label)
        for label in chances
    ]
    size = "medium" if len(chances) <= 30 else "xx-small"
    axes.set_xticks(range(len(chances)), labels, parse_math=False, fontsize=size)
    if len(chances) <= 9:
        write = numerals.guarded(3) if is_chance else numerals.plain(0)
        axes.bar_label(bars, [numerals.written(write, chance) for chance in chances.values()])
    else:
        axes.tick_params("x", labelrotation=90)
    axes.margins(y=0.1)


def grouped_bars(axes: Axes, groups: Mapping[str, Mapping[int, Value]], across: str) -> None:
    """Chances over whole numbers, each group in a colour and with a line of the legend."""
    _name_axes(axes, across, "chance")
    heights = {name: {x: _float(chance) for x, chance in group.items()} for name, group in groups.items()}
    tallest = max(height for group in heights.values() for height in group.values())
    for (name, group), colour in zip(heights.items(), cycle(COLOURS)):
        seen = {x: height for x, height in group.items() if len(group) < 60 or height > tallest / 2000}
        if group:
            width = 0.85 if len(seen) < 60 else 1.0
            axes.bar(list(seen) or [0], list(seen.values()) or [0], width, color=colour, label=name, linewidth=0)
    if len(groups) > 1:
        axes.legend(loc="upper left", ncols=1)
        axes.margins(y=0.25)
    axes.xaxis.set_major_locator(_whole_ticks())


def convergence(
    axes: Axes, trials: Sequence[int], counts: Mapping[str, Sequence[int]], exact: Mapping[str, Value]
) -> None:
    """Each outcome's frequency so far, along one simulation, and the exact chance that it tends to."""
    axes.set(xlabel="rolls simulated", ylabel="frequency so far")
    for (name, seen), colour, dashes in zip(counts.items(), cycle(COLOURS), cycle(_DASHES)):
        chance = numerals.written(numerals.guarded(5), exact[name])
        frequencies = [count / total for count, total in zip(seen, trials)]
        axes.plot(trials, frequencies, dashes, color=colour, marker=".", label=f"{name}, chance {chance}")
        axes.axhline(_float(exact[name]), color=colour, linewidth=0.7)
    axes.set_xscale("log")
    axes.legend(title="thin lines are the exact chances", title_fontsize="small", fontsize="small")


def lines(
    axes: Axes, points: Sequence[Any], curves: Mapping[str, Sequence[Any]], across: str, up: str, key: str
) -> None:
    """Each curve's values at the points. Points that are no numbers stand side by side, with no line between them."""
    _name_axes(axes, across, up)
    are_numbers = all(is_number(point) or getattr(point, "is_real", False) for point in points)
    places = [float(point) for point in points] if are_numbers else list(range(len(points)))
    for (name, values), colour, dashes in zip(curves.items(), cycle(COLOURS), cycle(_DASHES)):
        x, y = zip(*sorted(zip(places, map(float, values))))
        marker = "." if len(points) <= 40 or not are_numbers else ""
        axes.plot(x, y, linestyle=dashes if are_numbers else "", color=colour, marker=marker, label=_drawn(name))
    if not are_numbers:
        axes.set_xticks(places, [_drawn(str(point)) for point in points])
    elif all(place.is_integer() for place in places):  # type: ignore[union-attr]
        axes.xaxis.set_major_locator(_whole_ticks())
    if key:
        columns = -(-len(curves) // _LONGEST_LEGEND)
        axes.legend(title=_drawn(key), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, ncols=columns)


def _name_axes(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=_drawn(across), ylabel=_drawn(up))


def _drawn(name: str) -> str:
    """A user's name, in which a dollar sign stays a dollar sign."""
    return f"${name.code}$" if isinstance(name, Mathematics) else printable(name).replace("$", r"\$")


def _whole_ticks() -> MaxNLocator:
    return MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])


def _float(value: Value) -> float:
    return value.low / value.denominator if isinstance(value, Enclosure) else float(ratio(value))
