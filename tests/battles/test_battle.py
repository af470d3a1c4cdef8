from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

import networkx as nx
import oracle
import pytest
import sympy
from helpers import (
    NO_STOPS,
    any_games,
    at,
    examples,
    fraction,
    fractions,
    games,
    question_of,
    reference,
    rules_of,
    solved,
    stops,
)
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from sympy.abc import m, n

import riskexact as rx
from riskexact.battles.battle import _remembered


@pytest.mark.parametrize("row", reference("oeis_a371949.csv"), ids=lambda row: f"{row['attackers']}v{row['defenders']}")
def test_oeis(row):
    assert fraction(rx.battle(int(row["attackers"]), int(row["defenders"])).win_probability) == Fraction(row["win"])


def test_osbornes_expected_losses():
    assert [rx.as_decimal(lost, 2) for lost in rx.battle(5, 5).expected_losses] == ["3.37", "3.56"]


@pytest.mark.parametrize(
    ("rule", "chance"), [({"keep": 1}, "0.47994"), ({"keep": 3}, "0.2867610063"), ({"stop_at": 3}, "0.3861470615")]
)
def test_stop_rules(rule, chance):
    assert rx.as_decimal(rx.battle(10, 10, **rule).win_probability, len(chance) - 2) == chance


def test_no_defenders_is_a_win():
    assert dict(rx.battle(4, 0).survivors) == {(4, 0): 1}


def test_ten_against_ten_in_n():
    win = rx.battle(10, 10, rx.Rules(attack="3dn", defend="2dn")).win_probability
    assert win.is_Mul
    for sides in range(1, 9):
        assert fraction(win.subs(n, sides)) == oracle.win(Game((d(sides),) * 3, (d(sides),) * 2), 10, 10)


class Case(NamedTuple):
    """A battle, solved by the definition or by the fast paths, and what the oracle says of it."""

    fight: rx.Battle
    attackers: int
    defenders: int
    ends: dict
    rolls: Fraction

    @property
    def losses(self):
        return {(self.attackers - a, self.defenders - left): p for (a, left), p in self.ends.items()}

    def mean(self, side, power=1):
        return sum(lost[side] ** power * p for lost, p in self.losses.items())


def check_ends(case):
    assert fractions(case.fight.survivors) == case.ends


def check_losses(case):
    assert fractions(case.fight.losses) == case.losses


def check_win(case):
    assert fraction(case.fight.win_probability) == sum(p for (_, left), p in case.ends.items() if not left)


def check_wipeout(case):
    assert fraction(case.fight.wipeout_probability) == sum(p for (a, _), p in case.ends.items() if a == 0)


def check_stop(case):
    assert fraction(case.fight.stop_probability) == sum(p for (a, left), p in case.ends.items() if a and left)


def check_rolls(case):
    assert fraction(case.fight.expected_rolls) == case.rolls


def check_mean(case):
    assert list(map(fraction, case.fight.expected_losses)) == [case.mean(0), case.mean(1)]


def check_variance(case):
    assert list(map(fraction, case.fight.loss_variance)) == [case.mean(s, 2) - case.mean(s) ** 2 for s in (0, 1)]


def check_mean_given_win(case):
    if wins := {lost: p for (lost, won), p in case.losses.items() if won == case.defenders}:
        mean = sum(lost * p for lost, p in wins.items()) / sum(wins.values())
        assert tuple(map(fraction, case.fight.expected_losses_given_win)) == (mean, case.defenders)
    else:
        with pytest.raises(rx.RiskError, match="cannot win"):
            _ = case.fight.expected_losses_given_win


def check_chance_of_losing(case):
    for least in range(case.attackers + 2):
        assert fraction(case.fight.chance_of_losing(least)) == sum(p for (i, _), p in case.losses.items() if i >= least)


def check_chance_of_winning_with(case):
    for least in range(case.attackers + 2):
        truth = sum(p for (a, left), p in case.ends.items() if a >= least and not left)
        assert fraction(case.fight.chance_of_winning_with(least)) == truth


def check_quantiles(case):
    so_far = 0
    for count in range(case.attackers + 1):
        if here := sum(p for (lost, _), p in case.losses.items() if lost == count):
            assert case.fight.loss_quantile(so_far + here / 1000) == case.fight.loss_quantile(so_far + here) == count
        so_far += here


@cache
def random_battles():
    """Drawn once, so that every statistic is checked on the same battles and the oracle solves each only once."""
    drawn = [
        (Game(attack=(d(1),) * 3, defend=(d(1),) * 2), 5, 4, NO_STOPS),
        (Game(attack=(d(1),) * 3, defend=(d(1),) * 2, ties="attacker"), 5, 5, NO_STOPS),
        (Game(attack=(d(2),), attack_bonus=(0, 0, 3)), 4, 3, NO_STOPS),
        (Game(), 7, 3, {"keep": 7, "stop_at": 0}),
        (Game(defender_chooses=True), 7, 3, {"keep": 0, "stop_at": 7}),
    ]

    @examples(250)
    @given(st.tuples(games(chooses=True), st.integers(0, 8), st.integers(1, 7), stops))
    def draw(battle):
        drawn.append(battle)

    draw()
    cases = {True: [], False: []}
    for game, *armies, stop in drawn:
        question = question_of(*armies, rules_of(game), **stop)
        truth = oracle.ends(game, *armies, **stop), oracle.expected_rolls(game, *armies, **stop)
        for on_graph, listed in cases.items():
            listed.append(Case(solved(rx.Battle(question), on_graph), *armies, *truth))
    return cases


@pytest.mark.parametrize("check", [check for name, check in list(globals().items()) if name.startswith("check_")])
@pytest.mark.parametrize("on_graph", [True, False])
def test_each_result_is_the_oracles_under_any_rules(on_graph, check):
    for case in random_battles()[on_graph]:
        check(case)


@pytest.mark.parametrize("size", [10, 20])
def test_an_everyday_battle_is_solved_on_its_chain_in_networkxs_order(monkeypatch, size):
    _remembered.cache_clear()
    sorted_graphs, topological_sort = [], nx.topological_sort
    monkeypatch.setattr(
        nx, "topological_sort", lambda graph: sorted_graphs.append(graph.copy()) or topological_sort(graph)
    )
    assert fraction(rx.battle(size, size).win_probability) == oracle.win(Game(), size, size)
    solved_on, chain = sorted_graphs[-1], rx.chain(size, size)
    assert solved_on.edges == chain.edges
    base = rx.battle(size, size).process.base  # an edge's weight is its chance times this for each army lost
    for state, after, weight in solved_on.edges(data="probability"):
        assert weight == chain[state][after]["probability"] * base ** (state.armies - after.armies)


def test_an_everyday_battle_is_remembered_but_not_for_ever():
    first = rx.battle(30, 30)
    assert rx.battle(30, 30) is first
    for attackers in range(2, 20):
        for defenders in range(1, 9):
            rx.battle(attackers, defenders)
    assert rx.battle(30, 30) is not first


IN_M_AND_N = rx.battle(5, 3, rx.Rules(attack="3dm", defend="2dn", ties="attacker"), keep=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", [check_ends, check_win, check_rolls, check_mean, check_variance, check_mean_given_win]
)
def test_each_result_in_two_symbols_is_the_oracles(check):
    class Substituted:
        def __getattr__(self, name):
            found = getattr(IN_M_AND_N, name)
            if isinstance(found, rx.Distribution):
                return {end: sympy.Rational(chance) for end, chance in at(found, values).items()}
            return [part.subs(values) for part in found] if isinstance(found, tuple) else found.subs(values)

    for first, second in product(range(1, 4), repeat=2):
        game, values = Game((d(first),) * 3, (d(second),) * 2, ties="attacker"), {m: first, n: second}
        check(Case(Substituted(), 5, 3, oracle.ends(game, 5, 3, keep=1), oracle.expected_rolls(game, 5, 3, keep=1)))


def test_a_refusal_is_not_mistaken_for_a_battle_that_cannot_be_won():
    with pytest.raises(rx.RiskError, match="limit on estimated work"):
        _ = rx.battle(100, 100, rx.Rules(attack="3dn", defend="2dn")).expected_losses_given_win


def test_losses_given_a_win_are_undefined_only_in_the_case_without_one():
    mean = rx.battle(2, 1, rx.Rules(attack="2dn", defend="1d{3,4}")).expected_losses_given_win.attacker
    ends = oracle.ends(Game((d(6),) * 2, ((3, 4),)), 2, 1)
    assert (mean.subs(n, 2), fraction(mean.subs(n, 6))) == (sympy.nan, ends[1, 0] / (ends[1, 0] + ends[2, 0]))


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


def lengths(game, a, d, **stops):
    """Roll by roll, the chance of having just ended."""
    going, found, rolls = {(a, d): Fraction(1)}, Counter(), 0
    while going:
        later = Counter()
        for state, chance in going.items():
            if oracle.is_over(game, *state, stops.get("keep", 0), stops.get("stop_at", 0)):
                found[rolls] += chance
            else:
                outcomes = oracle.step(game, *state, **stops).items()
                later.update({(state[0] - lost, state[1] - won): chance * p for (lost, won), p in outcomes if p})
        going, rolls = later, rolls + 1
    return dict(found)


@examples(20)
@given(any_games(chooses=False), st.integers(0, 7), st.integers(1, 6), stops)
def test_the_length_under_any_rules(game, attackers, defenders, stops):
    assert fractions(rx.battle(attackers, defenders, rules_of(game), **stops).length) == lengths(
        game, attackers, defenders, **stops
    )


@pytest.mark.parametrize(("armies", "rules"), [((3, 2), "classic"), ((40, 35), "classic"), ((5, 4), "dutch")])
def test_the_length_and_its_mean(armies, rules):
    game, fight = Game(defender_chooses=rules == "dutch"), rx.battle(*armies, rules)
    assert fractions(fight.length) == lengths(game, *armies)
    assert fight.length.mean == fight.expected_rolls


def test_the_length_with_a_symbol():
    length = rx.battle(3, 2, rx.Rules(attack="3dn", defend="2dn")).length
    assert at(length, {"n": 4}) == lengths(Game((d(4),) * 3, (d(4),) * 2), 3, 2)


def test_the_command_gives_the_length(cli):
    rows = cli("battle 3 2 --length --format json").json["length"]
    assert [(row["rolls"], row["probability"]["exact"]) for row in rows] == [
        (1, "1445/3888"),
        (2, "346325/839808"),
        (3, "181363/839808"),
    ]
    assert cli("battle 3 2 --length --format csv").out.startswith("rolls,")
    assert "the limit on" in cli("battle 20000 20000 --length").err


@pytest.mark.parametrize(("rules", "stops"), [({}, {}), ({}, {"keep": 1}), ({"pairs": 1}, {"stop_at": 2})])
def test_the_formula_between_equal_armies(rules, stops):
    formula = rx.win_formula("a", "a", rx.Rules(**rules), **stops)
    for a in range(1, 9):
        assert formula.subs("a", a).doit() == oracle.win(Game(**rules), a, a, **stops)
