"""Solving a chain whose chances are formulas: in a field of rational functions, and one case at a time."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import networkx as nx

from riskexact.core.rational_functions import RationalFunction, in_one_field
from riskexact.markov.graphs import edges

S = TypeVar("S", bound=Hashable)


def case_by_case(
    graph: "nx.DiGraph[S]", start: S, method: Callable[["nx.DiGraph[S]", S], dict[S, Any]]
) -> dict[S, RationalFunction]:
    """What `method(graph, start)` finds for each node, when the edges hold elements of the field instead."""
    formulas = list(dict.fromkeys(chance for _, _, chance in edges(graph)))
    in_field = dict(zip(formulas, in_one_field(formulas)))
    example = in_field[formulas[0]]
    results = []
    for case in range(len(example.conditions)):
        converted: nx.DiGraph[S] = nx.DiGraph()
        for state, after, formula in edges(graph):
            if chance := in_field[formula].pieces[case]:
                converted.add_edge(state, after, probability=chance)
        results.append(method(converted.subgraph(nx.descendants(converted, start) | {start}).copy(), start))
    field = example.field
    return {
        node: RationalFunction(tuple(field(result.get(node, 0)) for result in results), example.conditions)
        for node in graph
    }
