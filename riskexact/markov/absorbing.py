"""Absorbing Markov chains, as networkx graphs with a "probability" on each edge.

An end is a node with no edge out. The expected number of visits to a node t is

    visits(t) = [t is the start] + sum over the edges s -> t of visits(s) p(s, t).

An end is visited at most once, so its expected visits are the chance of ending there. In a graph
without cycles the equation can be evaluated node by node, in topological order. `expected_visits`
does that, and is the definition against which all faster solvers of a chain are tested.

Two classes build on it. `OnGraph` solves a `Process` whose chances are numbers. `Absorption` solves
any graph, including one that a user has made, and so must cope with three more things:

- The graph may be no Markov chain at all, so it is checked first.
- It may have cycles. The equations of each strongly connected component are then solved together.
- Its chances may be formulas, perhaps with cases such as m <= n. Each case is then solved by itself,
  in a field of rational functions.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from typing import Any, Generic

import networkx as nx
import sympy
from sympy import Expr
from sympy.polys.fields import FracElement
from sympy.polys.matrices import DomainMatrix

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_short
from riskexact.core.progress import progress
from riskexact.core.symbolic import RationalFunction, in_one_field, pieces_of
from riskexact.core.values import Unreduced, exact, exact_expression, ratio, total, unreduced
from riskexact.markov import costs
from riskexact.markov.forward import ForwardPass, Sums, Terms, Visit
from riskexact.markov.processes import Lottery, Process, S

Transitions = dict[S, dict[S, Expr]]  # for each state, the chance of each next state


def solve(graph: "nx.DiGraph[S]", start: S) -> Distribution[S]:
    """Return the distribution of where a Markov chain ends.

    Parameters
    ----------
    graph : networkx.DiGraph
        A graph from `chain`, perhaps edited, or any other. Each edge has a "probability": an integer,
        a Fraction, or a sympy number or formula. There may be cycles. An end is a node with no edge out.
    start : node
        The node in which the chain starts.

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
    chain = _checked_chain(graph, start)
    costs.formulas_cost(chain).require("fewer symbols or nodes would work, and so would numbers")
    return Distribution(Absorption(chain, start).ends)


def expected_visits(graph: "nx.DiGraph[S]", start: S) -> dict[S, Any]:
    """Return the expected number of visits to each node. Without cycles, that is the chance of reaching the node."""
    try:
        order = list(nx.topological_sort(graph))
    except nx.NetworkXUnfeasible:
        return _visits_with_cycles(graph, start)
    visits: dict[S, Any] = dict.fromkeys(graph, 0) | {start: 1}
    edges_out = dict(graph.adjacency())
    for state in order:  # In this order, all the edges into a state are followed before any edge out of it.
        for after, edge in edges_out[state].items():
            visits[after] += visits[state] * edge["probability"]
    return visits


def fundamental_matrix(graph: "nx.DiGraph[S]") -> dict[S, Mapping[S, Unreduced]]:
    """Return, for each start that is not an end, the expected visits to each node that can be reached from it.

    Without the columns of the ends, this is the matrix N = (1 - Q)^-1 of the textbooks.
    """
    transient = [node for node in graph if graph.out_degree(node)]
    return {start: Absorption(graph, start).visits for start in progress(transient, "matrix")}


def edges(graph: "nx.DiGraph[S]", out_of: Iterable[S] | None = None) -> Iterable[tuple[S, S, Any]]:
    """Return the edges as (state, next state, chance): all of them, or only those out of the given states."""
    # A list, since networkx would take a tuple or a frozenset of states for a single node.
    return graph.out_edges(None if out_of is None else list(out_of), data="probability")


def graph_of(chain: Process[S], labels: Callable[[Any], Sequence[Any]]) -> "nx.DiGraph[S]":
    """Return the graph of the states that a chain can reach.

    `labels(lottery)` gives the "probability" to put on the edge of each outcome: its chance, or its weight.
    """
    labels = cache(labels)
    graph: nx.DiGraph[S] = nx.DiGraph()
    graph.add_node(chain.start)
    # All edges use the first object that was made for a state, which is quicker to look up and to collect.
    found, waiting = {chain.start: chain.start}, [chain.start]
    for state in progress(iter(waiting), "chain"):  # The list grows during the loop.
        for action in chain.actions(state):
            for after, label in zip(action.successors, labels(action.lottery)):
                if (node := found.get(after)) is None:
                    node = found[after] = after
                    waiting.append(node)
                graph.add_edge(state, node, probability=label)
    return graph


def exact_chances(lottery: Lottery) -> list[Expr]:
    """Return a lottery's chances as sympy values.

    A formula keeps all its cases, even equal ones, so that the cases of different edges can be matched later.
    """
    return [p.as_expr(merge_cases=False) if isinstance(p, RationalFunction) else exact(p) for p in lottery.chances]


class OnGraph(ForwardPass[S]):
    """The `Solution` of a chain whose chances are numbers, found by `expected_visits` on the chain's graph.

    The edges hold the integer weights of processes.py in place of the chances, so the visits come out as weights too.
    """

    def visits(self, steps: Sums | None) -> list[Visit[S]]:
        return self._visits

    @cached_property
    def _visits(self) -> list[Visit[S]]:
        chain = self.chain
        graph = graph_of(chain, lambda lottery: lottery.weights(chain.base))
        weights = expected_visits(graph, chain.start)
        visits = [(state, chain.level(state), weights[state], not after) for state, after in graph.adjacency()]
        graph.clear()  # A graph refers to itself, so its memory would otherwise wait for the garbage collector.
        return sorted(visits, key=itemgetter(1), reverse=True)


class Absorption(Generic[S]):
    """The `Solution` of any graph from one start. The graph may have cycles, and its chances may be formulas."""

    def __init__(self, graph: "nx.DiGraph[S]", start: S) -> None:
        self._graph = graph = _checked_chain(graph, start)
        self.visits: Mapping[S, Unreduced]
        if all(chance.is_Rational for _, _, chance in edges(graph)):
            self.visits = {node: ratio(count) for node, count in expected_visits(graph, start).items()}
        else:
            self.visits = _visits_case_by_case(graph, start)

    @cached_property
    def ends(self) -> dict[S, Unreduced]:
        """The chance of each end that can be reached."""
        return {node: chance for node, chance in self.visits.items() if chance and not self._graph.out_degree(node)}

    @cached_property
    def expected_steps(self) -> Unreduced:
        """The expected number of edges taken: one for each visit to a node that is not an end."""
        return total(count for node, count in self.visits.items() if self._graph.out_degree(node))

    def chances(self, kind: Callable[[S], Hashable]) -> Mapping[Any, Unreduced]:
        return self.sums(lambda end: [(kind(end), 1)])

    def sums(self, terms: Terms, remember: bool = True) -> Mapping[Any, Unreduced]:
        summands = defaultdict(list)
        for end, chance in self.ends.items():
            for key, factor in terms(end):
                summands[key].append((chance, factor))
        return _LazySums(dict(summands))


class _LazySums(Mapping[Any, Unreduced]):
    """Sums that are each added up only when they are looked up, since adding formulas is slow."""

    def __init__(self, summands: dict[Any, list[tuple[Unreduced, int]]]) -> None:
        self._summands = summands
        self._total = cache(lambda key: total(chance * factor for chance, factor in summands[key]))

    def __getitem__(self, key: Any) -> Unreduced:
        return self._total(key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._summands)

    def __len__(self) -> int:
        return len(self._summands)


# Checking a user's graph


def with_exact_chances(graph: "nx.DiGraph[S]") -> "nx.DiGraph[S]":
    """Return the whole graph with one sympy value on each edge. Raise RiskError for a chance that is not valid."""
    return _graph_with({state: _chances_out_of(graph, state) for state in graph}, graph)


def _checked_chain(graph: "nx.DiGraph[S]", start: S) -> "nx.DiGraph[S]":
    """Return the part of the graph that can be reached from the start, with a sympy value on each edge.

    Raise RiskError unless, in that part, every chance is valid and the chances out of each node add up to 1.
    """
    if not isinstance(graph, nx.DiGraph):
        raise RiskError(f"a chain is a networkx.DiGraph, such as rx.chain(3, 2), not {quoted(graph)}")
    if start not in graph:
        raise RiskError(f"the start {quoted(start)} is not a node of the graph")
    transitions: Transitions[S] = {start: _distribution_out_of(graph, start)}
    found = [start]
    for state in found:  # The list grows during the loop.
        for after in transitions[state]:
            if after not in transitions:
                transitions[after] = _distribution_out_of(graph, after)
                found.append(after)
    return _graph_with(transitions, graph)


def _graph_with(transitions: Transitions[S], graph: "nx.DiGraph[S]") -> "nx.DiGraph[S]":
    """Return a graph with exactly these states and chances: `graph` itself if it is one, and otherwise a new one."""
    has_same_nodes = len(transitions) == len(graph) and not graph.is_multigraph()
    if has_same_nodes and all(transitions[state].get(after) is p for state, after, p in edges(graph)):
        return graph
    made: nx.DiGraph[S] = nx.DiGraph()
    made.add_nodes_from(node for node in graph if node in transitions)
    for state, chances in transitions.items():
        made.add_edges_from((state, after, {"probability": p}) for after, p in chances.items())
    return made


def _distribution_out_of(graph: "nx.DiGraph[S]", state: S) -> dict[S, Expr]:
    """Return the chance of each next state, leaving out zeros. Raise RiskError if the chances do not add up to 1."""
    chances = _chances_out_of(graph, state)
    if chances and (wrong_sum := _sum_unless_one(tuple(chances.values()))) is not None:
        raise RiskError(f"the chances on the edges out of {quoted(state)} add up to {in_short(wrong_sum)}, not to 1")
    return {after: chance for after, chance in chances.items() if chance != 0}


def _chances_out_of(graph: "nx.DiGraph[S]", state: S) -> dict[S, Expr]:
    """Return the chance of each next state as a sympy value. Parallel edges are added up."""
    chances: dict[S, Expr] = {}
    for _, after, given in edges(graph, [state]):
        try:
            chance = _read_chance(given)
        except RiskError as error:
            raise RiskError(f"on the edge from {quoted(state)} to {quoted(after)}, {error}") from None
        chances[after] = chances[after] + chance if after in chances else chance
    return chances


def _read_chance(given: object) -> Expr:
    """Return an edge's chance as a sympy value. Raise RiskError if it is missing, inexact, negative or not real."""
    if given is None:
        raise RiskError('there is no "probability"')
    chance = given if isinstance(given, sympy.Rational) else exact_expression(given)
    for piece, _ in pieces_of(chance):
        if piece.is_negative or (piece.is_number and piece.is_real is False):
            raise RiskError(f"{in_short(piece)} is not a chance from 0 to 1")
    return chance


@lru_cache(maxsize=1024)  # In a large chain, most states have the same chances.
def _sum_unless_one(chances: tuple[Expr, ...]) -> Expr | None:
    """Return the sum of the chances, or None if it is 1."""
    whole = exact(total(unreduced(chances)))
    return None if whole == 1 or sympy.simplify(whole) == 1 else whole


# Cycles


def _visits_with_cycles(graph: "nx.DiGraph[S]", start: S) -> dict[S, Any]:
    """Return the expected number of visits to each node. Raise RiskError for a cycle with no way out.

    The strongly connected components form a graph without cycles, and are taken in its topological order.
    """
    components = nx.condensation(graph)
    visits: dict[S, Any] = dict.fromkeys(graph, 0) | {start: 1}
    for component in nx.topological_sort(components):
        members = components.nodes[component]["members"]
        if len(members) > 1 or any(graph.has_edge(node, node) for node in members):
            if not components.out_degree(component):
                raise _no_way_out(members)
            visits |= _visits_in_component(graph, {node: visits[node] for node in members})
        for state, after, chance in edges(graph, members):
            if after not in members:
                visits[after] += visits[state] * chance
    return visits


def _visits_in_component(graph: "nx.DiGraph[S]", inflow: dict[S, Any]) -> dict[S, Any]:
    """Return the expected visits to the nodes of one component, given what flows into each node from outside.

    The row vector v of visits solves v (1 - Q) = inflow, where Q holds the chances of the edges inside the component.
    """
    size, index = len(inflow), {node: i for i, node in enumerate(inflow)}
    inside = [(state, after, chance) for state, after, chance in edges(graph, inflow) if after in inflow]
    _, _, example = inside[0]
    domain = example.field.to_domain() if isinstance(example, FracElement) else sympy.QQ
    rows = {i: {i: domain.one} for i in range(size)}  # These become the transpose of 1 - Q.
    for state, after, chance in inside:
        row = rows[index[after]]
        row[index[state]] = row.get(index[state], domain.zero) - domain.convert(chance)
    system = DomainMatrix({i: {j: x for j, x in row.items() if x} for i, row in rows.items()}, (size, size), domain)
    column = DomainMatrix([[domain.convert(amount)] for amount in inflow.values()], (size, 1), domain)
    reduced, pivots = system.hstack(column.to_sparse()).rref()
    if pivots != tuple(range(size)):
        raise _no_way_out(set(inflow))
    solution = reduced[:, size].to_list_flat()
    return dict(zip(inflow, map(domain.to_sympy, solution) if domain.is_QQ else solution))


def _no_way_out(members: set[S]) -> RiskError:
    """Return the error for a component that the chain can enter but never leave."""
    names = sorted(map(quoted, members))
    listed = ", ".join(names[:5])
    if len(names) > 5:
        listed += f" and {len(names) - 5:,} more"
    return RiskError(f"the cycle through {listed} has no way out, so the chain never ends; an end has no edge out")


# Formulas


def _visits_case_by_case(graph: "nx.DiGraph[S]", start: S) -> dict[S, RationalFunction]:
    """Return the expected visits to each node of a graph whose chances are formulas.

    All the formulas are brought into one field of rational functions, with one list of cases. Each case gets a
    graph of its own, without the edges whose chance is 0 in that case and the nodes that are then out of reach.
    """
    formulas = list(dict.fromkeys(chance for _, _, chance in edges(graph)))
    in_field = dict(zip(formulas, in_one_field(formulas)))
    field, conditions = in_field[formulas[0]].field, in_field[formulas[0]].conditions
    by_case = []
    for case in range(len(conditions)):
        converted: nx.DiGraph[S] = nx.DiGraph()
        for state, after, formula in edges(graph):
            if chance := in_field[formula].pieces[case]:
                converted.add_edge(state, after, probability=chance)
        reachable = converted.subgraph(nx.descendants(converted, start) | {start}).copy()
        by_case.append(expected_visits(reachable, start))
    return {
        node: RationalFunction(tuple(field(visits.get(node, 0)) for visits in by_case), conditions) for node in graph
    }
