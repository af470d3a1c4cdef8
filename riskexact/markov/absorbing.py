"""Absorbing Markov chains, as networkx graphs with a "probability" on each edge.

An end is a node with no edge out. The expected number of visits to a node t is

    visits(t) = [t is the start] + sum over the edges s -> t of visits(s) p(s, t),

and an end is visited at most once, so its visits are the chance of ending there.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache, cached_property
from operator import itemgetter
from typing import Any, Generic, TypeVar

import networkx as nx

from riskexact.core.distribution import Distribution
from riskexact.core.progress import progress
from riskexact.core.values import Unreduced, ratio, total
from riskexact.markov.checks import checked_chain
from riskexact.markov.cycles import visits_with_cycles
from riskexact.markov.forward import ForwardPass, Terms, Visit
from riskexact.markov.graphs import edges, graph_of
from riskexact.markov.symbols import case_by_case, formulas_cost

S = TypeVar("S", bound=Hashable)


def expected_visits(graph: "nx.DiGraph[S]", start: S) -> dict[S, Any]:
    """The expected number of visits to each node. Without cycles, that is the chance of reaching it."""
    try:
        order = list(nx.topological_sort(graph))
    except nx.NetworkXUnfeasible:
        return visits_with_cycles(graph, start)
    visits: dict[S, Any] = dict.fromkeys(graph, 0) | {start: 1}
    edges_out = dict(graph.adjacency())
    for state in order:  # so all the edges into a state have been followed before any edge out of it
        for after, edge in edges_out[state].items():
            visits[after] += visits[state] * edge["probability"]
    return visits


class OnGraph(ForwardPass[S]):
    """The solution of a chain of numbers by the definition. Its edges hold the integer weights of processes.py."""

    def visits(self, counts_steps: bool) -> list[Visit[S]]:
        return self._visits

    @cached_property
    def _visits(self) -> list[Visit[S]]:
        chain = self.chain
        graph = graph_of(chain, lambda lottery: lottery.weights(chain.base))
        weights = expected_visits(graph, chain.start)
        visits = [(state, chain.level(state), weights[state], not after) for state, after in graph.adjacency()]
        graph.clear()  # it refers to itself, and would wait for the garbage collector
        return sorted(visits, key=itemgetter(1), reverse=True)


class Absorption(Generic[S]):
    """The solution of any graph from one start: where it ends, and how long that takes. Chances may be formulas."""

    def __init__(self, graph: "nx.DiGraph[S]", start: S) -> None:
        self._graph = graph = checked_chain(graph, start)
        self.visits: Mapping[S, Unreduced]
        if all(chance.is_Rational for _, _, chance in edges(graph)):
            self.visits = {node: ratio(count) for node, count in expected_visits(graph, start).items()}
        else:
            self.visits = case_by_case(graph, start, expected_visits)

    @cached_property
    def ends(self) -> dict[S, Unreduced]:
        """The chance of each end that can be reached."""
        return {node: chance for node, chance in self.visits.items() if chance and not self._graph.out_degree(node)}

    @cached_property
    def expected_steps(self) -> Unreduced:
        """The expected number of edges taken: one for each visit to a node that is no end."""
        return total(count for node, count in self.visits.items() if self._graph.out_degree(node))

    def chances(self, kind: Callable[[S], Hashable]) -> Mapping[Any, Unreduced]:
        return self.sums(lambda end: [(kind(end), 1)])

    def sums(self, terms: Terms, is_all: bool = False) -> Mapping[Any, Unreduced]:
        summands = defaultdict(list)
        for end, chance in self.ends.items():
            for key, factor in terms(end):
                summands[key].append((chance, factor))
        return _LazySums(dict(summands))


class _LazySums(Mapping[Any, Unreduced]):
    """Sums that are added up when they are asked for, since to add formulas is slow."""

    def __init__(self, summands: dict[Any, list[tuple[Unreduced, int]]]) -> None:
        self._summands = summands
        self._total = cache(lambda key: total(chance * factor for chance, factor in summands[key]))

    def __getitem__(self, key: Any) -> Unreduced:
        return self._total(key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._summands)

    def __len__(self) -> int:
        return len(self._summands)


def solve(graph: "nx.DiGraph[S]", start: S) -> Distribution[S]:
    """Where a Markov chain ends: the graph from `chain`, an edited one, or any other.

    Parameters
    ----------
    graph : networkx.DiGraph
        Each edge has a "probability": an integer, a Fraction, or a sympy number or formula.
        There may be cycles. An end is a node with no edge out.
    start : node

    Returns
    -------
    Distribution
        The chance of each end. A formula holds wherever every cycle has a way out.

    Raises
    ------
    RiskError
        If, among the nodes that can be reached, a chance is missing, negative or a float, the edges
        out of a node do not add up to 1, or a cycle has no way out. Also if formulas would be over a limit.

    Examples
    --------
    >>> import networkx as nx, sympy
    >>> p = sympy.Symbol("p")
    >>> ruin = nx.DiGraph()
    >>> ruin.add_weighted_edges_from([(1, 2, p), (1, 0, 1 - p), (2, 3, p), (2, 1, 1 - p)], weight="probability")
    >>> solve(ruin, 1)[3]
    p**2/(p**2 - p + 1)
    """
    chain = checked_chain(graph, start)
    formulas_cost(chain).require("fewer symbols or nodes would work, and so would numbers")
    return Distribution(Absorption(chain, start).ends)


def fundamental_matrix(graph: "nx.DiGraph[S]") -> dict[S, Mapping[S, Unreduced]]:
    """From each node that is no end, the expected visits to each node. Without the ends, that is N = (1 - Q)^-1."""
    transient = [node for node in graph if graph.out_degree(node)]
    return {start: Absorption(graph, start).visits for start in progress(transient, "matrix")}
