"""The coefficients of a rational power series, in closed form.

The denominator is a product of factors 1 - q x^k. Factors whose roots have the same size are
gathered into one power (1 - r x^K)^m, which leaves the powers coprime, so partial fractions need
only rational numbers. The coefficient of x^(K t) in 1/(1 - r x^K)^m is C(t + m - 1, m - 1) r^t,
so each power adds a polynomial times r^t, for each remainder of the exponent divided by K.

The generating functions of the win chance and of the means, from the equations of the battle's chain.

Fix one side's armies at u, and let G(u) be the generating function in the armies of the other,
"running" side. Once that side rolls full dice the roll no longer changes, so the chain's equation
is a linear recurrence:

    (1 - q x^k) G(u)  =  sum of p x^i G(u - j)  +  a polynomial from the first few counts,

where q is the chance that the running side loses all k pairs, and the sum is over the outcomes
in which it loses i and the fixed side j > 0. So each G(u) is rational. The mean losses and
rolls follow the same equation, with one roll's mean times x^full / (1 - x) added on the right.
"""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from math import factorial, lcm
from typing import Any, NamedTuple

import sympy
from sympy import QQ, Expr
from sympy.polys.rings import PolyElement

from riskexact.battles.process import BattleProcess, RollLottery, rolls_cost
from riskexact.battles.quantities import QUANTITIES, Quantity, exact_values
from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.symbolic import factor_list, factored_quotient, scaled
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import State

RING, X = sympy.ring("x", sympy.QQ)


class Factor(NamedTuple):
    """1 - rate x^period"""

    rate: Any
    period: int

    @property
    def polynomial(self) -> PolyElement:
        return 1 - self.rate * X**self.period


class Series(NamedTuple):
    """A rational power series: a polynomial over a product of factors."""

    numerator: PolyElement
    factors: tuple[Factor, ...]

    @property
    def denominator(self) -> PolyElement:
        return _product(Counter(self.factors))


def coefficient(series: Series, n: Expr, zero_up_to: int = 0) -> Expr:
    """The coefficient of x^n, for every whole n from 1 on. Those up to `zero_up_to` are known to be 0."""
    powers = _gathered(series.factors)
    period = lcm(*(factor.period for factor in powers))
    denominator = _product(powers)
    whole, proper = divmod(series.numerator * (denominator // series.denominator), denominator)
    parts = {factor: _partial_numerator(proper, factor, powers) for factor in powers}
    start = max(zero_up_to, whole.degree() if whole else 0) + 1  # the polynomial part bends the first few

    def general(first: int) -> Expr:
        return sympy.Add(*(_term(parts[factor], factor, power, n, first) for factor, power in powers.items()))

    remainders = {first % period: general(first) for first in range(start, start + period)}
    pieces: list[tuple[Any, Any]] = [(0, n <= zero_up_to)] if zero_up_to else []
    pieces += [
        (general(i).subs(n, i) + sympy.QQ.to_sympy(whole.coeff(X**i)), sympy.Eq(n, i))
        for i in range(zero_up_to + 1, start)
    ]
    *others, last = sorted(remainders)
    pieces += [(remainders[r], sympy.Eq(sympy.Mod(n, period), r)) for r in others]
    return sympy.Piecewise(*pieces, (remainders[last], True))


def _gathered(factors: tuple[Factor, ...]) -> Counter[Factor]:
    """The exponent of each factor, once those whose roots have the same size are raised to a common one."""
    powers: Counter[Factor] = Counter()
    for factor in (factor for factor in factors if factor.rate):
        power = 1
        for known in list(powers):
            if known.rate**factor.period == factor.rate**known.period:
                period = lcm(known.period, factor.period)
                factor = Factor(factor.rate ** (period // factor.period), period)
                power += powers.pop(known)
        powers[factor] = power
    return powers


def _product(powers: Counter[Factor]) -> PolyElement:
    result = RING.one
    for factor, power in powers.items():
        result *= factor.polynomial**power
    return result


def _partial_numerator(numerator: PolyElement, factor: Factor, powers: Counter[Factor]) -> PolyElement:
    """The numerator over this factor's power: the whole numerator divided by the others, modulo that power."""
    modulus = factor.polynomial ** powers[factor]
    part = numerator % modulus
    for other, power in powers.items():
        if other != factor:
            inverse, _ = other.polynomial.half_gcdex(modulus)
            for _ in range(power):
                part = part * inverse % modulus
    return part


def _term(part: PolyElement, factor: Factor, power: int, n: Expr, first: int) -> Expr:
    """What part / factor^power adds to the coefficients n = first, first + period, and so on."""
    rate, period = factor
    polynomial = RING.zero  # in n
    for (exponent,), weight in part.terms():
        if (first - exponent) % period == 0:
            t = (X - exponent) / period
            binomial = RING.one / factorial(power - 1)
            for i in range(1, power):
                binomial *= t + i
            polynomial += binomial * weight * rate ** ((first - exponent) // period)
    number, factors = factor_list(polynomial)
    growth = sympy.QQ.to_sympy(rate) ** ((n - first) / period)
    return scaled(number, sympy.Mul(*(f.as_expr(n) ** k for f, k in factors), growth))


class Player(IntEnum):
    """A side, and its place in a state or in a pair of losses."""

    ATTACKER = 0
    DEFENDER = 1

    @property
    def opponent(self) -> "Player":
        return Player(1 - self)


def one_sided_series(battle: BattleProcess, running: Player, quantity: Quantity = QUANTITIES["win"]) -> list[Series]:
    """G(0), G(1), ... up to the fixed side's start. The running side must start with just its full dice."""
    start, value = battle.question.start, _values(battle, quantity)
    full = start[running]

    def state(count: int, fixed: int) -> State:
        return State(count, fixed) if running is Player.ATTACKER else State(fixed, count)

    found: list[Series] = []
    for u in progress(range(start[running.opponent] + 1), "formula"):
        if not isinstance(roll := battle.roll(state(full, u)), RollLottery):
            if running is Player.ATTACKER:  # against no defenders, every count wins
                found.append(Series(RING(quantity.for_a_win), (Factor(QQ(1), 1),)))
            else:  # so few attackers can fight only the first few counts
                few = sum((value[state(count, u)] * X**count for count in range(full)), RING.zero)
                # The rewards of later series need the factor 1 - x.
                found.append(Series(few * (1 - X), (Factor(QQ(1), 1),)) if quantity.per_roll else Series(few, ()))
            continue
        outcomes = [
            (lost[running], lost[running.opponent], QQ(n, roll.total)) for lost, n in zip(roll.losses, roll.ways)
        ]
        common = found[-1].denominator
        numerator = RING.zero
        for count in range(full):  # where the recurrence does not hold yet, add what it gets wrong
            predicted = sum(p * value[state(count - i, u - j)] for i, j, p in outcomes if i <= count)
            numerator += (value[state(count, u)] - predicted) * X**count
        numerator *= common
        if reward := quantity.reward(roll):
            numerator += QQ(int(reward.numerator), int(reward.denominator)) * X**full * (common // (1 - X))
        for i, j, p in outcomes:
            if j:
                numerator += p * X**i * found[u - j].numerator * (common // found[u - j].denominator)
        q = sum((p for _, j, p in outcomes if not j), QQ(0))
        found.append(Series(numerator, (*found[-1].factors, Factor(q, period=sum(roll.losses[0])))))
    return found


def two_sided_series(battle: BattleProcess, symbols: Sequence[Expr]) -> Expr:
    """The sum of P(win | a, d) x^a y^d over a, d >= 1. Both sides must start with just their full dice.

    Times the full roll's kernel 1 - sum of p x^i y^j, the series has no terms where both sides roll
    full dice. What is left are a few rows and columns, and each of those is a G(u).
    """
    corner = battle.question.start
    ring, *variables = sympy.ring(symbols, QQ)
    roll = battle.lottery(corner)
    kernel = 1 - ring({tuple(losses): QQ(ways, roll.total) for losses, ways in zip(roll.losses, roll.ways)})

    def in_variable_of(player: Player, polynomial: PolyElement) -> PolyElement:
        return sum((c * variables[player] ** n for (n,), c in polynomial.items()), ring.zero)

    def short_of_dice(polynomial: PolyElement, *players: Player) -> PolyElement:
        return ring({n: c for n, c in polynomial.items() if all(n[player] < corner[player] for player in players)})

    strips, denominators, factors = [], [], [kernel]
    for running in Player:
        lines = one_sided_series(battle, running)[: corner[running.opponent]]
        common = lines[-1].denominator
        terms = (in_variable_of(running, line.numerator * (common // line.denominator)) for line in lines)
        strip = kernel * sum(term * variables[running.opponent] ** u for u, term in enumerate(terms))
        strips.append(short_of_dice(strip, running.opponent))
        denominators.append(in_variable_of(running, common))
        factors += [in_variable_of(running, factor.polynomial) for factor in lines[-1].factors]
    overlap = short_of_dice(kernel * ring({tuple(s): p for s, p in _values(battle).items() if p}), *Player)
    (rows, columns), (across, down) = strips, denominators
    no_defenders = kernel * down * (across // (1 - variables[Player.ATTACKER]))
    numerator = rows * down + columns * across - overlap * across * down - no_defenders
    return factored_quotient(numerator, *factors)


def one_sided_cost(question: BattleQuestion, fixed: int) -> Cost:
    """The cost of the formula against so many fixed armies. The other side of the question has just its full dice."""
    bits = max((each.bits for each in question.matchups.values()), default=0)
    cases = lcm(*(each.pairs for each in question.matchups.values()))  # the formula's period
    cost = budget.steps(fixed**4 * question.rules.most_pairs**3, overhead=bits**1.5 / 200)
    cost += budget.steps(cases * (cases + 100 * fixed), overhead=50)
    return cost + budget.steps((question.tactics.floor * fixed) ** 2, overhead=bits / 100) + rolls_cost(question)


def two_sided_cost(question: BattleQuestion) -> Cost:
    """The cost of the generating function. Both sides of the question have just their full dice."""
    corner, most, pairs = question.full_dice_corner, question.rules.most_dice, question.rules.most_pairs
    terms = (corner.attackers + pairs * most.defend) * (corner.defenders + pairs * most.attack) * pairs
    return budget.steps(terms**1.5) + budget.steps(question.tactics.floor**2, overhead=10) + rolls_cost(question)


def _values(battle: BattleProcess, quantity: Quantity = QUANTITIES["win"]) -> dict[State, Any]:
    return {state: QQ(int(p.numerator), int(p.denominator)) for state, p in exact_values(battle, quantity).items()}
