"""Every step of a derivation against a list of all throws."""

from fractions import Fraction
from itertools import product

import oracle
import pytest
import sympy
from helpers import fraction
from oracle import Game, d
from sympy.abc import m, n

import riskexact as rx

COUNTS = [(a, b) for a, b in product(range(1, 5), repeat=2) if min(a, b) <= 2]


def game(attack, defend, sides, ties, pairs=None):
    return Game((d(sides[0]),) * attack, (d(sides[1]),) * defend, pairs, ties)


def value(formula, **at):
    return fraction(formula.subs({sympy.Symbol(name): number for name, number in at.items()}).doit())


@pytest.mark.slow
@pytest.mark.parametrize("ties", ["defender", "attacker"])
@pytest.mark.parametrize(("attack", "defend", "pairs"), [*((*count, None) for count in COUNTS), (4, 4, 2), (3, 3, 1)])
def test_the_result_for_any_sides(attack, defend, pairs, ties):
    steps = rx.derivation(f"{attack}dm", f"{defend}dn", rx.Rules(ties=ties, pairs=pairs))
    for sides in ((1, 1), (1, 3), (3, 1), (3, 3), (4, 2), (3, 2)):
        found = {lost: value(chance, m=sides[0], n=sides[1]) for lost, chance in steps.chances.items()}
        assert {lost: p for lost, p in found.items() if p} == oracle.roll(game(attack, defend, sides, ties, pairs))


@pytest.mark.slow
@pytest.mark.parametrize("ties", ["defender", "attacker"])
@pytest.mark.parametrize(("attack", "defend"), [(3, 2), (2, 4), (3, 1), (1, 2)])
def test_each_step(attack, defend, ties):
    steps, rules = rx.derivation(f"{attack}dm", f"{defend}dn", rx.Rules(ties=ties)), game(attack, defend, (4, 3), ties)
    pairs, F, G, g = min(attack, defend), *map(sympy.Function, "FGg")
    for cdf, sides in zip(steps.cdfs, (4, 3)):
        assert [value(side, k=2, m=4, n=3) for side in cdf[1:]] == [Fraction(2, sides)] * 2

    def pmf(pool, throw):
        return sum(p for faces, p in oracle.throws(pool, len(pool)).items() if faces[:pairs] == throw)

    for equalities, pool, names in zip(steps.pmfs, (rules.attack, rules.defend), ("xy", "uv")):
        for throw in (throw for throw in product(pool[0], repeat=pairs) if throw[0] >= throw[-1]):
            _, definition, closed = equalities[-1 if throw[0] == throw[-1] else 0]
            definition = definition.replace(F, lambda face: face / 4).replace(G, lambda face: face / 3)
            at = dict(zip(names, throw), m=4, n=3)
            assert value(definition, **at) == value(closed, **at) == pmf(pool, throw)

    for throw in (throw for throw in product(range(1, 4), repeat=pairs) if throw[0] >= throw[-1]):
        at = dict(zip("xy", throw), n=3)
        for lost, (_, definition, closed) in steps.inner_sums.items():
            terms = definition.subs({sympy.Symbol(name): number for name, number in at.items()}).doit().doit()
            listed = terms.replace(g, lambda *faces: sympy.Rational(pmf(rules.defend, faces)))
            assert fraction(listed) == value(closed, **at) == oracle.against(rules, throw, attack, defend)[lost]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("attack", "defend", "sides"), [("3dn", "2dn", (3, 3)), ("2d4", "2d2", (4, 2)), ("2dm", "1dn", (4, 3))]
)
def test_the_unevaluated_sums_are_the_chances(attack, defend, sides):
    right = oracle.roll(game(int(attack[0]), int(defend[0]), sides, "defender"))
    for lost, total in rx.derivation(attack, defend).sums.items():
        assert total.has(sympy.Sum)
        assert fraction(total.subs({m: sides[0], n: sides[1]}).doit()) == right[lost]


@pytest.mark.slow
@pytest.mark.parametrize("ties", ["defender", "attacker"])
@pytest.mark.parametrize(("attack", "defend"), [(3, 2), (2, 3), (2, 1)])
def test_dice_with_other_faces(attack, defend, ties):
    rules = Game(((0, 2, 2, 3),) * attack, ((2, 3),) * defend, ties=ties)
    steps = rx.derivation(f"{attack}d{{0,2,2,3}}", f"{defend}d3r1", rx.Rules(ties=ties))
    for lost, chance in steps.chances.items():
        assert fraction(chance) == fraction(steps.sums[lost].doit()) == oracle.roll(rules).get(lost, 0)
        given = steps.inner_sums[lost].value.subs({"x": 3, "y": 2})
        given = given.replace(sympy.Function("G"), lambda face: sympy.Rational(max(0, face - 1), 2))
        assert fraction(given) == oracle.against(rules, (3, 2), attack, defend)[lost]


def test_the_classic_roll_has_manders_totals():
    assert [chance * 7776 for chance in rx.derivation().chances.values()] == [2890, 2611, 2275]


def test_sides_may_be_named_like_a_variable():
    assert rx.derivation("2dx", "2dx").chances[2, 0].subs("x", 6) == sympy.Rational(581, 1296)


@pytest.mark.parametrize("line", ["3 3", "d8+2d6 2d6", "3d30r1 2d6", "3dn 2d6r1", "3 2 --rules legacy-bunker", "7 1"])
def test_it_says_what_it_does_not_cover(cli, line):
    ran = cli(f"roll {line} --derivation")
    assert (ran.status, ran.out) == (2, "")
    assert "a derivation covers one or two pairs" in ran.err
