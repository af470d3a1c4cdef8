from fractions import Fraction

import networkx as nx
import oracle
import pytest
import sympy
from helpers import at, fractions
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from sympy import Rational
from sympy.abc import m, n, p

import riskexact as rx

HALF = Rational(1, 2)


def graph_of(*edges, kind=nx.DiGraph):
    graph = kind()
    graph.add_weighted_edges_from(edges, weight="probability")
    return graph


def ruin(size, up):
    return graph_of(*((k, k + step, q) for k in range(1, size) for step, q in ((1, up), (-1, 1 - up))))


def test_a_battles_chain_ends_as_the_oracle_does():
    assert fractions(rx.solve(rx.chain(5, 3), (5, 3))) == oracle.ends(Game(), 5, 3)


def test_any_node_can_be_the_start():
    assert fractions(rx.solve(rx.chain(5, 3), (2, 2))) == oracle.ends(Game(), 2, 2)


def test_an_end_as_the_start_stays_there():
    assert dict(rx.solve(rx.chain(5, 3), (5, 0))) == {(5, 0): 1}


def test_an_edited_chain_is_solved_as_edited():
    graph = rx.chain(6, 4)
    graph.remove_edges_from([edge for edge in graph.edges if edge[0].attackers <= 2])
    assert fractions(rx.solve(graph, (6, 4))) == oracle.ends(Game(), 6, 4, stop_at=2)


def test_a_cycle_added_to_a_chain_starts_the_battle_again():
    graph, ends = rx.chain(2, 2), oracle.ends(Game(), 2, 2)
    graph.add_edge((0, 1), (2, 2), probability=1)
    assert fractions(rx.solve(graph, (2, 2))) == {end: q / (1 - ends[0, 1]) for end, q in ends.items() if end != (0, 1)}


def test_the_gamblers_ruin_in_fractions():
    assert fractions(rx.solve(ruin(30, Fraction(1, 3)), 7))[30] == Fraction(1 - 2**7, 1 - 2**30)


def test_the_gamblers_ruin_in_a_symbol():
    odds = (1 - p) / p
    assert sympy.cancel(rx.solve(ruin(6, p), 2)[6] - (1 - odds**2) / (1 - odds**6)) == 0


def test_an_irrational_chance_stays_exact():
    up = 1 / sympy.sqrt(2)
    assert sympy.simplify(rx.solve(ruin(3, up), 1)[3] - up**2 / (1 - up + up**2)) == 0


@pytest.mark.parametrize(("attack", "die"), [("3dm", d), ("3d{1,2,2,4}", lambda sides: (1, 2, 2, 4))])
def test_a_chain_of_formulas_with_cases(attack, die):
    ends = rx.solve(rx.chain(3, 2, rx.Rules(attack=attack, defend="2dn")), (3, 2))
    for first, second in [(2, 1), (2, 3), (4, 2), (3, 5)]:
        assert at(ends, {m: first, n: second}) == oracle.ends(Game((die(first),) * 3, (d(second),) * 2), 3, 2)


@given(st.lists(st.lists(st.integers(0, 3), min_size=6, max_size=6), min_size=4, max_size=4))
def test_any_chain_with_cycles_agrees_with_the_inverse_matrix(rows):
    """Nodes 4 and 5 are ends, and every other node can reach 5."""
    matrix = sympy.Matrix([[Rational(w + (j == 5), sum(row) + 1) for j, w in enumerate(row)] for row in rows])
    absorbed = (sympy.eye(4) - matrix[:, :4]).inv() * matrix[:, 4:]
    graph = graph_of(*((i, j, matrix[i, j]) for i in range(4) for j in range(6)))
    assert dict(rx.solve(graph, 0)) == {end: absorbed[0, end - 4] for end in (4, 5) if absorbed[0, end - 4]}


def test_parallel_edges_add_up():
    graph = graph_of((0, 1, HALF / 2), (0, 1, HALF / 2), (0, 2, HALF), kind=nx.MultiDiGraph)
    assert dict(rx.solve(graph, 0)) == {1: HALF, 2: HALF}


def test_the_users_graph_is_left_as_it_was():
    graph = graph_of((0, 1, Fraction(1)), (0, 2, 0), (3, 4, 1))
    rx.solve(graph, 0)
    assert repr(list(graph.edges(data="probability"))) == "[(0, 1, Fraction(1, 1)), (0, 2, 0), (3, 4, 1)]"


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (graph_of((0, 1, HALF), (0, 2, Rational(1, 3))), "add up to 5/6"),
        (graph_of((0, 1, p), (0, 2, n)), "add up to n \\+ p"),
        (graph_of((0, 1, 1), (1, 2, 0)), "add up to 0"),
        (graph_of((0, 1, 2), (0, 2, -1)), "not a chance from 0 to 1"),
        (graph_of((0, 1, 0.5), (0, 2, 0.5)), "not exact"),
        (graph_of((0, 1, 0.5 * p), (0, 2, 1 - 0.5 * p)), "not exact"),
        (graph_of((0, 1, "1")), "not exact"),
        (nx.DiGraph([(0, 1)]), 'no "probability"'),
        (graph_of((0, 1, 1), (1, 0, 1)), "no way out"),
        (graph_of((0, 0, 1)), "no way out"),
        (graph_of((0, 1, HALF), (0, 2, HALF), (2, 3, 1), (3, 2, 1), (3, 1, 0)), "no way out"),
        (graph_of((0, 1, p), (0, 2, 1 - p), (2, 2, 1)), "no way out"),
        (graph_of((0, 0, p * (1 + 1 / p) - p), (0, 1, p * (1 + 1 / p) - p - 1)), "no way out"),
        (graph_of((1, 2, 1)), "not a node"),
        (nx.Graph([(0, 1)]), "DiGraph"),
    ],
)
def test_what_is_no_absorbing_chain_is_refused(graph, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.solve(graph, 0)


def test_a_formula_in_the_armies_can_be_an_edge():
    win = rx.win_formula(n, 2)
    found = rx.solve(graph_of((0, 1, win), (0, 2, 1 - win)), 0)[1]
    assert [found.subs(n, a) for a in range(1, 7)] == [oracle.win(Game(), a, 2) for a in range(1, 7)]


def test_a_formula_with_too_many_terms_is_refused():
    symbols = [sympy.symbols(f"x{i}_0:5") for i in range(5)]
    edges = [(i, j, chance) for i, row in enumerate(symbols) for j, chance in enumerate([*row, 1 - sum(row)])]
    with pytest.raises(rx.RiskError, match=r"limit on estimated work.*fewer symbols"):
        rx.solve(graph_of(*edges), 0)


@pytest.mark.parametrize("chance", [-sympy.Symbol("r", positive=True), sympy.Piecewise((-1, p > 1), (HALF, True))])
def test_a_formula_that_must_be_negative_is_refused(chance):
    with pytest.raises(rx.RiskError, match="not a chance from 0 to 1"):
        rx.solve(graph_of((0, 1, chance), (0, 2, 1 - chance)), 0)
