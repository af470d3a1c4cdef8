"""A battle's chain for drawing programs: DOT, GraphML and TikZ."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import networkx as nx
from sympy import Expr

from riskexact.core.errors import RiskError
from riskexact.core.writing import in_full
from riskexact.game.armies import State
from riskexact.presentation.document import printable
from riskexact.presentation.formats.latex import escaped, whole_document

Graph: TypeAlias = "nx.DiGraph[Any]"
_SPACING = 2.6  # centimetres between neighbouring states


def name(node: Hashable) -> str:
    """A pair of armies as in 3v2, and any other node as its own text."""
    return "{}v{}".format(*node) if _is_pair(node) else printable(str(node))  # type: ignore[misc]


def is_of_armies(graph: Graph) -> bool:
    """Whether every node is a pair (attackers, defenders)."""
    return all(map(_is_pair, graph))


def start_first(node: tuple[int, int]) -> tuple[int, int]:
    """A key that sorts states from the most armies to the fewest."""
    state = State(*node)
    return -state.armies, -state.attackers


def _is_pair(node: Hashable) -> bool:
    return isinstance(node, tuple) and len(node) == 2 and all(type(armies) is int and armies >= 0 for armies in node)


def _edges(graph: Graph) -> list[tuple[Any, Any, Expr]]:
    return list(graph.edges(data="probability"))


def dot(graph: Graph, caption: Sequence[str], label: Callable[[Expr], str]) -> str:
    title = r"\n".join(_dot_text(line) for line in caption)
    lines = ["digraph battle {", f'  label="{title}";', "  rankdir=LR;", "  node [shape=circle];"]
    for state in graph:
        lines.append(f'  "{_dot_text(name(state))}"{"" if graph.out_degree(state) else " [shape=doublecircle]"};')
    for state, after, chance in _edges(graph):
        tail, head, text = map(_dot_text, (name(state), name(after), label(chance)))
        lines.append(f'  "{tail}" -> "{head}" [label="{text}"];')
    return "\n".join([*lines, "}", ""])


def _dot_text(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def graphml(graph: Graph, caption: Sequence[str]) -> str:
    named: nx.DiGraph[str] = nx.DiGraph(description=printable(" ".join(caption)))
    for state in graph:
        named.add_node(name(state), **(State(*state)._asdict() if _is_pair(state) else {}))
    for state, after, chance in _edges(graph):
        named.add_edge(name(state), name(after), probability=in_full(chance, for_sympy=True))
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(named), ""])


def tikz(graph: Graph, caption: Sequence[str], label: Callable[[Expr], str], standalone: bool) -> str:
    """The attacker's losses run to the right and the defender's downwards. Needs the package tikz."""
    if not is_of_armies(graph):
        raise RiskError("TikZ places each node by its armies, so all must be pairs such as (3, 2); DOT takes any")
    top = [max(state[side] for state in graph) for side in (0, 1)]
    spans = [top[side] - min(state[side] for state in graph) for side in (0, 1)]
    sizes = [span * _SPACING + 2.5 for span in spans]
    # In centimetres: a page made to measure, within half of TeX's largest length, or that of an article.
    room = (250, 250) if standalone else (12, 16)
    scale = min(1, room[0] / sizes[0], room[1] / sizes[1])

    def shrunk(text: str) -> str:
        # Not TikZ's own `scale`, which makes it divide a label's position by the scale, and overflow.
        return text if scale == 1 else rf"\scalebox{{{scale:.4f}}}{{{text}}}"

    lines = [
        rf"\begin{{tikzpicture}}[x={_SPACING * scale:.4f}cm, y=-{_SPACING * scale:.4f}cm, >=stealth,",
        rf"  line width={0.4 * scale:.4f}pt, inner sep={scale:.4f}pt,",
        rf"  state/.style={{circle, draw, minimum size={9 * scale:.4f}mm, font=\small}},",
        r"  chance/.style={fill=white, font=\scriptsize}]",
    ]
    for state in graph:
        look = "state" if graph.out_degree(state) else f"state, double distance={0.6 * scale:.4f}pt"
        place = f"({top[0] - state[0]}, {top[1] - state[1]})"
        armies = shrunk("{} v {}".format(*state))
        lines.append(rf"\node[{look}] ({name(state)}) at {place} {{{armies}}};")
    for state, after, chance in _edges(graph):
        across, down = state[0] - after[0], state[1] - after[1]
        # An edge that skips a state bends round it.
        bend = "" if max(across, down) == 1 else "[bend left=24]" if across > down else "[bend right=24]"
        position = 0.5 if bend or across != down else 0.62
        text = rf"node[chance, pos={position}] {{{shrunk(f'${label(chance)}$')}}}"
        lines.append(rf"\draw[->] ({name(state)}) to{bend} {text} ({name(after)});")
    picture = "\n".join([*lines, r"\end{tikzpicture}"])
    body = rf"\noindent{picture}" + "\n" + rf"\par\medskip{{\raggedright\noindent {escaped(' '.join(caption))}\par}}"
    if not standalone:
        return body + "\n"
    page = f"paperwidth={max(16, sizes[0] * scale + 3):.0f}cm, paperheight={sizes[1] * scale + 7:.0f}cm, margin=1cm"
    return whole_document(body, "amsmath,tikz,geometry", rf"\geometry{{{page}}}\pagestyle{{empty}}")
