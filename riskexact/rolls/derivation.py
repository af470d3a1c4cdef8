"""The chances of one roll, derived step by step as a paper would: each step is an equation that is really evaluated.

Condition on the attacker's compared dice x >= y. The chance of an outcome is then a sum over the
defender's compared dice u >= v. That inner sum is a polynomial in x and y, and so is the outer one.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add, mul
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Function, Sum
from sympy.polys.rings import PolyElement, PolyRing

from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError
from riskexact.core.factoring import scaled
from riskexact.core.values import Value
from riskexact.game.armies import Losses
from riskexact.game.dice import Die, SymbolicDie, symbolic_sides
from riskexact.game.editions import RulesLike
from riskexact.game.notation import PoolLike
from riskexact.game.questions import RollQuestion
from riskexact.game.rules import Hand
from riskexact.rolls.symbolic_sides import polynomial_sum

_MOST_DICE = 6
# The attacker's and the defender's joint pmf, and their dice's distribution functions.
f, g, F, G = map(Function, "fgFG")


def derivation(attack: PoolLike | None = None, defend: PoolLike | None = None, rules: RulesLike = None) -> "Derivation":
    """The working behind one roll, from each die's distribution to the result, to `render` for a paper.

    Parameters
    ----------
    attack, defend, rules
        As `roll` takes them. The roll must have one or two pairs and no bonus, and each side up to
        six like dice with the faces 1 to n. The sides' dice may differ, and n may be a letter.

    Returns
    -------
    Derivation
        Its `sums` give each outcome as unevaluated sympy Sums over the joint pmfs, and its `chances` their values.

    Raises
    ------
    RiskError
        If the roll is of another kind, or cannot be read.

    Examples
    --------
    >>> steps = derivation("1dn", "1dn")
    >>> steps.sums[0, 1]
    Sum(Sum(1/n, (u, 1, x - 1))/n, (x, 1, n))
    >>> steps.chances[0, 1]
    (n - 1)/(2*n)
    """
    question = RollQuestion.read(attack, defend, rules)
    each = question.matchup
    if each.pairs > 2 or not all(map(_is_covered, (each.attack, each.defend))):
        raise RiskError(
            f"a derivation covers one or two pairs, with up to {_MOST_DICE} like dice a side, with the faces "
            "1 to n and no bonus; for other numbered dice, --by-throw shows the working"
        )
    return Derivation(question)


class Variables(NamedTuple):
    """The attacker's highest and second highest die, the defender's, and a face of any die."""

    x: Expr
    y: Expr
    u: Expr
    v: Expr
    k: Expr


class Equality(NamedTuple):
    """An expression in named functions, and its value in closed form."""

    name: Expr
    definition: Expr
    value: Expr


@dataclass(frozen=True, repr=False)
class Derivation(Displayed):
    """The steps from the dice to the chances of one roll, as `derivation` returns them."""

    question: RollQuestion

    @cached_property
    def sides(self) -> tuple[Expr, Expr]:
        """The number of sides of the attacker's dice and of the defender's."""
        attack, defend = (sympy.Add(hand.dice[0].sides) for hand in self._hands)  # type: ignore[union-attr]
        return attack, defend

    @cached_property
    def variables(self) -> Variables:
        taken = set(map(str, self.sides))
        return Variables(*(sympy.Symbol(f"{name}_1" if name in taken else name) for name in Variables._fields))

    @cached_property
    def cdfs(self) -> list[Equality]:
        """Each side's distribution function, or just one if the sides' dice are alike."""
        k, face = self.variables.k, self.variables.x
        sums = {name: Sum(1 / sides, (face, 1, k)) for name, sides in zip(self._cdf_names, self.sides)}
        return [Equality(name(k), total, self._evaluated(total)) for name, total in sums.items()]

    @cached_property
    def pmfs(self) -> tuple[list[Equality], list[Equality]]:
        """The joint pmf of each side's compared dice: with two pairs, for different values and then for equal ones."""
        x, y, u, v, _ = self.variables
        attack, defend = (
            list(self._pmf(name, cdf, len(hand.dice), *values))
            for name, cdf, hand, values in zip((f, g), self._cdf_names, self._hands, ((x, y), (u, v)))
        )
        return attack, defend

    @cached_property
    def inner_sums(self) -> Mapping[Losses, Equality]:
        """The chance of each outcome given the attacker's dice, if those are no higher than the defender's can be."""
        throw = self.variables[: self.question.matchup.pairs]
        sums = {losses: self._given(losses, *throw) for losses in self._outcomes}
        return {
            losses: Equality(_h(losses)(*throw), total, self._evaluated(self._with_pmfs(total)))
            for losses, total in sums.items()
        }

    @cached_property
    def outer_sums(self) -> Mapping[Losses, Expr]:
        """Each outcome as a sum over the attacker's dice of their pmf times the inner sum, both by name."""
        return {losses: self._over_throws(_h(losses)) for losses in self._outcomes}

    @cached_property
    def sums(self) -> Mapping[Losses, Expr]:
        """Each outcome as unevaluated sums over both sides' joint pmfs. `doit()` gives its chance."""
        return {
            losses: self._with_pmfs(self._over_throws(lambda *throw, losses=losses: self._given(losses, *throw)))
            for losses in self._outcomes
        }

    @cached_property
    def chances(self) -> Mapping[Losses, Expr]:
        """The value of each outer sum, with the inner sums in closed form."""

        def chance(losses: Losses) -> Expr:
            name, _, value = self.inner_sums[losses]
            total: Any = self.outer_sums[losses].replace(
                name.func, lambda *throw: value.xreplace(dict(zip(name.args, throw)))
            )
            if (total := self._with_pmfs(total)).is_Piecewise:
                return sympy.Piecewise(*((self._evaluated(piece), when) for piece, when in total.args))
            return self._evaluated(total)

        return {losses: chance(losses) for losses in self._outcomes}

    @property
    def cap(self) -> Expr:
        """The lowest face that beats every defending die."""
        return self.sides[1] + self._margin

    def equations(self) -> list[tuple[str, Value]]:
        return [("P({}, {})".format(*losses), chance) for losses, chance in self.chances.items()]

    def __repr__(self) -> str:
        return "<Derivation of {} against {}>".format(*self._hands)

    def __reduce__(self) -> tuple[type, tuple[RollQuestion]]:
        return Derivation, (self.question,)

    def _pmf(self, name: Any, cdf: Any, dice: int, first: Expr, second: Expr) -> Iterator[Equality]:
        def highest(count: int, face: Expr) -> Expr:
            return cdf(face) ** count - cdf(face - 1) ** count

        if self.question.matchup.pairs == 1:
            forms = {name(first): highest(dice, first)}
        else:
            # One die shows the first value, and the highest of the rest the second. For equal values, take
            # from all throws with that highest value those in which only one die shows it.
            one = dice, highest(1, first)
            forms = {
                name(first, second): sympy.Mul(*one, highest(dice - 1, second)),
                name(first, first): highest(dice, first) - sympy.Mul(*one, cdf(first - 1) ** (dice - 1)),
            }
        (known,) = (each.value for each in self.cdfs if each.name.func == cdf)
        for left, form in forms.items():
            value: Any = form.replace(cdf, lambda face: known.xreplace({self.variables.k: face}))
            yield Equality(left, form, self._evaluated(value))

    def _given(self, losses: Losses, x: Expr, y: Expr | None = None) -> Expr:
        """The sum of the defender's pmf over the throws that give these losses against the attacker's x and y."""
        _, _, u, v, _ = self.variables
        top = self.sides[1]
        # The highest dice that x and y beat.
        s, r = x - self._margin, (x if y is None else y) - self._margin
        if y is None:
            return Sum(g(u), (u, 1, s) if losses.defender else (u, s + 1, top))

        def both_up_to(least: Expr | int, most: Expr, highest: Expr) -> Expr:
            """The second die is from `least` to `most`, and the first at most `highest`."""
            return Sum(g(v, v) + Sum(g(u, v), (u, v + 1, highest)), (v, least, most))

        def first_above_s(least: Expr | int, most: Expr) -> Expr:
            return Sum(g(u, v), (u, s + 1, top), (v, least, most))

        if losses.defender == 2:
            return both_up_to(1, r, s)
        if losses.defender == 1:
            return both_up_to(r + 1, s, s) + first_above_s(1, r)
        return first_above_s(r + 1, s) + both_up_to(s + 1, top, top)

    def _over_throws(self, h: Callable[..., Expr]) -> Expr:
        """The mean of h over the attacker's throws. Faces above the defender's highest all do as well as `cap`."""
        x, y, *_ = self.variables
        most, top = self.sides
        cap, is_one_pair = self.cap, self.question.matchup.pairs == 1

        def up_to(highest: Expr) -> Expr:
            if is_one_pair:
                return Sum(f(x) * h(x), (x, 1, highest))
            return Sum(f(x, x) * h(x, x) + Sum(f(x, y) * h(x, y), (y, 1, x - 1)), (x, 1, highest))

        if is_one_pair:
            above = Sum(f(x) * h(cap), (x, top + 1, most))
        else:
            above = Sum(f(x, y) * h(cap, y), (y, 1, top), (x, top + 1, most))
            above += Sum(h(cap, cap) * (f(x, x) + Sum(f(x, y), (y, top + 1, x - 1))), (x, top + 1, most))
        return sympy.Piecewise((up_to(most), sympy.true if most == top else most <= top), (up_to(top) + above, True))

    def _with_pmfs(self, expression: Any) -> Any:
        for name, pmf in zip((f, g), self.pmfs):

            def at(*throw: Expr, pmf: list[Equality] = pmf) -> Expr:
                left, _, value = pmf[-1] if len(set(throw)) == 1 else pmf[0]
                return value.xreplace(dict(zip(left.args, throw)))

            expression = expression.replace(name, at)
        return expression

    def _evaluated(self, expression: Expr) -> Expr:
        """Sums of polynomials in closed form, by Faulhaber's formula."""
        symbols = symbolic_sides(self.question.matchup.dice)
        ring = PolyRing(list(self.variables), sympy.QQ.frac_field(*symbols) if symbols else sympy.QQ)

        def polynomial(part: Any) -> PolyElement:
            if isinstance(part, Sum):
                total = polynomial(part.function)
                for variable, first, last in part.limits:
                    total = polynomial_sum(total, ring(variable), ring(first), ring(last))
                return total
            if not part.has(Sum):
                return ring(part)
            return reduce(add if part.is_Add else mul, map(polynomial, part.args))

        return _factored(polynomial(expression).as_expr())

    @property
    def _hands(self) -> tuple[Hand, Hand]:
        return self.question.matchup.attack, self.question.matchup.defend

    @property
    def _cdf_names(self) -> tuple[Any, Any]:
        return (F, F) if self.sides[0] == self.sides[1] else (F, G)

    @property
    def _margin(self) -> int:
        """By how much an attacking die must be ahead to win."""
        return 0 if self.question.matchup.attacker_wins_ties else 1

    @property
    def _outcomes(self) -> list[Losses]:
        pairs = self.question.matchup.pairs
        return [Losses(lost, pairs - lost) for lost in range(pairs + 1)]


def _factored(formula: Expr) -> Expr:
    """The formula in factors, with a minus sign taken into the factor that has the most negative terms."""
    number, factors = sympy.factor(formula).as_coeff_mul()
    if number < 0 and (sums := [factor for factor in factors if factor.is_Add]):
        turned = max(sums, key=lambda total: sum(-sympy.sign(term.as_coeff_Mul()[0]) for term in total.args))
        number, factors = -number, tuple(-factor if factor is turned else factor for factor in factors)
    return scaled(number, sympy.Mul(*factors))


def _h(losses: Losses) -> Any:
    """The inner sum's name, which has the attacker's losses as its index."""
    return Function(f"h_{losses.attacker}")


def _is_covered(hand: Hand) -> bool:
    die = hand.dice[0]
    is_plain = isinstance(die, SymbolicDie) or (isinstance(die, Die) and die.is_plain and not die.reroll)
    return is_plain and len(set(hand.dice)) == 1 and len(hand.dice) <= _MOST_DICE and not hand.bonus
