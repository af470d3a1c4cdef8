"""A Markov chain as a networkx graph, with a "probability" on each edge."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

import networkx as nx

from riskexact.core.progress import progress
from riskexact.core.values import Value

S = TypeVar("S", bound=Hashable)


def explore(start: S, transition: Callable[[S], Mapping[S, Value]]) -> "nx.DiGraph[S]":
    """The chain of all states that can be reached, where `transition(state)` gives each next state's chance."""
    graph: nx.DiGraph[S] = nx.DiGraph()
    graph.add_node(start)
    found = [start]
    for state in progress(iter(found), "chain"):  # which grows meanwhile
        for after, chance in transition(state).items():
            if after not in graph:
                found.append(after)
            graph.add_edge(state, after, probability=chance)
    return graph


def edges(graph: "nx.DiGraph[S]", out_of: Iterable[S] | None = None) -> Iterable[tuple[S, S, Any]]:
    """Each edge as (state, next state, chance): all of them, or those out of some states."""
    # A list, since networkx would take a tuple or a frozenset of states for a single node.
    return graph.out_edges(None if out_of is None else list(out_of), data="probability")
