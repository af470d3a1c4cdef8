"""The size of the formulas for where a user's own Markov chain ends."""

from collections import Counter
from math import comb, prod
from typing import Any

import networkx as nx

from riskexact.core import limits
from riskexact.core.rational_functions import in_one_field

_CHEAPER_WITHOUT_CYCLES = 20  # terms then count for less, since no large polynomials are divided


def check_symbolic_chain(graph: "nx.DiGraph[Any]") -> None:
    """Refuse a checked chain whose formulas would have too many terms.

    A term of the answer takes at most one edge out of each node, and only along one path of components.
    """
    formulas = list(
        {chance for chance in nx.get_edge_attributes(graph, "probability").values() if not chance.is_Rational}
    )
    if not formulas:
        return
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
    limits.FORMULA_TERMS.check(terms // discount, "fewer symbols or nodes would work, and so would numbers")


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
