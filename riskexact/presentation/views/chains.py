"""The view of a Markov chain: a drawing of its graph, or its transition and fundamental matrices."""

from collections.abc import Hashable, Mapping
from functools import cache, cached_property
from typing import Any

import networkx as nx
from sympy import Expr

from riskexact.battles.battle import battle_behind
from riskexact.core import budget, numerals
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_full, require_fractions
from riskexact.core.values import Ratio, Value, is_number, ratio
from riskexact.markov.absorbing import edges, fundamental_matrix, with_exact_chances
from riskexact.markov.costs import formulas_cost
from riskexact.presentation.document import Amount, Cell, Column, Table
from riskexact.presentation.formats import formulas, graphs
from riskexact.presentation.formats.graphs import Graph
from riskexact.presentation.output import GRAPH_FORMATS, Output
from riskexact.presentation.setting import Setting, battle_setting
from riskexact.presentation.views.base import View

_LARGER = "--format dot and graphml take larger chains"


class ChainView(View[Graph], shows=["networkx.DiGraph"]):
    """Any directed graph with a probability on each edge.

    If the graph is the chain of a battle, and the user has not changed it, the title and the setting describe that
    battle.
    """

    is_graph = True

    def __init__(self, result: Graph, output: Output) -> None:
        graph = with_exact_chances(result)
        super().__init__(graph, output)
        self._battle = battle_behind(result) if graph is result else None
        if not graph or len(set(map(graphs.name, graph))) < len(graph):
            raise RiskError("a chain needs at least one node, and no two nodes that are written alike")
        chances = {chance for _, _, chance in edges(graph)}
        bits = None
        if all(map(is_number, chances)):
            # In the chain of a battle, the length of a path is about the square root of the number of states.
            bits = max((ratio(p).denominator.bit_length() for p in chances), default=0) * len(graph) ** 0.5
        require_writable(output.format, len(graph), bits)

    @property
    def title(self) -> str:
        if self._battle is None:
            return "A Markov chain"
        return "The Markov chain of {} against {}; a state is attackers v defenders".format(*self._battle.start)

    @cached_property
    def setting(self) -> Setting:
        return battle_setting(self._battle) if self._battle else Setting([], {})

    def tables(self) -> list[Table]:
        graph = self.result
        states = sorted(graph, key=_most_armies_first) if graphs.is_of_armies(graph) else list(graph)
        transient = [state for state in states if graph.out_degree(state)]
        absorbing = [state for state in states if not graph.out_degree(state)]
        steps: dict[Hashable, Mapping[Hashable, Value]] = {end: {end: Ratio(1)} for end in absorbing}
        steps |= {state: {after: edge["probability"] for after, edge in graph[state].items()} for state in transient}
        tables = [_matrix("transition", "Transition matrix, from row to column", transient + absorbing, steps)]
        if transient and self.output.shows("fundamental"):
            formulas_cost(graph).require(_LARGER)
            meaning = "the chance of ever being in" if nx.is_directed_acyclic_graph(graph) else "the expected visits to"
            heading = f"Fundamental matrix: {meaning} the column's state"
            tables.append(_matrix("fundamental", heading, transient, fundamental_matrix(graph)))
        return tables

    def custom_text(self) -> str | None:
        format = self.output.format
        if format not in GRAPH_FORMATS:
            return None
        caption = [self.output.caption or f"{self.title}.", *self.setting.sentences]
        if format == "graphml":
            return graphs.graphml(self.result, caption)
        if format == "dot":
            return graphs.dot(self.result, caption, cache(self._edge_label))
        return graphs.tikz(self.result, self.title, self.setting.sentences, cache(self._edge_label), self.output)

    def _edge_label(self, chance: Expr) -> str:
        """Return an edge's chance as LaTeX for TikZ, and otherwise as plain text."""
        is_tikz, style = self.output.format == "tikz", self.output.numbers
        if style in ("decimal", "percent") and is_number(chance):
            text = numerals.written(
                numerals.for_chances(self.output.digits, style == "percent", distance=False), chance
            )
            return text.replace("%", r"\%") if is_tikz else text
        return formulas.latex(chance) if is_tikz else in_full(chance)


def require_writable(format: str, states: int, bits: float | None) -> None:
    """Raise LimitError if writing a chain with this number of states would exceed the budget.

    `bits` is the length of the longest fraction in its fundamental matrix, or None if the chances are formulas.
    """
    if format in ("dot", "graphml"):
        return (budget.steps(states, overhead=150) + budget.held(states, overhead=4_000)).require("use fewer armies")
    if format == "tikz":  # a generous allowance for placing the labels
        return budget.steps(states**2, overhead=1).require(_LARGER)
    cost = budget.steps(states**2, overhead=15) + budget.held(states**2, overhead=250)
    if bits is None:  # each entry of the fundamental matrix is factored, and the degrees grow with the armies
        cost += budget.steps(states**2.5, overhead=70)
    cost.require(_LARGER)
    require_fractions(states**2 // 4, (bits or 0) / 2)


def _most_armies_first(state: tuple[int, int]) -> tuple[int, int]:
    return -sum(state), -state[0]


def _matrix(key: str, title: str, states: list[Any], entries: Mapping[Any, Mapping[Any, Value]]) -> Table:
    """Return a square table over the states, with 0 wherever `entries[row]` lacks the column."""

    def cell(value: Value) -> Cell:
        # In a chain with cycles, the expected number of visits can exceed 1, and is then no chance.
        return Amount(value) if is_number(value) and ratio(value) > 1 else value

    columns = [Column("from", "from"), *(Column(graphs.name(state), graphs.name(state)) for state in states)]
    rows = [[graphs.name(row), *(cell(entries[row].get(column, Ratio(0))) for column in states)] for row in states]
    return Table(key, title, columns, rows, "fraction", "grid", ("from", "to", "probability"))
