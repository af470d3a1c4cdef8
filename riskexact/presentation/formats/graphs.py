"""The graph of a Markov chain for drawing: as DOT, as GraphML, or as a TikZ picture.

Programs that read DOT and GraphML lay a graph out by themselves. For TikZ we do it. The states of a battle lie on a
lattice, with the attacker's losses running to the right and the defender's downwards. An edge that would run through
another state is bent round it.

The hard part is the labels. Edges often cross at their middles, and where a roll can cost one, two or three armies, no
fixed place along an edge is free. So each label in turn slides along its edge, outwards from the middle, until it is
clear of the states, the other edges and the earlier labels.

Points are complex numbers, in centimetres, with the imaginary axis pointing down.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import networkx as nx
from sympy import Expr

from riskexact.core.errors import RiskError, printable
from riskexact.core.numerals import in_full
from riskexact.game.rules import State
from riskexact.presentation.formats.formulas import tex_width
from riskexact.presentation.formats.latex import escaped, label_command, paragraph, whole_document
from riskexact.presentation.output import Output

Graph: TypeAlias = "nx.DiGraph[Any]"

RADIUS = 0.5  # of the circle for a state
_SPACING = 2.7  # the least distance between neighbouring states
_DIGIT = 0.145  # the width of a digit in a label
_ARROW_END = 0.22  # the length at each end of an edge that even its own label must not cover
_STEP = 0.08  # when labels are placed, an edge is treated as a row of points this far apart
_CLEAR = 0.14  # a place is good enough for a label if the nearest obstacle is at least this far away
# The places to try for a label, as shares of the way along its edge.
_MIDDLE_FIRST = sorted((share / 50 for share in range(8, 43)), key=lambda t: abs(t - 0.5))


def name(node: Hashable) -> str:
    """Return the name of a node: "3v2" for a pair of armies, and otherwise its own text."""
    return "{}v{}".format(*node) if _is_pair(node) else printable(str(node))  # type: ignore[misc]


def is_of_armies(graph: Graph) -> bool:
    """Return whether every node is a pair (attackers, defenders)."""
    return all(map(_is_pair, graph))


def _is_pair(node: Hashable) -> bool:
    return isinstance(node, tuple) and len(node) == 2 and all(type(armies) is int and armies >= 0 for armies in node)


def dot(graph: Graph, caption: Sequence[str], label: Callable[[Expr], str]) -> str:
    """Return the graph for Graphviz, with a line for each sentence of the caption. `label` writes a chance."""
    title = r"\n".join(_dot_text(line) for line in caption)
    lines = ["digraph battle {", f'  label="{title}";', "  rankdir=LR;", "  node [shape=circle];"]
    for state in graph:
        lines.append(f'  "{_dot_text(name(state))}"{"" if graph.out_degree(state) else " [shape=doublecircle]"};')
    for state, after, edge in graph.edges(data=True):
        tail, head, text = map(_dot_text, (name(state), name(after), label(edge["probability"])))
        lines.append(f'  "{tail}" -> "{head}" [label="{text}"];')
    return "\n".join([*lines, "}", ""])


def _dot_text(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def graphml(graph: Graph, caption: Sequence[str]) -> str:
    """Return the graph as GraphML, with each chance as exact text in sympy's syntax."""
    named: nx.DiGraph[str] = nx.DiGraph(description=printable(" ".join(caption)))
    for state in graph:
        named.add_node(name(state), **(State(*state)._asdict() if _is_pair(state) else {}))
    for state, after, edge in graph.edges(data=True):
        named.add_edge(name(state), name(after), probability=in_full(edge["probability"], for_sympy=True))
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(named), ""])


class _Size(NamedTuple):
    width: float
    height: float


class _Arrow(NamedTuple):
    """A cubic Bezier curve from the rim of one state to the rim of another, with its two control points."""

    start: complex
    first: complex
    second: complex
    end: complex
    is_bent: bool

    def at(self, t: float) -> complex:
        """Return the point at the share t of the way along the curve."""
        start, first, second, end, _ = self
        return (1 - t) ** 3 * start + 3 * (1 - t) ** 2 * t * first + 3 * (1 - t) * t**2 * second + t**3 * end


class _Obstacle(NamedTuple):
    """Something that a label should not cover: all the points within `radius` of a box."""

    centre: complex
    size: _Size = _Size(0, 0)
    radius: float = 0
    edge: int | None = None  # the index of the edge whose own label may cover it


def tikz(graph: Graph, title: str, setting: Sequence[str], label: Callable[[Expr], str], output: Output) -> str:
    """Return the graph as a TikZ picture, with its title and setting. A caption or a label makes it a figure."""
    if not is_of_armies(graph):
        raise RiskError("TikZ places each node by its armies, so all must be pairs such as (3, 2); DOT takes any")
    # In a standalone document the page is made to fit the picture, which must only stay below half of the largest
    # length that TeX can handle. Otherwise the picture must fit on a page of an article.
    picture, size = _picture(graph, label, _Size(250, 250) if output.standalone else _Size(12, 16))
    notes = escaped(" ".join(setting))
    if output.is_numbered:
        caption = escaped(output.caption or title) if output.latex_caption is None else output.latex_caption
        if output.has_caption:
            notes = escaped(f"{title}. ") + notes
        lines = [rf"\begin{{figure}}[{'!h' if output.standalone else 'htbp'}]", rf"{{\centering{picture}\par}}"]
        lines.append(rf"\caption{{{caption}}}{label_command(output)}")
        if notes and not output.bare:
            lines.append(paragraph(rf"\smallskip\footnotesize {notes}"))
        body = "\n".join([*lines, r"\end{figure}"])
    else:
        words = "" if output.bare else "\n\\par\\medskip" + paragraph(f"{escaped(title)}. {notes}")
        body = rf"\noindent{picture}{words}"
    if not output.standalone:
        return body + "\n"
    page = f"paperwidth={max(16, size.width + 3):.0f}cm, paperheight={size.height + 7:.0f}cm, margin=1cm"
    return whole_document(body, ["amsmath", "tikz", "geometry"], rf"\geometry{{{page}}}\pagestyle{{empty}}")


def _picture(graph: Graph, label: Callable[[Expr], str], room: _Size) -> tuple[str, _Size]:
    """Return the tikzpicture environment and its size. The picture is scaled down if it does not fit the room."""
    labels = {(state, after): label(edge["probability"]) for state, after, edge in graph.edges(data=True)}
    sizes = [_Size(_DIGIT * tex_width(code) + 0.12, 0.62 if r"\frac" in code else 0.3) for code in labels.values()]
    spacing = max([_SPACING, *(1.1 * size.width + 1.9 for size in sizes)])
    most_attackers, most_defenders = map(max, zip(*graph))
    places = {state: spacing * complex(most_attackers - state[0], most_defenders - state[1]) for state in graph}
    arrows = [_arrow(places[state], places[after], _passes_a_state(graph, state, after)) for state, after in labels]
    width = max(place.real for place in places.values()) + spacing * 0.85
    height = max(place.imag for place in places.values()) + spacing * 0.85
    scale = min(1, room.width / width, room.height / height)

    def scaled(text: str) -> str:
        # TikZ's own option `scale` would leave the type as large as it is.
        return text if scale == 1 else rf"\scalebox{{{scale:.4f}}}{{{text}}}"

    def at(point: complex) -> str:
        return f"({point.real * scale:.3f}, {-point.imag * scale + 0:.3f})"  # adding 0 turns -0.0 into 0.0

    lines = [
        rf"\begin{{tikzpicture}}[>=stealth, line width={0.4 * scale:.4f}pt, inner sep={scale:.4f}pt,",
        rf"  state/.style={{circle, draw, minimum size={20 * RADIUS * scale:.4f}mm, font=\small}},",
        r"  chance/.style={fill=white, font=\scriptsize}]",
    ]
    for state, place in places.items():
        look = "state" if graph.out_degree(state) else f"state, double distance={0.6 * scale:.4f}pt"
        lines.append(rf"\node[{look}] ({name(state)}) at {at(place)} {{{scaled('{} v {}'.format(*state))}}};")
    for (state, after), arrow in zip(labels, arrows):
        path = f".. controls {at(arrow.first)} and {at(arrow.second)} .." if arrow.is_bent else "--"
        lines.append(rf"\draw[->] ({name(state)}) {path} ({name(after)});")
    for code, centre in zip(labels.values(), _label_places(list(places.values()), arrows, sizes)):
        text = scaled(rf"$\displaystyle {code}$")
        lines.append(rf"\node[chance] at {at(centre)} {{{text}}};")
    return "\n".join([*lines, r"\end{tikzpicture}"]), _Size(width * scale, height * scale)


def _passes_a_state(graph: Graph, state: tuple[int, int], after: tuple[int, int]) -> bool:
    """Return whether a straight edge would run through another state, or close to one."""
    across, down = after[0] - state[0], after[1] - state[1]
    steps = max(abs(across), abs(down))
    between = ((state[0] + across * step / steps, state[1] + down * step / steps) for step in range(1, steps))
    return any((round(a), round(d)) in graph and abs(complex(a - round(a), d - round(d))) < 0.3 for a, d in between)


def _arrow(tail: complex, head: complex, is_bent: bool) -> _Arrow:
    """Return the edge between two states, given their centres.

    A bent edge bulges upwards or to the left, and so away from the states with fewer armies.
    """
    line = head - tail
    if not line:  # a loop, in a chain of the user's own
        return _Arrow(tail, tail, head, head, is_bent)
    bulge = 0.22 * line * (-1j if abs(line.real) >= abs(line.imag) else 1j) if is_bent else 0
    first, second = tail + line / 3 + bulge, head - line / 3 + bulge
    start = tail + RADIUS * (first - tail) / abs(first - tail)
    end = head + RADIUS * (second - head) / abs(second - head)
    return _Arrow(start, first, second, end, is_bent)


def _label_places(states: Sequence[complex], arrows: Sequence[_Arrow], sizes: Sequence[_Size]) -> list[complex]:
    """Return the centre of each edge's label: the clear place nearest to its middle, or else the clearest place."""
    # The plane is divided into squares, and each obstacle is stored under the square of its centre. The squares are so
    # large that a label can come near an obstacle only if they are in the same square or in neighbouring ones.
    side = max((max(size) for size in sizes), default=0) + RADIUS + _CLEAR
    squares: dict[tuple[int, int], list[_Obstacle]] = defaultdict(list)

    def square_of(point: complex) -> tuple[int, int]:
        return round(point.real / side), round(point.imag / side)

    def gap_around(edge: int, centre: complex) -> float:
        column, row = square_of(centre)
        near = (each for x, y in product((-1, 0, 1), repeat=2) for each in squares[column + x, row + y])
        return min([_CLEAR, *(_distance(centre, sizes[edge], each) for each in near if each.edge != edge)])

    for obstacle in _obstacles(states, arrows):
        squares[square_of(obstacle.centre)].append(obstacle)
    places = []
    for edge, arrow in enumerate(arrows):
        best, widest = arrow.at(0.5), float("-inf")
        for centre in map(arrow.at, _MIDDLE_FIRST):
            if (gap := gap_around(edge, centre)) > widest:
                best, widest = centre, gap
            if widest >= _CLEAR:
                break
        places.append(best)
        squares[square_of(best)].append(_Obstacle(best, sizes[edge]))
    return places


def _obstacles(states: Sequence[complex], arrows: Sequence[_Arrow]) -> Iterator[_Obstacle]:
    """Yield a disc for each state, and a row of points along each edge."""
    yield from (_Obstacle(state, radius=RADIUS) for state in states)
    for edge, arrow in enumerate(arrows):
        steps = min(100, max(1, round(abs(arrow.end - arrow.start) / _STEP)))
        for point in (arrow.at(step / steps) for step in range(steps + 1)):
            is_an_end = min(abs(point - arrow.start), abs(point - arrow.end)) < _ARROW_END
            yield _Obstacle(point, edge=None if is_an_end else edge)


def _distance(centre: complex, size: _Size, obstacle: _Obstacle) -> float:
    """Return how far a box is from the obstacle. The distance is negative if they overlap."""
    across = abs((centre - obstacle.centre).real) - (size.width + obstacle.size.width) / 2
    down = abs((centre - obstacle.centre).imag) - (size.height + obstacle.size.height) / 2
    return (abs(complex(across, down)) if min(across, down) > 0 else max(across, down)) - obstacle.radius
