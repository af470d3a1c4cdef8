"""`chain`: the Markov chain as a graph, or its transition and fundamental matrices."""

from argparse import Namespace
from collections.abc import Mapping
from functools import cache

from riskexact.cli import options
from riskexact.cli.delivery import Answer
from riskexact.cli.parser import GRAPH_FORMATS
from riskexact.exact.arena import Ground, State
from riskexact.exact.chains import Graph, chain_of, fundamental_matrix, in_order
from riskexact.model import limits
from riskexact.model.rules import is_numeric
from riskexact.model.values import Expr, Ratio
from riskexact.model.writing import in_full
from riskexact.output import formulas, graphs, numbers
from riskexact.output.document import Cell, Column, Document, Table


def answer(args: Namespace) -> Answer:
    question = options.battle_of(args, args.attackers, args.defenders)
    ground, is_graph = Ground(question), args.format in GRAPH_FORMATS
    if args.format not in ("dot", "graphml"):
        limit = limits.MATRIX_STATES if is_graph or is_numeric(question.rules) else limits.FORMULA_STATES
        limit.check(ground.states(), "--format dot and graphml take larger chains")
    if not is_graph and is_numeric(question.rules):
        limits.check_fractions(ground.states() ** 2 // 4, ground.bits() / 2)
    graph = chain_of(question)
    title = f"The Markov chain of {args.attackers} against {args.defenders}; a state is attackers v defenders"
    parts = options.battle_setting(args, attackers=args.attackers, defenders=args.defenders)
    if is_graph:
        return Answer(text=_drawn(graph, [args.caption or f"{title}.", *parts["setting"]], args))
    states = in_order(graph)
    steps = {s: {after: edge["probability"] for after, edge in graph[s].items()} or {s: Ratio(1, 1)} for s in states}
    tables = [_matrix("transition", "Transition matrix, from row to column", states, steps)]
    if going_on := [state for state in states if graph.out_degree(state)]:
        heading = "Fundamental matrix: the chance of ever being in the column's state"
        tables.append(_matrix("fundamental", heading, going_on, fundamental_matrix(graph)))
    return Answer(Document(title, tables, **parts))


def _matrix(key: str, title: str, states: list[State], entries: Mapping[State, Mapping[State, Cell]]) -> Table:
    columns = [Column("from", "from"), *(Column(graphs.name(state), graphs.name(state)) for state in states)]
    rows = [[graphs.name(row), *(entries[row].get(column, Ratio(0, 1)) for column in states)] for row in states]
    return Table(key, title, columns, rows, "fraction", "grid", ("from", "to", "probability"))


def _drawn(graph: Graph, caption: list[str], args: Namespace) -> str:
    @cache
    def label(chance: Expr) -> str:
        if args.numbers in ("decimal", "percent") and numbers.is_number(chance):
            text = numbers.written(numbers.guarded(args.digits, args.numbers == "percent", distance=False), chance)
            return text.replace("%", r"\%") if args.format == "tikz" else text
        return formulas.latex(chance) if args.format == "tikz" else in_full(chance)

    if args.format == "graphml":
        return graphs.graphml(graph, caption)
    return (
        graphs.dot(graph, caption, label)
        if args.format == "dot"
        else graphs.tikz(graph, caption, label, args.standalone)
    )
