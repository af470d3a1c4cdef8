"""Closed forms of a battle's win chance in the number of armies.

Fix one side's armies at u and let G(u) be the generating function in the other side's. Once that
side rolls full dice the roll no longer changes, so the chain's equation is a linear recurrence:

    (1 - q x^k) G(u)  =  sum of p x^i G(u - j)  +  a polynomial from the first few counts,

where q is the chance that the running side loses all k pairs, and the sum is over the outcomes
in which it loses i and the fixed side j > 0. So each G(u) is rational.
"""

from dataclasses import replace
from math import lcm, prod
from typing import Any

import sympy

from riskexact.exact.arena import Arena, Ground, State, fixed_arena
from riskexact.exact.battles import battle
from riskexact.exact.grids import exact_chances
from riskexact.exact.series import RING, Factor, Polynomial, Series, X, coefficient
from riskexact.exact.sweep import numeric_odds, roll_bits
from riskexact.model import inputs, limits
from riskexact.model.editions import RulesLike, read_rules
from riskexact.model.errors import RiskError
from riskexact.model.progress import progress
from riskexact.model.questions import BattleQuestion, RollQuestion
from riskexact.model.rules import Rules, is_numeric
from riskexact.model.values import Expr

_SMALLER = "fewer armies, dice or faces would work, and so would 'battle' with numbers"


def win_formula(
    attackers: object, defenders: object, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> Expr:
    """The win chance as a formula in one side's armies, given as a letter. It holds from 1 army on.

    With two numbers it is the battle's win chance, which is a formula if the dice have letters.

    >>> win_formula("a", 1)
    Piecewise((5/12, Eq(a, 1)), (1 - 637*(49/144)**(a - 2)/2592, True))
    """
    letters = inputs.letter(attackers), inputs.letter(defenders)
    if letters == (None, None):
        return battle(attackers, defenders, rules, keep=keep, stop_at=stop_at).win_probability  # type: ignore[arg-type]
    if None not in letters:
        raise RiskError(
            "no formula here with both armies as letters; one letter and one number would work, "
            "as in 'formula a 3', and so would the generating function"
        )
    running = 0 if letters[0] is not None else 1
    fixed = inputs.whole((defenders, attackers)[running], "the armies that are not a letter", 1)
    ground = _ground(rules, keep, stop_at)
    limits.FORMULA_ARMIES.check(fixed, _SMALLER)
    start = (ground.corner[0], fixed) if running == 0 else (fixed, ground.corner[1])
    ground = _starting_at(ground, start)
    rolls = ground.matchups.values()
    limits.FORMULA_CASES.check(lcm(*(each.pairs for each in rolls)), "fewer pairs would work")
    bits = max(map(roll_bits, rolls), default=0)
    limits.FORMULA_WORK.check(fixed**4 * ground.most_pairs**3 * bits**1.5 / 2e8, _SMALLER)
    series = _series(fixed_arena(ground), running)[fixed]
    return coefficient(series, letters[running], ground.floor if running == 0 else 0)


def generating_function(
    x: object = "x", y: object = "y", rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> Expr:
    """The sum of P(win | a, d) x^a y^d over a >= 1 and d >= 1. It converges for |x| < 1 and |y| < 1.

    Times the full roll's kernel 1 - sum of p x^i y^j, the series has no terms where both sides roll
    full dice. What is left are a few rows and columns, and each of those is a G(u).
    """
    symbols = inputs.letter(x), inputs.letter(y)
    if None in symbols or str(symbols[0]) == str(symbols[1]):
        raise RiskError("the generating function needs two different letters, such as x and y")
    ground = _ground(rules, keep, stop_at)
    ground = _starting_at(ground, ground.corner)
    limits.FORMULA_TERMS.check(_generating_terms(ground), "fewer dice would work, and so would 'formula a 3'")
    arena = fixed_arena(ground)
    ring, *variables = sympy.ring(symbols, sympy.QQ)
    odds = arena.odds(ground.corner)
    kernel = 1 - ring({(i, j): sympy.QQ(weight, odds.total) for i, j, weight in odds.outcomes})

    def lifted(polynomial: Polynomial, axis: int) -> Polynomial:
        return ring({(n, 0) if axis == 0 else (0, n): c for (n,), c in polynomial.items()})

    def below_corner(polynomial: Polynomial, *axes: int) -> Polynomial:
        return ring({n: c for n, c in polynomial.items() if all(n[i] < ground.corner[i] for i in axes)})

    strips, denominators = [], []
    for running, other in ((0, 1), (1, 0)):
        lines = _series(arena, running)[: ground.corner[other]]
        common = lines[-1].denominator
        terms = (lifted(s.numerator * (common // s.denominator), running) for s in lines)
        strips.append(below_corner(kernel * sum(t * variables[other] ** u for u, t in enumerate(terms)), other))
        denominators.append(lifted(common, running))
    chances = _chances(arena)
    both = below_corner(kernel * ring({s: c for s, c in chances.items() if c}), 0, 1)
    (rows, columns), (across, down) = strips, denominators
    no_defenders = kernel * down * (across // (1 - variables[0]))
    numerator = rows * down + columns * across - both * across * down - no_defenders
    (top, above), (bottom, below) = numerator.factor_list(), _factors([kernel, across, down])
    factors = [f.as_expr() ** k for f, k in above] + [f.as_expr() ** -k for f, k in below]
    return sympy.Mul(sympy.QQ.to_sympy(top / bottom), *factors)


def loss_ratio(rules: RulesLike = None) -> Expr:
    """The armies that the attacker loses for each that the defender does, in the long run.

    >>> loss_ratio()
    2387/2797
    """
    odds = numeric_odds(RollQuestion.read(None, None, _fixed_numeric(rules)).matchup)
    lost, won = (sum(outcome[side] * outcome[2] for outcome in odds.outcomes) for side in (0, 1))
    if not won:
        raise RiskError("with these dice the defender never loses an army, so the losses have no ratio")
    return sympy.Rational(lost, won)


def _fixed_numeric(given: RulesLike) -> Rules:
    rules = read_rules(given)
    if rules.defender_chooses:
        raise RiskError(
            "no formula here for a defender who chooses, since the choice changes with the armies; "
            "rules with a fixed way of rolling would work, and so would 'battle' with numbers"
        )
    if not is_numeric(rules):
        raise RiskError(
            "no formula here in both the armies and the dice; numbered dice would work, "
            "and so would numbers of armies, as in 'formula 5 3 --attack 3dn --defend 2dn'"
        )
    return rules


def _ground(rules: RulesLike, keep: int, stop_at: int) -> Ground:
    ground = Ground(BattleQuestion.read(1, 1, _fixed_numeric(rules), keep, stop_at))
    limits.FORMULA_ARMIES.check(ground.floor, "a smaller keep or stop_at would work")
    return ground


def _starting_at(ground: Ground, start: State) -> Ground:
    return Ground(replace(ground.question, attackers=start[0], defenders=start[1]))


def _generating_terms(ground: Ground) -> int:
    k = ground.most_pairs
    return (ground.corner[0] + k * ground.most_dice[1]) * (ground.corner[1] + k * ground.most_dice[0]) * k


def _factors(polynomials: list[Polynomial]) -> tuple[Any, list[tuple[Polynomial, int]]]:
    lists = [polynomial.factor_list() for polynomial in polynomials]
    return prod(number for number, _ in lists), [factor for _, factors in lists for factor in factors]


def _chances(arena: Arena) -> dict[State, Any]:
    rows = enumerate(exact_chances(arena))
    return {(a, d): sympy.QQ(int(top), int(bottom)) for a, row in rows for d, (top, bottom) in enumerate(row)}


def _series(arena: Arena, running: int) -> list[Series]:
    """G(0), G(1), ... up to the fixed side's start. The running side must start with full dice."""
    ground, chances = arena.ground, _chances(arena)
    full = ground.start[running]

    def state(count: int, fixed: int) -> State:
        return (count, fixed) if running == 0 else (fixed, count)

    found: list[Series] = []
    for u in progress(range(ground.start[1 - running] + 1), "formula"):
        if ground.is_over(state(full, u)):  # won for every count of attackers, or for no defenders only
            found.append(Series(RING.one, (Factor(sympy.QQ(1), 1),) if running == 0 else ()))
            continue
        odds = arena.odds(state(full, u))
        outcomes = [(o[running], o[1 - running], sympy.QQ(o[2], odds.total)) for o in odds.outcomes]
        common = found[-1].denominator
        numerator = RING.zero
        for count in range(full):
            predicted = sum(p * chances[state(count - i, u - j)] for i, j, p in outcomes if i <= count)
            numerator += (chances[state(count, u)] - predicted) * X**count
        numerator *= common
        for i, j, p in outcomes:
            if j:
                numerator += p * X**i * found[u - j].numerator * (common // found[u - j].denominator)
        rate = sum((p for _, j, p in outcomes if not j), sympy.QQ(0))
        found.append(Series(numerator, (*found[-1].factors, Factor(rate, odds.pairs))))
    return found
