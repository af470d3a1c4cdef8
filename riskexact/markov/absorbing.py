"""A Markov chain as a networkx graph, with a "probability" on each edge.

Absorbing Markov chains, as networkx graphs with a "probability" on each edge.

An end is a node with no edge out. The expected number of visits to a node t is

    visits(t) = [t is the start] + sum over the edges s -> t of visits(s) p(s, t),

and an end is visited at most once, so its visits are the chance of ending there.

Checking that a user's graph is a Markov chain.

Expected visits in a chain with cycles, one strongly connected component at a time.

Solving a chain whose chances are formulas: in a field of rational functions, and one case at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from math import comb, prod
from operator import itemgetter
from typing import Any, Generic, TypeVar

import networkx as nx
import sympy
from sympy import Expr
from sympy.polys.fields import FracElement
from sympy.polys.matrices import DomainMatrix

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_short
from riskexact.core.progress import progress
from riskexact.core.symbolic import RationalFunction, in_one_field, pieces_of
from riskexact.core.values import Unreduced, exact, exact_expression, ratio, total, unreduced
from riskexact.markov.forward import ForwardPass, Terms, Visit
from riskexact.markov.processes import Lottery, Process

S = TypeVar("S", bound=Hashable)


def explore(start: S, transition: Callable[[S], Iterable[tuple[S, Any]]]) -> "nx.DiGraph[S]":
    """The chain of all states that can be reached, where `transition(state)` gives each next state with its chance."""
    graph: nx.DiGraph[S] = nx.DiGraph()
    graph.add_node(start)
    found, waiting = {start: start}, [start]
    for state in progress(iter(waiting), "chain"):  # which grows meanwhile
        for after, chance in transition(state):
            if (node := found.get(after)) is None:  # one object for each state is quicker to look up and to collect
                waiting.append(node := found.setdefault(after, after))
            graph.add_edge(state, node, probability=chance)
    return graph


def graph_of(chain: Process[S], labels: Callable[[Any], Sequence[Any]]) -> "nx.DiGraph[S]":
    """The graph of a process that is a chain. `labels(lottery)` gives what stands on the edge of each outcome."""
    labels = cache(labels)

    def transition(state: S) -> Iterable[tuple[S, Any]]:
        actions = chain.actions(state)
        return zip(actions[0].successors, labels(actions[0].lottery)) if actions else ()

    return explore(chain.start, transition)


def exact_chances(lottery: Lottery) -> list[Expr]:
    """A lottery's chances as sympy values. Formulas keep all their cases, so that they can be told to be the same."""
    return [p.as_expr(merge_cases=False) if isinstance(p, RationalFunction) else exact(p) for p in lottery.chances]


def graph_cost(states: int, branches: int) -> Cost:
    return budget.steps(states * branches, overhead=5) + budget.held(states * (1 + branches), overhead=330)


def edges(graph: "nx.DiGraph[S]", out_of: Iterable[S] | None = None) -> Iterable[tuple[S, S, Any]]:
    """Each edge as (state, next state, chance): all of them, or those out of some states."""
    # A list, since networkx would take a tuple or a frozenset of states for a single node.
    return graph.out_edges(None if out_of is None else list(out_of), data="probability")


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


Steps = dict[S, dict[S, Expr]]


def checked_chain(graph: "nx.DiGraph[S]", start: S) -> "nx.DiGraph[S]":
    """The part of the graph that can be reached from the start, with a sympy value on each edge.

    That is the graph itself if there is nothing to leave out or convert. Raises RiskError unless
    every chance is exact and not negative, and those out of each node add up to 1.
    """
    if not isinstance(graph, nx.DiGraph):
        raise RiskError(f"a chain is a networkx.DiGraph, such as rx.chain(3, 2), not {quoted(graph)}")
    if start not in graph:
        raise RiskError(f"the start {quoted(start)} is not a node of the graph")
    steps: Steps[S] = {start: _possible_steps(graph, start)}
    found = [start]
    for state in found:  # which grows meanwhile
        for after in steps[state]:
            if after not in steps:
                steps[after] = _possible_steps(graph, after)
                found.append(after)
    return _graph_of(steps, graph)


def with_exact_chances(graph: "nx.DiGraph[S]") -> "nx.DiGraph[S]":
    """The whole graph with one sympy value on each edge. Raises RiskError for one that is not exact."""
    return _graph_of({state: _steps(graph, state) for state in graph}, graph)


def _graph_of(steps: Steps[S], graph: "nx.DiGraph[S]") -> "nx.DiGraph[S]":
    """The graph itself if it has just these nodes and chances, or else a new one that has."""
    is_whole = len(steps) == len(graph) and not graph.is_multigraph()
    if is_whole and all(steps[state].get(after) is p for state, after, p in edges(graph)):
        return graph
    made: nx.DiGraph[S] = nx.DiGraph()
    made.add_nodes_from(node for node in graph if node in steps)
    made.add_edges_from((state, after, {"probability": p}) for state in steps for after, p in steps[state].items())
    return made


def _possible_steps(graph: "nx.DiGraph[S]", state: S) -> dict[S, Expr]:
    steps = _steps(graph, state)
    if steps and (whole := _sum_unless_one(tuple(steps.values()))) is not None:
        raise RiskError(f"the chances on the edges out of {quoted(state)} add up to {in_short(whole)}, not to 1")
    return {after: chance for after, chance in steps.items() if chance != 0}


def _steps(graph: "nx.DiGraph[S]", state: S) -> dict[S, Expr]:
    """The chance of each next state. Parallel edges add up."""
    steps: dict[S, Expr] = {}
    for _, after, given in edges(graph, [state]):
        try:
            chance = _chance(given)
        except RiskError as error:
            raise RiskError(f"on the edge from {quoted(state)} to {quoted(after)}, {error}") from None
        steps[after] = steps[after] + chance if after in steps else chance
    return steps


def _chance(given: object) -> Expr:
    if given is None:
        raise RiskError('there is no "probability"')
    chance = given if isinstance(given, sympy.Rational) else exact_expression(given)
    for piece, _ in pieces_of(chance):
        if piece.is_negative or (piece.is_number and piece.is_real is False):
            raise RiskError(f"{in_short(piece)} is no chance from 0 to 1")
    return chance


@lru_cache(maxsize=1024)  # most states of a battle have the same chances
def _sum_unless_one(chances: tuple[Expr, ...]) -> Expr | None:
    whole = exact(total(unreduced(chances)))
    return None if whole == 1 or sympy.simplify(whole) == 1 else whole


def visits_with_cycles(graph: "nx.DiGraph[S]", start: S) -> dict[S, Any]:
    """The expected number of visits to each node. Raises RiskError for a cycle with no way out.

    The components form an acyclic graph. Within one, the row of visits v solves v (1 - Q) = inflow,
    where Q holds the chances of the edges inside it.
    """
    components = nx.condensation(graph)
    visits: dict[S, Any] = dict.fromkeys(graph, 0) | {start: 1}
    for component in nx.topological_sort(components):
        members = components.nodes[component]["members"]
        if len(members) > 1 or any(graph.has_edge(node, node) for node in members):
            if not components.out_degree(component):
                raise _trapped(members)
            visits |= _solved(graph, {node: visits[node] for node in members})
        for state, after, chance in edges(graph, members):
            if after not in members:
                visits[after] += visits[state] * chance
    return visits


def _solved(graph: "nx.DiGraph[S]", inflow: dict[S, Any]) -> dict[S, Any]:
    """The visits to the nodes of one component, from what flows into each from outside."""
    size, index = len(inflow), {node: i for i, node in enumerate(inflow)}
    inside = [edge for edge in edges(graph, inflow) if edge[1] in inflow]
    _, _, example = inside[0]
    domain = example.field.to_domain() if isinstance(example, FracElement) else sympy.QQ
    rows = {i: {i: domain.one} for i in range(size)}  # of the transpose of 1 - Q
    for state, after, chance in inside:
        row = rows[index[after]]
        row[index[state]] = row.get(index[state], domain.zero) - domain.convert(chance)
    system = DomainMatrix({i: {j: x for j, x in row.items() if x} for i, row in rows.items()}, (size, size), domain)
    column = DomainMatrix([[domain.convert(amount)] for amount in inflow.values()], (size, 1), domain)
    reduced, pivots = system.hstack(column.to_sparse()).rref()
    if pivots != tuple(range(size)):
        raise _trapped(set(inflow))
    solution = reduced[:, size].to_list_flat()
    return dict(zip(inflow, map(domain.to_sympy, solution) if domain.is_QQ else solution))


def _trapped(members: set[S]) -> RiskError:
    names = sorted(map(quoted, members))
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    return RiskError(f"the cycle through {listed} has no way out, so the chain never ends; an end has no edge out")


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
