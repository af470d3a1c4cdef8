"""A battle as a Markov chain, and probability pushed along it.

Every roll removes an army, so the chain is acyclic, and falling a + d is a topological order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TypeAlias

import networkx as nx
from sympy import S

from riskexact.exact.arena import Arena, Ground, State
from riskexact.exact.arenas import arenas_by_case
from riskexact.exact.cases import by_case
from riskexact.exact.laws import Weight
from riskexact.exact.sweep import Odds
from riskexact.model import limits
from riskexact.model.editions import RulesLike
from riskexact.model.progress import progress
from riskexact.model.questions import BattleQuestion
from riskexact.model.values import Expr, Value, exact, total

Graph: TypeAlias = "nx.DiGraph[State]"
Successors = Callable[[State], Iterable[tuple[State, Weight]]]
# A state, the weight of ever being in it, and the part of that which came from outside the chain.
Visit = tuple[State, Weight, Weight]


def chain(attackers: int, defenders: int, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0) -> Graph:
    """The battle's Markov chain: nodes (attackers, defenders), and a "probability" on each edge.

    States where the battle is over have no edges out.

    >>> sorted(chain(2, 1).edges(data="probability"))
    [((1, 1), (0, 1), 7/12), ((1, 1), (1, 0), 5/12), ((2, 1), (1, 1), 91/216), ((2, 1), (2, 0), 125/216)]
    """
    return chain_of(BattleQuestion.read(attackers, defenders, rules, keep, stop_at))


def chain_of(question: BattleQuestion) -> Graph:
    ground = Ground(question)
    limits.CHAIN_STATES.check(ground.states(), "a battle's results do not need the whole chain")
    arenas = arenas_by_case(ground)
    known: dict[tuple[Odds, ...], dict[tuple[int, int], Expr]] = {}

    def successors(state: State) -> list[tuple[State, Expr]]:
        if ground.is_over(state):
            return []
        rolls = tuple(arena.odds(state) for arena, _ in arenas)
        if rolls not in known:
            weights = [{(a, d): weight for a, d, weight in odds.outcomes} for odds in rolls]
            cases = list(zip(arenas, rolls, weights))
            known[rolls] = {
                losses: exact(by_case([(a.quotient(w.get(losses, 0), o.total), when) for (a, when), o, w in cases]))
                for losses in sorted(set().union(*weights))
            }
        return [((state[0] - a, state[1] - d), chance) for (a, d), chance in known[rolls].items()]

    return explore([ground.start], successors, "probability")


def successors_in(arena: Arena) -> Successors:
    return lambda state: [((state[0] - a, state[1] - d), weight) for a, d, weight in arena.moves(state)]


def explore(sources: Iterable[State], successors: Successors, key: str) -> Graph:
    """The graph of all that can be reached from the sources, with each edge's number under `key`."""
    graph: Graph = nx.DiGraph()
    found = list(dict.fromkeys(sources))
    seen = set(found)
    graph.add_nodes_from(found)

    def edges() -> Iterator[tuple[State, State, dict[str, Weight]]]:
        for state in found:  # which grows meanwhile
            for after, number in successors(state):
                yield state, after, {key: number}
                if after not in seen:
                    seen.add(after)
                    found.append(after)

    graph.add_edges_from(progress(edges(), "chain"))
    return graph


def along(graph: Graph) -> Successors:
    edges = dict(graph.adjacency())
    return lambda state: [(after, data["weight"]) for after, data in edges[state].items()]


def push(successors: Successors, inflow: Iterable[tuple[State, Weight]]) -> Iterator[Visit]:
    """Every state that is reached, in topological order. The inflow must come in that order too.

    Only the few layers ahead are held, so memory does not grow with the length of the battle.
    """
    ahead: dict[int, dict[State, Weight]] = defaultdict(dict)

    def drain(down_to: int, arrived: dict[State, Weight]) -> Iterator[Visit]:
        while ahead and (size := max(ahead)) >= down_to:
            for state, weight in ahead.pop(size).items():
                yield state, weight, arrived.get(state, 0)
                for after, ways in successors(state):
                    layer = ahead[after[0] + after[1]]
                    layer[after] = layer[after] + weight * ways if after in layer else weight * ways

    for size, arrivals in groupby(inflow, key=lambda arrival: sum(arrival[0])):
        arrived, waiting = dict(arrivals), ahead[size]
        waiting |= {state: waiting[state] + weight if state in waiting else weight for state, weight in arrived.items()}
        yield from drain(size, arrived)
    yield from drain(0, {})


def ends_among(visits: Iterable[Visit], ground: Ground) -> Iterator[tuple[State, Weight]]:
    return ((state, weight) for state, weight, _ in visits if ground.is_over(state))


def in_order(graph: Graph) -> list[State]:
    """The states where the battle goes on, the start first, and then those where it is over."""
    return sorted(graph, key=lambda state: (graph.out_degree(state) == 0, -sum(state), -state[0]))


def fundamental_matrix(graph: Graph) -> dict[State, dict[State, Value]]:
    """N = (1 - Q)^-1, from N = 1 + Q N: the chance of ever being in one unfinished state, from another."""
    rows: dict[State, dict[State, Value]] = {}
    for state in progress([s for s in reversed(in_order(graph)) if graph.out_degree(s)], "matrix"):
        terms: dict[State, list[Expr]] = defaultdict(list, {state: [S.One]})
        for after, data in graph[state].items():
            for target, chance in rows.get(after, {}).items():
                terms[target].append(data["probability"] * chance)
        rows[state] = {target: exact(total(parts)) for target, parts in terms.items()}
    return rows
