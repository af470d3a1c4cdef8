"""A Markov chain as a networkx graph, with a "probability" on each edge."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

import networkx as nx
from sympy import Expr

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.rational_functions import RationalFunction
from riskexact.core.values import exact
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
