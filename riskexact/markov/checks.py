"""Checking that a user's graph is a Markov chain."""

from collections.abc import Hashable
from functools import lru_cache
from typing import TypeVar

import networkx as nx
import sympy
from sympy import Expr

from riskexact.core.errors import RiskError, quoted
from riskexact.core.rational_functions import pieces_of
from riskexact.core.values import exact, exact_expression, total, unreduced
from riskexact.core.writing import in_short
from riskexact.markov.graphs import edges

S = TypeVar("S", bound=Hashable)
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
