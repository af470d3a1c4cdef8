"""A battle's chain for drawing programs: DOT and GraphML."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import networkx as nx
from sympy import Expr

from riskexact.core.errors import printable
from riskexact.core.numerals import in_full
from riskexact.game.rules import State

Graph: TypeAlias = "nx.DiGraph[Any]"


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
