from fractions import Fraction
from itertools import product

import networkx as nx
import oracle
import sympy
from helpers import fraction, games, rules_of, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from sympy.abc import m, n

import riskexact as rx


@given(games(chooses=True), st.integers(1, 6), st.integers(1, 5), stops)
def test_the_chain_is_the_oracles(game, attackers, defenders, stops):
    graph = rx.chain(attackers, defenders, rules_of(game), **stops)
    assert nx.is_directed_acyclic_graph(graph)
    assert nx.descendants(graph, (attackers, defenders)) | {(attackers, defenders)} == set(graph)
    for a, left in graph:
        edges = {(a - x, left - y): fraction(edge["probability"]) for (x, y), edge in graph[a, left].items()}
        assert edges == ({} if oracle.is_over(game, a, left, **stops) else oracle.step(game, a, left, **stops))


def test_the_fundamental_matrix_inverts_one_minus_q(cli):
    found = cli("chain 4 3 --format json").json
    states = list(dict.fromkeys(entry["from"] for entry in found["fundamental"]))

    def matrix(key):
        entries = {(entry["from"], entry["to"]): Fraction(entry["probability"]["exact"]) for entry in found[key]}
        return sympy.Matrix([[entries[row, column] for column in states] for row in states])

    assert matrix("fundamental") * (sympy.eye(len(states)) - matrix("transition")) == sympy.eye(len(states))
    assert fraction(sum(matrix("fundamental").row(0))) == oracle.expected_rolls(Game(), 4, 3)


def test_an_edge_in_two_symbols_is_the_oracles():
    graph = rx.chain(5, 3, rx.Rules(attack="3dm", defend="2dn", ties="attacker"), keep=1)
    for first, second in product(range(1, 4), repeat=2):
        truth = oracle.roll(Game((d(first),) * 3, (d(second),) * 2, ties="attacker")).get((1, 1), 0)
        assert fraction(graph[5, 3][4, 2]["probability"].subs({m: first, n: second})) == truth


def test_nodes_have_named_fields():
    assert max(state.attackers for state in rx.chain(4, 2)) == 4


def test_networkx_can_write_a_chain_once_its_chances_are_text():
    graph = rx.chain(1, 1)
    for *_, edge in graph.edges(data=True):
        edge["probability"] = str(edge["probability"])
    assert set(nx.parse_graphml("".join(nx.generate_graphml(graph)))) == {"(1, 1)", "(1, 0)", "(0, 1)"}
