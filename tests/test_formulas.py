"""Every formula, with many values put in, against the brute-force oracle."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product

import oracle
import pytest
import sympy
from helpers import fraction, games, rules_of, stops
from hypothesis import example, given, settings
from hypothesis import strategies as st
from oracle import Game, d
from sympy import Rational, stats

import riskexact as rx

a, j, k, m, n, p, x, y = sympy.symbols("a j k m n p x y")
NO_STOPS = {"keep": 0, "stop_at": 0}


def at(distribution, values):
    found = {outcome: fraction(chance.subs(values)) for outcome, chance in distribution.items()}
    return {outcome: chance for outcome, chance in found.items() if chance}


def test_the_classic_roll_in_n():
    roll = rx.roll("3dn", "2dn")
    assert roll[2, 0] == (n + 1) * (2 * n + 1) * (3 * n**2 + 3 * n - 1) / (30 * n**4)
    assert list(roll.limit.values()) == [Rational(1, 2), Rational(3, 10), Rational(1, 5)]
    assert roll.valid == "whole n >= 1"


@pytest.mark.parametrize(("attack", "defend"), [*product(range(1, 5), repeat=2), (6, 1), (2, 6), (5, 6), (6, 6)])
def test_any_counts_in_n(attack, defend):
    roll = rx.roll(f"{attack}dn", f"{defend}dn")
    for sides in range(1, 5):
        assert at(roll, {n: sides}) == oracle.roll(Game((d(sides),) * attack, (d(sides),) * defend))
    assert not any(chance.has(sympy.Sum, sympy.Float) or chance != sympy.factor(chance) for chance in roll.values())


@pytest.mark.parametrize(
    "fields", [{}, {"ties": "attacker"}, {"pairs": 1}, {"attack_extra": 1, "defend_extra": 1}], ids=str
)
@pytest.mark.parametrize(
    ("attack", "defend", "pools"),
    [
        ("3dm", "2dn", lambda m, n: ((d(m),) * 3, (d(n),) * 2)),
        ("3dn", "2d4", lambda m, n: ((d(n),) * 3, (d(4),) * 2)),
        ("2d{0,2,2,3}", "2dm", lambda m, n: (((0, 2, 2, 3),) * 2, (d(m),) * 2)),
    ],
)
def test_different_sides(attack, defend, pools, fields):
    roll = rx.roll(attack, defend, rx.Rules(**fields))
    for values in product(range(1, 6), repeat=2):
        assert at(roll, dict(zip((m, n), values))) == oracle.roll(Game(*pools(*values), **fields))


def test_letters_and_numbers_in_one_pool():
    roll = rx.roll("dm+d3", "dn+dm")
    for first, second in product(range(1, 6), repeat=2):
        values, truth = {m: first, n: second}, oracle.roll(Game((d(first), d(3)), (d(second), d(first))))
        assert at(roll, values) == truth
        assert fraction(roll.expected_losses.defender.subs(values)) == sum(won * q for (_, won), q in truth.items())


def test_each_pair_in_two_letters():
    roll = rx.roll("3dm", "2dn")
    for first, second in product(range(1, 5), repeat=2):
        cases = list(product(oracle.throws((d(first),) * 3, 3).items(), oracle.throws((d(second),) * 2, 2).items()))
        own = [sum(q * r for (high, q), (low, r) in cases if high[i] > low[i]) for i in range(2)]
        assert [fraction(chance.subs({m: first, n: second})) for chance in roll.pair_chances] == own
        assert fraction(roll.if_independent[0, 2].subs({m: first, n: second})) == own[0] * own[1]


def test_the_limit_against_numbered_dice():
    assert dict(rx.roll("3dn", "2d6").limit) == {(0, 2): 1, (1, 1): 0, (2, 0): 0}


def test_a_callers_symbol_comes_back_as_itself():
    sides = sympy.Symbol("n", integer=True, positive=True)
    assert rx.roll([stats.Die("X", sides)], [stats.Die("Y", sides)])[0, 1].subs(sides, 6) == Rational(15, 36)
    assert rx.win_formula(sides, 1).subs(sides, 1) == Rational(15, 36)


@pytest.mark.parametrize("fields", [{}, {"attack_bonus": (1, -1), "clamp": True}], ids=str)
def test_symbolic_weights(fields):
    loaded = stats.FiniteRV("X", {1: p, 2: (1 - p) / 2, 4: (1 - p) / 2})
    roll = rx.roll([loaded] * 3, "2d3", rx.Rules(**fields))
    for die in [(1, 2, 4), (1, 1, 2, 4), (1, 2, 2, 4, 4)]:
        assert at(roll, {p: Rational(die.count(1), len(die))}) == oracle.roll(Game((die,) * 3, (d(3),) * 2, **fields))


def test_free_weights_and_a_letter_together():
    weights = sympy.symbols("w1:4")
    roll = rx.roll([stats.FiniteRV("X", dict(enumerate(weights, 1)))] * 2, "2dn")
    for sides in range(1, 6):
        values = {n: sides, **dict(zip(weights, [Rational(1, 4), Rational(1, 4), Rational(1, 2)]))}
        assert at(roll, values) == oracle.roll(Game(((1, 2, 3, 3),) * 2, (d(sides),) * 2))


def test_the_highest_of_three():
    assert rx.order_statistic("3dn", rank=1).pmf(k) == (3 * k**2 - 3 * k + 1) / n**3


@pytest.mark.parametrize(
    ("written", "pool"),
    [
        ("4dn", lambda n: (d(n),) * 4),
        ("dn+2d3", lambda n: (d(n), d(3), d(3))),
        ("d5+2d{1,1,3}", lambda n: (d(5), (1, 1, 3), (1, 1, 3))),
    ],
)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_order_statistics_in_letters(written, pool, rank):
    law = rx.order_statistic(written, rank)
    pmf, cdf = law.pmf(k), law.cdf(k)
    for sides in range(1, 6):
        die = Counter()
        for throw, chance in oracle.throws(pool(sides), 4).items():
            die[throw[rank - 1]] += chance
        mean = sum(value * chance for value, chance in die.items())
        assert fraction(law.mean.subs(n, sides)) == mean
        assert fraction(law.variance.subs(n, sides)) == sum((v - mean) ** 2 * chance for v, chance in die.items())
        for value in range(-1, 7):
            at_most = sum(chance for v, chance in die.items() if v <= value)
            assert (fraction(law.pmf(value).subs(n, sides)), fraction(law.cdf(value).subs(n, sides))) == (
                die[value],
                at_most,
            )
            if written != "4dn" or 1 <= value <= sides:
                assert [fraction(f.subs({n: sides, k: value})) for f in (pmf, cdf)] == [die[value], at_most]


@pytest.mark.parametrize(
    ("written", "pool"), [("3dn", lambda n: (d(n),) * 3), ("dn+2d3", lambda n: (d(n), d(3), d(3)))]
)
def test_the_joint_law_in_letters(written, pool):
    pmf = rx.joint_order_statistics(written, (1, 3)).pmf(j, k)
    for sides in range(1, 5):
        for high, low in product(range(1, sides + 1), repeat=2):
            truth = sum(chance for throw, chance in oracle.throws(pool(sides), 3).items() if throw[::2] == (high, low))
            assert fraction(pmf.subs({n: sides, j: high, k: low})) == truth


def test_values_that_depend_on_the_sides():
    top = rx.order_statistic("3dn")
    assert (top.pmf(n + 1), top.cdf(n + 1), top.cdf(2 * n), top.cdf(n), top.cdf(-n)) == (0, 1, 1, 1, 0)
    assert top.pmf(n).subs(n, 6) == Rational(91, 216)


def test_moments_with_weights_beside_a_letter():
    law = rx.order_statistic([stats.FiniteRV("X", {1: p, 2: 1 - p}), "n"])
    for sides in range(1, 5):
        mean = sum(throw[0] * chance for throw, chance in oracle.throws(((1, 2, 2), d(sides)), 2).items())
        assert fraction(law.mean.subs({n: sides, p: Rational(1, 3)})) == mean


def test_two_symbols_with_one_name_are_refused():
    twin = sympy.Symbol("n", integer=True)
    for call in (lambda: rx.roll([twin], "2dn"), lambda: rx.generating_function(twin, "n")):
        with pytest.raises(rx.RiskError, match="different"):
            call()


def test_ten_against_ten_in_n():
    win = rx.battle(10, 10, rx.Rules(attack="3dn", defend="2dn")).win_probability
    assert win.is_Mul
    for sides in range(1, 9):
        assert fraction(win.subs(n, sides)) == oracle.win(Game((d(sides),) * 3, (d(sides),) * 2), 10, 10)


def test_a_battle_in_two_letters():
    rules = rx.Rules(attack="3dm", defend="2dn", ties="attacker")
    fight, graph = rx.battle(5, 3, rules, keep=1), rx.chain(5, 3, rules, keep=1)
    for first, second in product(range(1, 4), repeat=2):
        game, values = Game((d(first),) * 3, (d(second),) * 2, ties="attacker"), {m: first, n: second}
        assert at(fight.survivors, values) == oracle.ends(game, 5, 3, keep=1)
        assert at(fight.losses.map(lambda losses: losses.defender == 3), values)[True] == oracle.win(game, 5, 3, keep=1)
        assert fraction(fight.expected_rolls.subs(values)) == oracle.expected_rolls(game, 5, 3, keep=1)
        assert fraction(graph[5, 3][4, 2]["probability"].subs(values)) == oracle.roll(game).get((1, 1), 0)


def test_against_one_defender():
    formula = rx.win_formula("a", 1)
    for armies in range(2, 12):
        assert 1 - formula.subs(a, armies) == Rational(7, 12) * Rational(91, 216) * Rational(49, 144) ** (armies - 2)


def assert_formulas_in_armies(game, fixed, stops, up_to):
    attacking, defending = (rx.win_formula(*pair, rules_of(game), **stops) for pair in (("a", fixed), (fixed, "a")))
    for armies in range(1, up_to):
        assert fraction(attacking.subs(a, armies)) == oracle.win(game, armies, fixed, **stops)
        assert fraction(defending.subs(a, armies)) == oracle.win(game, fixed, armies, **stops)
    for formula in (attacking, defending):
        assert not formula.has(sympy.I, sympy.Float, sympy.Sum)
        assert all(power.exp.is_Integer or power.exp.has(a) for power in formula.atoms(sympy.Pow))


@pytest.mark.parametrize("fixed", [1, 2, 3, 5, 10])
@pytest.mark.parametrize("game", [Game(), Game(defend=(d(6),) * 3)], ids=["classic", "risiko"])
def test_formulas_in_the_armies(game, fixed):
    assert_formulas_in_armies(game, fixed, NO_STOPS, 25)


@settings(max_examples=60)
@given(games(), st.integers(1, 6), stops)
@example(Game((d(1),) * 3, (d(1),) * 2), 4, NO_STOPS)
@example(Game(((1, 3),) * 2, ((2,),) * 2), 4, NO_STOPS)  # the roots of two factors coincide
def test_formulas_in_the_armies_under_any_rules(game, fixed, stops):
    assert_formulas_in_armies(game, fixed, stops, 20)


@settings(max_examples=30)
@given(games(), stops)
@example(Game(), NO_STOPS)
def test_the_generating_function(game, stops):
    formula = rx.generating_function(rules=rules_of(game), **stops)
    top, bottom = (sympy.Poly(part, x, y).as_dict() for part in formula.as_numer_denom())
    series = {}
    for i, n in product(range(13), repeat=2):
        known = sum(fraction(c) * series.get((i - u, n - v), 0) for (u, v), c in bottom.items())
        series[i, n] = (fraction(top.get((i, n), sympy.S.Zero)) - known) / fraction(bottom[0, 0])
        assert series[i, n] == (oracle.win(game, i, n, **stops) if i and n else 0)


def test_the_long_run_ratio():
    assert rx.loss_ratio() == Rational(2387, 2797)
    roll = oracle.roll(replace(Game(), defend=(d(6),) * 3))
    lost, won = (sum(losses[side] * chance for losses, chance in roll.items()) for side in (0, 1))
    assert fraction(rx.loss_ratio("risiko")) == Fraction(lost, won)


@pytest.mark.parametrize(
    "line",
    [
        "formula a d",
        "formula a 3 --rules dutch",
        "formula a 3 --attack 3dn",
        "roll 3dn 2dn --attack-bonus 1",
        "roll 3dnr1 2",
        "battle 3 2 --attack dn+2d6",
        "battle 500 500 --attack 3dn",
        "roll 20dn 20dn",
        "formula a 5000",
    ],
)
def test_where_there_is_no_formula_the_message_says_what_would_work(cli, line):
    ran = cli(line)
    assert ran.status == 2
    assert "would work" in ran.err or "such as" in ran.err
