"""A Markov chain as a graph, or as its transition and fundamental matrices."""

from collections.abc import Hashable, Mapping
from functools import cache, cached_property
from typing import Any, TypeAlias

import networkx as nx
from sympy import Expr

from riskexact.battles.battle import battle_behind
from riskexact.core import budget, numerals
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_full, require_fractions
from riskexact.core.values import Ratio, Value, is_number, ratio
from riskexact.markov.absorbing import edges, formulas_cost, fundamental_matrix, with_exact_chances
from riskexact.presentation.document import Amount, Cell, Column, Table
from riskexact.presentation.formats import formulas, graphs, tikz
from riskexact.presentation.output import GRAPH_FORMATS, Output
from riskexact.presentation.setting import Setting, battle_setting
from riskexact.presentation.views.base import View

Graph: TypeAlias = "nx.DiGraph[Any]"

_LARGER = "--format dot and graphml take larger chains"


def require_writable(format: str, states: int, bits: float | None) -> None:
    """Refuse to write a chain with so many states, whose fractions grow to so many bits. None stands for formulas."""
    if format in ("dot", "graphml"):
        return (budget.steps(states, overhead=150) + budget.held(states, overhead=4_000)).require("use fewer armies")
    if format == "tikz":  # each label is tried against all that are placed
        return budget.steps(states**2, overhead=1).require(_LARGER)
    cost = budget.steps(states**2, overhead=15) + budget.held(states**2, overhead=250)
    if bits is None:  # each entry of the fundamental matrix is factored, and the degrees grow with the armies
        cost += budget.steps(states**2.5, overhead=70)
    cost.require(_LARGER)
    require_fractions(states**2 // 4, (bits or 0) / 2)


class ChainView(View[Graph], shows=[nx.DiGraph]):
    is_graph = True

    def __init__(self, result: Graph, output: Output) -> None:
        graph = with_exact_chances(result)
        super().__init__(graph, output)
        self._battle = battle_behind(result) if graph is result else None
        if not graph or len(set(map(graphs.name, graph))) < len(graph):
            raise RiskError("a chain needs at least one node, and no two nodes that are written alike")
        chances = {chance for _, _, chance in edges(graph)}
        is_numeric = all(map(is_number, chances))
        longest = max((ratio(p).denominator.bit_length() for p in chances), default=0) if is_numeric else None
        require_writable(output.format, len(graph), longest and longest * len(graph) ** 0.5)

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
        states = sorted(graph, key=graphs.start_first) if graphs.is_of_armies(graph) else list(graph)
        transient, ends = ([s for s in states if bool(graph.out_degree(s)) is goes_on] for goes_on in (True, False))
        steps: dict[Hashable, Mapping[Hashable, Value]] = {end: {end: Ratio(1)} for end in ends}
        steps |= {s: {after: edge["probability"] for after, edge in graph[s].items()} for s in transient}
        tables = [_matrix("transition", "Transition matrix, from row to column", transient + ends, steps)]
        if transient and self.output.shows("fundamental"):
            formulas_cost(graph).require(_LARGER)
            meaning = "the chance of ever being in" if nx.is_directed_acyclic_graph(graph) else "the expected visits to"
            heading = f"Fundamental matrix: {meaning} the column's state"
            tables.append(_matrix("fundamental", heading, transient, fundamental_matrix(graph)))
        return tables

    def own_layout(self) -> str | None:
        format = self.output.format
        if format not in GRAPH_FORMATS:
            return None
        caption = [self.output.caption or f"{self.title}.", *self.setting.sentences]
        if format == "graphml":
            return graphs.graphml(self.result, caption)
        if format == "dot":
            return graphs.dot(self.result, caption, cache(self._label))
        return tikz.write(self.result, self.title, self.setting.sentences, cache(self._label), self.output)

    def _label(self, chance: Expr) -> str:
        is_tikz, style = self.output.format == "tikz", self.output.numbers
        if style in ("decimal", "percent") and is_number(chance):
            text = numerals.written(numerals.guarded(self.output.digits, style == "percent", distance=False), chance)
            return text.replace("%", r"\%") if is_tikz else text
        return formulas.latex(chance) if is_tikz else in_full(chance)


def _matrix(key: str, title: str, states: list[Any], entries: Mapping[Any, Mapping[Any, Value]]) -> Table:
    def cell(value: Value) -> Cell:
        return Amount(value) if is_number(value) and ratio(value) > 1 else value  # visits in a cycle are no chance

    columns = [Column("from", "from"), *(Column(graphs.name(state), graphs.name(state)) for state in states)]
    rows = [[graphs.name(row), *(cell(entries[row].get(column, Ratio(0))) for column in states)] for row in states]
    return Table(key, title, columns, rows, "fraction", "grid", ("from", "to", "probability"))
