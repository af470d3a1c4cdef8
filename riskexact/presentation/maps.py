"""A diagram of some territories: boxes in rows, with lines for the borders and arrows for the attacks."""

import textwrap
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Patch

from riskexact.core.errors import printable
from riskexact.presentation.charts import COLOURS

Border = tuple[Hashable, Hashable]
_FILLS = {"yours": "#BBDDF3", "to take": "#F9D5B5", "on the way": "#EEEEEE"}
_LINE = 12  # characters of a name


class Place(NamedTuple):
    armies: str
    kind: str  # a key of _FILLS


def draw_map(
    axes: Axes,
    rows: Sequence[Sequence[Hashable]],
    places: Mapping[Hashable, Place],
    borders: Iterable[Border],
    attacks: Sequence[Border],
) -> None:
    """Each box has a cell of its own, so none can collide. A box that is attacked has its turn as a number."""
    graph: nx.Graph[Hashable] = nx.Graph(list(borders))
    at = _cells(rows, graph)
    turns = {target: f"{turn}. " for turn, (_, target) in enumerate(attacks, 1)}
    boxes = {}
    for territory, cell in at.items():
        turn = turns.get(territory, "")
        name = textwrap.wrap(printable(str(territory)), _LINE, max_lines=2, placeholder="...") or [""]
        frame = {"boxstyle": "round,pad=0.3", "facecolor": _FILLS[places[territory].kind], "linewidth": 0.6}
        text = turn + "\n".join([*name, places[territory].armies])
        boxes[territory] = axes.text(
            cell.real, cell.imag, text, ha="center", va="center", fontsize=8, bbox=frame, parse_math=False, zorder=3
        )

    def join(one: Hashable, other: Hashable, **style: Any) -> None:
        start, end = at[one], at[other]
        skips_a_box = start.imag == end.imag and abs(end - start) > 1
        bend = (0.72 if end.real > start.real else -0.72) / abs(end - start) if skips_a_box else 0
        style |= {"patchA": boxes[one].get_bbox_patch(), "patchB": boxes[other].get_bbox_patch()}
        style |= {"connectionstyle": f"arc3,rad={bend}", "zorder": 4, "clip_on": False}
        axes.add_patch(FancyArrowPatch((start.real, start.imag), (end.real, end.imag), **style))

    for one, other in graph.subgraph(at).edges:
        if (one, other) not in attacks and (other, one) not in attacks:
            join(one, other, arrowstyle="-", color="#AAAAAA", linewidth=0.7)
    for source, target in attacks:
        join(source, target, arrowstyle="-|>", color=COLOURS[1], linewidth=1.6, mutation_scale=11)
    half = max(map(len, rows)) / 2
    axes.set(xlim=(-half, half), ylim=(0.4 - len(rows), 0.5))
    axes.set_axis_off()
    kinds = {places[territory].kind for territory in at}
    keys = [
        Patch(facecolor=fill, edgecolor="black", linewidth=0.6, label=kind)
        for kind, fill in _FILLS.items()
        if kind in kinds
    ]
    axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=len(keys), frameon=False, fontsize=8)


def _cells(rows: Sequence[Sequence[Hashable]], graph: "nx.Graph[Hashable]") -> dict[Hashable, complex]:
    """Within a row, each territory moves towards the mean of its neighbours, which untangles the borders."""
    at: dict[Hashable, complex] = {}

    def pull(territory: Hashable) -> float:
        return fmean([at[each].real for each in graph.adj.get(territory, ()) if each in at] or [0])

    for _ in range(4):
        for depth, row in enumerate(rows):
            at |= {
                each: complex(place - (len(row) - 1) / 2, -depth) for place, each in enumerate(sorted(row, key=pull))
            }
    return at
