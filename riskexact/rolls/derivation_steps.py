"""The chances of one roll, derived step by step. Each step is an equation that is really evaluated.

Condition on the attacker's compared dice x >= y. The chance of an outcome is then a sum over the
defender's compared dice u >= v. That inner sum is a polynomial in x and y, and so is the outer one.

The derivation for dice whose distribution function is a table and no polynomial, as with re-rolls or odd faces.

The inner sums then telescope to a closed form in the defender's distribution function, and the
outer sums are added up term by term.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add, mul
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Function, Sum
from sympy.polys.rings import PolyElement, PolyRing

from riskexact.core.results import Displayed
from riskexact.core.symbolic import FiniteSum, is_power, scaled, sum_of_powers
from riskexact.core.values import Value
from riskexact.game.dice import AnyDie, faces_of, symbolic_sides
from riskexact.game.questions import RollQuestion
from riskexact.game.rules import Hand, Losses
from riskexact.rolls.order_statistics import die_cdf, joint_pmf_formula, plain_pmf, unknown_cdf
from riskexact.rolls.outcomes import polynomial_sum

MOST_LIKE_DICE = 6  # a side, unless their number is a letter

# The attacker's and the defender's joint pmf, and their dice's distribution functions.
f, g, F, G = map(Function, "fgFG")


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
        taken = set(map(str, [*self.sides, *self.question.letters]))
        names = *"xyuv", "t" if "k" in taken else "k"
        return Variables(*(sympy.Symbol(f"{name}_1" if name in taken else name) for name in names))

    @cached_property
    def cdfs(self) -> list[Equality]:
        """Each side's distribution function, or just one if the sides' dice are alike."""
        k, face = self.variables.k, self.variables.x
        return [
            Equality(name(k), Sum(plain_pmf(die, face), (face, 1, k)), die_cdf(die, k))
            for name, die in self._dice.items()
        ]

    @cached_property
    def pmfs(self) -> tuple[list[Equality], list[Equality]]:
        """The joint pmf of each side's compared dice: with two pairs, for different values and then for equal ones."""
        x, y, u, v, _ = self.variables
        attack, defend = (
            list(self._pmf(name, cdf, hand, *values))
            for name, cdf, hand, values in zip((f, g), self._cdf_names, self._hands, ((x, y), (u, v)))
        )
        return attack, defend

    @cached_property
    def inner_sums(self) -> Mapping[Losses, Equality]:
        """The chance of each outcome given the attacker's dice, if those are no higher than the defender's can be."""
        throw = self.variables[: self.question.matchup.pairs]
        sums = [self._given(losses, *throw) for losses in self._outcomes]
        if self.has_telescoping_sums:
            values = [self._in_closed_form(value, self._cdf_names[1]) for value in self._telescoped()]
        else:
            values = [self._evaluated(self._with_pmfs(total)) for total in sums]
        return {
            losses: Equality(self._inner_name(losses)(*throw), total, value)
            for losses, total, value in zip(self._outcomes, sums, values)
        }

    @property
    def has_telescoping_sums(self) -> bool:
        """Whether the defender's pmf is no polynomial, so that the inner sums come from his distribution function."""
        return self.question.matchup.defend.count is not None

    @cached_property
    def outer_sums(self) -> Mapping[Losses, Expr]:
        """Each outcome as a sum over the attacker's dice of their pmf times the inner sum, both by name."""
        return {losses: self._over_throws(self._inner_name(losses)) for losses in self._outcomes}

    @cached_property
    def sums(self) -> Mapping[Losses, Expr]:
        """Each outcome as unevaluated sums over both sides' joint pmfs. `doit()` gives its chance."""
        return {losses: self._in_pmfs(losses) for losses in self._outcomes}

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
    def lowest(self) -> int:
        """The lowest face of any die."""
        return 1

    @property
    def cap(self) -> Expr:
        """The lowest face that beats every defending die."""
        return self.sides[1] + self._margin

    def equations(self) -> list[tuple[str, Value]]:
        return [("P({}, {})".format(*losses), chance) for losses, chance in self.chances.items()]

    def _repr_markdown_(self) -> str:
        """The whole working, which Jupyter shows in the place of the results alone."""
        from riskexact.presentation.notebook import in_jupyters_markdown
        from riskexact.presentation.rendering import render

        return in_jupyters_markdown(render(self, "markdown", bare=True))

    def __repr__(self) -> str:
        return "<Derivation of {} against {}>".format(*self._hands)

    def __reduce__(self) -> tuple[type, tuple[RollQuestion]]:
        return type(self), (self.question,)

    def _telescoped(self) -> list[Expr]:
        """The inner sums in terms of the defender's distribution function."""
        cdf, hand, pairs = self._cdf_names[1], self._hands[1], self.question.matchup.pairs
        throw, dice = self.variables[:pairs], len(hand.dice) if hand.count is None else hand.count
        first, second = cdf(throw[0] - self._margin), cdf(throw[-1] - self._margin)  # a die's chance to be beaten
        wins_first = first**dice
        if pairs == 1:
            return [wins_first, 1 - wins_first]
        # The second pair is won if at most one die is unbeaten by y, and both if x then beats that one.
        wins_second, wins_both = (second**dice + dice * (top - second) * second ** (dice - 1) for top in (1, first))
        values = [wins_both, wins_first + wins_second - 2 * wins_both, 1 - wins_first - wins_second + wins_both]
        return list(map(sympy.expand_mul, values))

    def _pmf(self, name: Any, cdf: Any, hand: Hand, first: Expr, second: Expr) -> Iterator[Equality]:
        """The formulas of order_statistics.py, with the chance that one die shows the first value as a factor."""

        def formula(*throw: Expr) -> Expr:
            found: Any = joint_pmf_formula(hand.thrown, throw).replace(unknown_cdf(hand.dice[0], first).func, cdf)
            return sympy.Add(sympy.expand(found) if hand.count is None else found)

        def with_one_die(chance: Expr) -> Expr:
            one_die = cdf(first) - cdf(first - 1)
            if hand.count is None:
                ways, others = sympy.cancel(chance / one_die).as_content_primitive()
            else:
                ways, others = hand.count, sum(term / hand.count / one_die for term in sympy.Add.make_args(chance))
            return sympy.Mul(ways, one_die, others)

        highest = formula(first)
        if self.question.matchup.pairs == 1:
            forms = {name(first): highest}
        else:
            tied = formula(first, first)
            forms = {
                name(first, second): with_one_die(formula(first, second)),
                name(first, first): highest - with_one_die(highest - tied) if hand.count is None else tied,
            }
        yield from (Equality(left, form, self._in_closed_form(form, cdf)) for left, form in forms.items())

    def _in_closed_form(self, form: Any, cdf: Any) -> Expr:
        (known,) = (each.value for each in self.cdfs if each.name.func == cdf)
        return self._evaluated(form.replace(cdf, lambda face: known.xreplace({self.variables.k: face})))

    def _given(self, losses: Losses, x: Expr, y: Expr | None = None) -> Expr:
        """The sum of the defender's pmf over the throws that give these losses against the attacker's x and y."""
        _, _, u, v, _ = self.variables
        top = self.sides[1]
        # The highest dice that x and y beat.
        s, r = x - self._margin, (x if y is None else y) - self._margin
        if y is None:
            return Sum(g(u), (u, self.lowest, s) if losses.defender else (u, s + 1, top))

        def both_up_to(least: Expr | int, most: Expr, highest: Expr) -> Expr:
            """The second die is from `least` to `most`, and the first at most `highest`."""
            return Sum(g(v, v) + Sum(g(u, v), (u, v + 1, highest)), (v, least, most))

        def first_above_s(least: Expr | int, most: Expr) -> Expr:
            return Sum(g(u, v), (u, s + 1, top), (v, least, most))

        if losses.defender == 2:
            return both_up_to(self.lowest, r, s)
        if losses.defender == 1:
            return both_up_to(r + 1, s, s) + first_above_s(self.lowest, r)
        return first_above_s(r + 1, s) + both_up_to(s + 1, top, top)

    def _over_throws(self, h: Callable[..., Expr]) -> Expr:
        """The mean of h over the attacker's throws. Faces above the defender's highest all do as well as `cap`."""
        x, y, *_ = self.variables
        most, top = self.sides
        cap, is_one_pair = self.cap, self.question.matchup.pairs == 1

        def up_to(highest: Expr) -> Expr:
            if is_one_pair:
                return Sum(f(x) * h(x), (x, self.lowest, highest))
            return Sum(f(x, x) * h(x, x) + Sum(f(x, y) * h(x, y), (y, self.lowest, x - 1)), (x, self.lowest, highest))

        if is_one_pair:
            above = Sum(f(x) * h(cap), (x, top + 1, most))
        else:
            above = Sum(f(x, y) * h(cap, y), (y, 1, top), (x, top + 1, most))
            above += Sum(h(cap, cap) * (f(x, x) + Sum(f(x, y), (y, top + 1, x - 1))), (x, top + 1, most))
        return sympy.Piecewise((up_to(most), sympy.true if most == top else most <= top), (up_to(top) + above, True))

    def _in_pmfs(self, losses: Losses) -> Expr:
        """The outer sum with the inner sums, and both sides' pmfs, written out."""
        return self._with_pmfs(self._over_throws(lambda *throw: self._given(losses, *throw)))

    def _with_pmfs(self, expression: Any) -> Any:
        for name, pmf in zip((f, g), self.pmfs):

            def at(*throw: Expr, pmf: list[Equality] = pmf) -> Expr:
                left, _, value = pmf[-1] if len(set(throw)) == 1 else pmf[0]
                return value.xreplace(dict(zip(left.args, throw)))

            expression = expression.replace(name, at)
        return expression

    def _evaluated(self, expression: Any) -> Expr:
        """Sums of polynomials in closed form, by Faulhaber's formula. Others are added up, if they can be."""
        if _has_powers(expression) and not expression.has(Sum):
            return sympy.Add(expression.replace(lambda part: part.is_Add and not _has_powers(part), sympy.factor))
        if _has_powers(expression):
            finite = sympy.Add(
                expression.replace(Sum, lambda term, *limits: FiniteSum(term, *limits) if term != 0 else term)
            )
            return finite if (added := finite.doit()).has(Sum) else sum_of_powers(added)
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

    def _inner_name(self, losses: Losses) -> Any:
        """The inner sum's name, which has the attacker's losses as its index."""
        return Function(f"h_{losses.attacker}")

    @property
    def _hands(self) -> tuple[Hand, Hand]:
        return self.question.matchup.attack, self.question.matchup.defend

    @property
    def _dice(self) -> dict[Any, AnyDie]:
        """The die behind each distribution function."""
        return {name: hand.dice[0] for name, hand in zip(self._cdf_names, self._hands)}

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


def _has_powers(formula: Any) -> bool:
    return any(map(is_power, formula.atoms(sympy.Pow)))


def _factored(formula: Expr) -> Expr:
    """The formula in factors, with a minus sign taken into the factor that has the most negative terms."""
    number, factors = sympy.factor(formula).as_coeff_mul()
    if number < 0 and (sums := [factor for factor in factors if factor.is_Add]):
        turned = max(sums, key=lambda total: sum(-sympy.sign(term.as_coeff_Mul()[0]) for term in total.args))
        number, factors = -number, tuple(-factor if factor is turned else factor for factor in factors)
    return scaled(number, sympy.Mul(*factors))


class TabulatedDerivation(Derivation):
    """Both sides' sums run over all the faces of either."""

    @cached_property
    def sides(self) -> tuple[Expr, Expr]:
        highest = sympy.Integer(max(faces_of(self.question.matchup.dice)))
        return highest, highest

    @property
    def lowest(self) -> int:
        return min(faces_of(self.question.matchup.dice))

    @cached_property
    def cdfs(self) -> list[Equality]:
        """Each distribution function at each face of its die."""
        values = (
            (name(face), die_cdf(die, face)) for name, die in self._dice.items() for face in sorted(faces_of([die]))
        )
        return [Equality(left, value, value) for left, value in values]

    @property
    def has_telescoping_sums(self) -> bool:
        return True

    @cached_property
    def sums(self) -> Mapping[Losses, Expr]:
        def in_steps(die: AnyDie, x: Expr) -> Expr:
            jumps = ((face, die_cdf(die, face) - die_cdf(die, face - 1)) for face in faces_of([die]))
            return sympy.Add(*(jump * sympy.Heaviside(x - face, 1) for face, jump in jumps))

        return {losses: self._term_by_term(self._in_pmfs(losses), in_steps) for losses in self._outcomes}

    def _evaluated(self, expression: Expr) -> Expr:
        terms = expression.replace(sympy.Sum, FiniteSum).doit()
        return sum_of_powers(self._term_by_term(terms, lambda die, face: die_cdf(die, int(face))))

    def _term_by_term(self, expression: Any, cdf: Any) -> Expr:
        """The expression with each die's `cdf` put in, and with sums that `doit` adds up."""
        for name, die in self._dice.items():
            expression = expression.replace(name, lambda face, die=die: cdf(die, face))
        return expression.replace(sympy.Sum, FiniteSum)

    def _in_closed_form(self, form: Any, cdf: Any) -> Expr:
        return form

    @property
    def _cdf_names(self) -> tuple[Any, Any]:
        return (F, F) if len(set(self.question.matchup.dice)) == 1 else (F, G)
