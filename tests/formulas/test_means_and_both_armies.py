from fractions import Fraction
from itertools import product

import oracle
import pytest
import sympy
from helpers import examples, fraction, games, paths, rules_of, stops
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import Game
from sympy.abc import a, d

import riskexact as rx

RISIKO = Game(defend=(oracle.d(6),) * 3)


def means(game, attackers, defenders, **stop):
    ends = oracle.ends(game, attackers, defenders, **stop).items()
    return [
        sum(p * (attackers - left) for (left, _), p in ends),
        sum(p * (defenders - left) for (_, left), p in ends),
        oracle.expected_rolls(game, attackers, defenders, **stop),
    ]


@examples(25)
@given(games(), stops, st.integers(1, 3), st.booleans())
def test_mean_losses_and_rolls_in_one_sides_armies(game, stop, fixed, attackers_vary):
    armies = (a, fixed) if attackers_vary else (fixed, a)
    formulas = [*rx.loss_formula(*armies, rules_of(game), **stop)]
    formulas.append(rx.formula(*armies, rules_of(game), of="rolls", **stop).expression)
    for count in range(1, 11):
        start = (count, fixed) if attackers_vary else (fixed, count)
        assert [fraction(formula.subs(a, count)) for formula in formulas] == means(game, *start, **stop)


def test_the_cost_to_attackers_without_end_is_the_reference():
    c = sympy.Rational(-164501904, 743204855)
    cost = rx.loss_formula(sympy.oo, "d")
    assert sympy.expand(cost.attacker - (2387 * d / 2797 + c * (1 - sympy.Rational(-2890, 5501) ** d))) == 0
    assert (cost.defender, rx.as_decimal(rx.loss_formula(sympy.oo, 5).attacker)) == (d, "4.03687")


def endless(game, defenders, per_roll):
    """The mean sum of `per_roll`, by solving each state's equation in turn."""
    costs = [Fraction(0)]
    for left in range(1, defenders + 1):
        roll = oracle.roll(game, len(game.attack), min(left, len(game.defend))).items()
        stays = sum(p for (_, won), p in roll if not won)
        costs.append(sum(p * (per_roll(lost) + (won and costs[left - won])) for (lost, won), p in roll) / (1 - stays))
    return costs


@examples(25)
@given(games() | st.just(RISIKO))
def test_attackers_without_end_under_any_rules(game):
    assume(all(max(won for _, won in oracle.roll(game, None, n + 1)) for n in range(len(game.defend))))
    for of, per_roll in (("attacker_losses", lambda lost: lost), ("rolls", lambda lost: 1)):
        formula = rx.formula(sympy.oo, d, rules_of(game), of=of).expression
        assert [fraction(sympy.expand(formula.subs(d, n))) for n in range(1, 7)] == endless(game, 6, per_roll)[1:]


def test_the_classic_formula_in_both_armies():
    formula = rx.win_formula("a", "d")
    assert formula.has(sympy.Sum, sympy.binomial) and formula.free_symbols == {a, d}
    for armies in [*product(range(1, 7), repeat=2), (17, 12)]:
        assert fraction(formula.subs(dict(zip((a, d), armies))).doit()) == oracle.win(Game(), *armies)


@examples(20)
@given(games().filter(lambda game: min(len(game.attack), len(game.defend), game.pairs or 3) <= 2), stops)
def test_both_armies_under_any_rules_of_up_to_two_pairs(game, stop):
    formula, floor = rx.win_formula(a, d, rules_of(game), **stop), max(stop.values())
    for armies in product({1, *range(floor + 1, floor + 7, 1 + (floor > 0))}, (1, 2, 3, 4, 6)):
        assert fraction(formula.subs(dict(zip((a, d), armies))).doit()) == oracle.win(game, *armies, **stop)


def test_the_armies_may_be_named_like_an_index():
    assert fraction(rx.win_formula("m", "s").subs({"m": 5, "s": 4}).doit()) == oracle.win(Game(), 5, 4)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a d --rules risiko", "more than two pairs"),
        ("a d --of rolls", "only for the win chance"),
        ("inf d", "always win"),
        ("a inf --of rolls", "defenders without end"),
        ("inf d --of rolls --attack 3d1", "can hold for ever"),
        ("inf d --of rolls --attack 4d6 --defend 4d6", "more than three pairs"),
        ("a 3 --asymptotics", "stands alone"),
        ("--asymptotics --chance 1", "never reaches"),
        ("--asymptotics --rules dutch --chance 90%", "a defender who chooses"),
    ],
)
def test_what_has_no_formula_is_refused_with_the_reason(cli, line, cause):
    ran = cli(f"formula {line}")
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


@examples(25)
@given(st.integers(1, 8), paths, stops)
def test_a_campaigns_expected_losses(attackers, path, stop):
    total, lost = sum(defenders for defenders, _ in path), [0, 0]
    for (front, standing), p in oracle.campaign(attackers, path, **stop).items():
        passed = sum(total - standing >= sum(n for n, _ in path[:count]) for count in range(1, len(path)))
        lost = [lost[0] + p * (attackers - front - passed), lost[1] + p * (total - standing)]
    found = rx.campaign(attackers, [(n, rules_of(game)) for n, game in path], **stop).expected_losses
    assert list(map(fraction, found)) == lost
