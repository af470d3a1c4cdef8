"""A battle's chain for drawing programs: DOT, GraphML and TikZ."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import networkx as nx

from riskexact.model.values import Expr
from riskexact.model.writing import in_full
from riskexact.output.document import printable
from riskexact.output.latex import escaped, whole_document

State = tuple[int, int]
Graph: TypeAlias = "nx.DiGraph[State]"
_SPACING = 2.6  # centimetres between neighbouring states


def name(state: State) -> str:
    return f"{state[0]}v{state[1]}"


def _edges(graph: Graph) -> list[tuple[State, State, Expr]]:
    return [(state, after, edge["probability"]) for state in graph for after, edge in graph[state].items()]


def dot(graph: Graph, caption: Sequence[str], label: Callable[[Expr], str]) -> str:
    title = r"\n".join(_dot_text(line) for line in caption)
    lines = ["digraph battle {", f'  label="{title}";', "  rankdir=LR;", "  node [shape=circle];"]
    for state in graph:
        lines.append(f'  "{name(state)}"{"" if graph.out_degree(state) else " [shape=doublecircle]"};')
    for state, after, chance in _edges(graph):
        lines.append(f'  "{name(state)}" -> "{name(after)}" [label="{_dot_text(label(chance))}"];')
    return "\n".join([*lines, "}", ""])


def _dot_text(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def graphml(graph: Graph, caption: Sequence[str]) -> str:
    named: nx.DiGraph[str] = nx.DiGraph(description=printable(" ".join(caption)))
    for state in graph:
        named.add_node(name(state), attackers=state[0], defenders=state[1])
    for state, after, chance in _edges(graph):
        named.add_edge(name(state), name(after), probability=in_full(chance, for_sympy=True))
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(named), ""])


def tikz(graph: Graph, caption: Sequence[str], label: Callable[[Expr], str], standalone: bool) -> str:
    """The attacker's losses run to the right and the defender's downwards. Needs the package tikz."""
    top = [max(state[side] for state in graph) for side in (0, 1)]
    spans = [top[side] - min(state[side] for state in graph) for side in (0, 1)]
    sizes = [span * _SPACING + 2.5 for span in spans]
    room = (400, 400) if standalone else (12, 16)  # the page of an article, or one made to measure
    scale = min(1, room[0] / sizes[0], room[1] / sizes[1])
    lines = [
        rf"\begin{{tikzpicture}}[x={_SPACING * scale:.4f}cm, y=-{_SPACING * scale:.4f}cm, >=stealth,",
        rf"  every node/.style={{scale={scale:.4f}}},",
        r"  state/.style={circle, draw, minimum size=9mm, inner sep=1pt, font=\small},",
        r"  chance/.style={fill=white, inner sep=1pt, font=\scriptsize}]",
    ]
    for state in graph:
        look = "state" if graph.out_degree(state) else "state, double"
        place = f"({top[0] - state[0]}, {top[1] - state[1]})"
        lines.append(rf"\node[{look}] ({name(state)}) at {place} {{{state[0]} v {state[1]}}};")
    for state, after, chance in _edges(graph):
        across, down = state[0] - after[0], state[1] - after[1]
        # An edge that skips a state bends round it.
        bend = "" if max(across, down) == 1 else "[bend left=24]" if across > down else "[bend right=24]"
        position = 0.5 if bend or across != down else 0.62
        text = rf"node[chance, pos={position}] {{${label(chance)}$}}"
        lines.append(rf"\draw[->] ({name(state)}) to{bend} {text} ({name(after)});")
    picture = "\n".join([*lines, r"\end{tikzpicture}"])
    body = rf"\noindent{picture}" + "\n" + rf"\par\medskip{{\raggedright\noindent {escaped(' '.join(caption))}\par}}"
    if not standalone:
        return body + "\n"
    page = f"paperwidth={max(16, sizes[0] * scale + 3):.0f}cm, paperheight={sizes[1] * scale + 7:.0f}cm, margin=1cm"
    return whole_document(body, "amsmath,tikz,geometry", rf"\geometry{{{page}}}\pagestyle{{empty}}")
