"""Solving a chain whose chances are formulas: in a field of rational functions, and one case at a time."""

from collections import Counter
from collections.abc import Callable, Hashable
from math import comb, prod
from typing import Any, TypeVar

import networkx as nx

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.rational_functions import RationalFunction, in_one_field
from riskexact.markov.graphs import edges

S = TypeVar("S", bound=Hashable)

_CHEAPER_WITHOUT_CYCLES = 20  # terms then count for less, since no large polynomials are divided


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


def formulas_cost(graph: "nx.DiGraph[Any]") -> Cost:
    """The cost of solving a checked chain, from the terms that its formulas can have.

    A term of the answer takes at most one edge out of each node, and only along one path of components.
    """
    formulas = list(
        {chance for chance in nx.get_edge_attributes(graph, "probability").values() if not chance.is_Rational}
    )
    if not formulas:
        return Cost()
    degrees = {formula: _degrees(found) for formula, found in zip(formulas, in_one_field(formulas))}
    components = nx.condensation(graph)
    below: dict[int, Counter[int | None]] = {}
    for component in reversed(list(nx.topological_sort(components))):
        below[component] = _highest([below[after] for after in components[component]])
        for node in components.nodes[component]["members"]:
            below[component] += _highest([degrees.get(edge["probability"], Counter()) for edge in graph[node].values()])
    highest = _highest(list(below.values()))
    total_degree = highest.pop(None, 0)
    terms = min(prod(degree + 1 for degree in highest.values()), comb(total_degree + len(highest), total_degree))
    discount = _CHEAPER_WITHOUT_CYCLES if len(components) == len(graph) else 1
    return budget.steps((terms // discount) ** 3, overhead=0.05)


def _degrees(formula: Any) -> Counter[int | None]:
    """The formula's degree in each symbol, by the symbol's index, and under None its total degree."""
    monomials = [monomial for piece in formula.pieces for part in (piece.numer, piece.denom) for monomial in part]
    degrees = _highest([Counter(dict(enumerate(monomial))) for monomial in monomials])
    degrees[None] = max(map(sum, monomials))
    return degrees


def _highest(degrees: list[Counter[int | None]]) -> Counter[int | None]:
    highest: Counter[int | None] = Counter()
    for each in degrees:
        highest |= each
    return highest
