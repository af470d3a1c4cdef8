"""The win chance in both armies at once, as finite sums and with no recursion.

While both sides roll all their dice, every roll is the same. So the attacker's losses after m rolls
are a sum of multinomial terms. Sum over the last roll before one side is short of dice: from there
on one side's armies are fixed, and the formula in the other's takes over.

Closed forms for battles, as users ask for them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Unpack

import sympy
from sympy import Expr, Function, binomial, floor

from riskexact.battles.battle import battle
from riskexact.battles.process import BattleProcess, method_for
from riskexact.battles.quantities import QUANTITIES, Quantity, read_quantity
from riskexact.core import inputs
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_short
from riskexact.core.results import Displayed
from riskexact.core.symbolic import FiniteSum
from riskexact.core.values import Value, exact
from riskexact.formulas.long_run import EndlessCost, at_full_dice, loss_ratio, require_numbered_dice
from riskexact.formulas.recurrences import (
    Player,
    coefficient,
    one_sided_cost,
    one_sided_series,
    two_sided_cost,
    two_sided_series,
)
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Losses, Rules
from riskexact.game.tactics import FORMULA, Tactics, TacticsOptions
from riskexact.rolls.methods import require_rolls, roll_outcomes

W, c = Function("W"), Function("c")
OneSided = Callable[[Any, Any], Expr]  # the win chance for a number of armies on one side and a symbol on the other


@dataclass(frozen=True)
class BothArmies:
    """The parts of the formula. `corner` is the battle in which each side has just enough armies for all its dice."""

    corner: BattleQuestion
    roll: dict[Losses, Expr]
    a: Expr
    d: Expr
    one_sided: OneSided

    @cached_property
    def indices(self) -> tuple[Expr, Expr, Expr]:
        """The number of rolls m, the attacker's losses i, and the rolls s that cost the attacker two."""
        taken = {str(self.a), str(self.d)}
        m, i, s = (sympy.Symbol(f"{name}_1" if name in taken else name) for name in "mis")
        return m, i, s

    @cached_property
    def chances(self) -> dict[Expr, Expr]:
        """p_t, the chance that the attacker loses t armies in a roll of all the dice, by its symbol."""
        splits = (Losses(lost, self._pairs - lost) for lost in range(self._pairs + 1))
        return {sympy.Symbol(f"p_{lost.attacker}"): self.roll.get(lost, sympy.S.Zero) for lost in splits}

    @cached_property
    def losing(self) -> Expr:
        """c(m, i), the chance that the attacker loses i armies in m such rolls."""
        (m, i, s), p = self.indices, list(self.chances)

        def power(t: int, times: Expr) -> Expr:
            # Where a binomial coefficient is 0 the exponent may be negative, and 0 has no such power.
            return p[t] ** times if self.chances[p[t]] else sympy.KroneckerDelta(times, 0)

        if self._pairs == 1:
            return binomial(m, i) * power(0, m - i) * power(1, i)
        term = binomial(m, s) * binomial(m - s, i - 2 * s) * power(0, m - i + s) * power(1, i - 2 * s) * power(2, s)
        return FiniteSum(term, (s, 0, floor(i / 2)))

    @cached_property
    def exits(self) -> list[Expr]:
        """The terms of W(a, d) inside the full-dice region, one for each way to leave it, in c and W by name."""
        return list(self._exits())

    @cached_property
    def edges(self) -> dict[Expr, Expr]:
        """W where a side is short of dice: in d for each such number of attackers, and in a for the defenders."""
        attackers, defenders = self.corner.start
        fixed = [(n, self.d) for n in range(self.corner.tactics.floor + 1, attackers)]
        return {W(*armies): self.one_sided(*armies) for armies in [*fixed, *((self.a, n) for n in range(1, defenders))]}

    @cached_property
    def expression(self) -> Expr:
        """The whole formula, for all a >= 1 and d >= 1."""
        m, i, _ = self.indices
        losing = self.losing.xreplace(self.chances)

        def on_an_edge(attackers: Expr, defenders: Expr) -> Expr:
            if attackers.is_Integer:
                return self.edges[W(attackers, self.d)].xreplace({self.d: defenders})
            return self.edges[W(self.a, defenders)].xreplace({self.a: attackers})

        inside = sympy.Add(*self.exits).xreplace(self.chances).replace(W, on_an_edge)
        inside = inside.replace(c, lambda rolls, lost: losing.xreplace({m: rolls, i: lost}))
        cases: list[tuple[Any, Any]] = [(0, self.a <= self.corner.tactics.floor)] * bool(self.corner.tactics.floor)
        for name, formula in self.edges.items():
            attackers, defenders = name.args
            letter, number = (self.a, attackers) if attackers.is_Integer else (self.d, defenders)
            cases.append((formula.xreplace({letter: number}), sympy.Eq(letter, number)))
        return sympy.Piecewise(*cases, (inside, True))

    def _exits(self) -> Iterator[Expr]:
        (least_a, least_d), k, m, p = self.corner.start, self._pairs, self.indices[0], list(self.chances)
        armies = self.a + self.d

        def over_rolls(term: Expr, fewest_armies: int) -> Expr:
            spare = armies - fewest_armies
            if k == 2 and self.a == self.d:  # sympy does not know that the letter is whole
                return FiniteSum(term, (m, 0, self.a + -fewest_armies // 2))
            return FiniteSum(term, (m, 0, spare if k == 1 else floor(spare / k)))

        # The attacker falls short: from `last` attackers, by a roll that costs t of them.
        for last in range(least_a, least_a + k):
            for t in range(last - least_a + 1, k + 1):
                if last - t > self.corner.tactics.floor and self.chances[p[t]]:
                    after = W(last - t, armies - k * m - last - k + t)
                    yield p[t] * over_rolls(c(m, self.a - last) * after, last + least_d)
        # The defender falls short, and the attacker does not.
        for last in range(least_d, least_d + k):
            for t in range(k - (last - least_d)):
                if self.chances[p[t]]:
                    after = W(armies - k * m - last - t, last - k + t) if last - k + t else 1
                    yield p[t] * over_rolls(c(m, k * m - self.d + last) * after, last + least_a + t)

    @property
    def _pairs(self) -> int:
        return self.corner.rules.most_pairs


def win_formula(
    attackers: object, defenders: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> Expr:
    """The win chance as a formula in one side's armies, or in both. It holds from 1 army on.

    Parameters
    ----------
    attackers, defenders : int, letter or sympy Symbol
        With two letters the formula has finite sums, and `.subs(...).doit()` gives the exact chance.
        The same letter twice gives the chance between equal armies.
        With two numbers the result is the battle's win chance, which is a formula if the dice have symbols.
    rules, keep, stop_at
        As `battle` takes them.

    Returns
    -------
    sympy expression
        Of a Piecewise, the first case that applies is meant.

    Raises
    ------
    RiskError
        If an army is a symbol and the dice have symbols or the defender chooses, if both are and
        there are more than two pairs, or if the formula is over a limit.

    Examples
    --------
    >>> win_formula("a", 1)
    Piecewise((5/12, Eq(a, 1)), (1 - 637*(49/144)**(a - 2)/2592, True))
    """
    return formula(attackers, defenders, rules, **tactics).expression


def loss_formula(
    attackers: object, defenders: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> Losses:
    """Each side's mean losses as a formula in one side's armies. It holds from 1 army on.

    Parameters
    ----------
    attackers, defenders : int, letter or sympy Symbol
        At most one is a letter. The attackers may also be `sympy.oo`, for attackers without end.
    rules, keep, stop_at
        As `battle` takes them.

    Returns
    -------
    Losses
        A sympy expression for the `attacker` and for the `defender`.

    Raises
    ------
    RiskError
        As `win_formula` does.

    Examples
    --------
    >>> import sympy
    >>> loss_formula(sympy.oo, "d").attacker
    164501904*(-2890/5501)**d/743204855 + 2387*d/2797 - 164501904/743204855
    """
    sides = ("attacker_losses", "defender_losses")
    return Losses(*(formula(attackers, defenders, rules, of=of, **tactics).expression for of in sides))


def generating_function(
    x: object = "x", y: object = "y", rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> Expr:
    """The sum of P(win | a, d) x^a y^d over a >= 1 and d >= 1, as a rational function.

    Parameters
    ----------
    x, y : letter or sympy Symbol
        The variables for the attackers and for the defenders.
    rules, keep, stop_at
        As `battle` takes them.

    Returns
    -------
    sympy expression
        The sum converges to it for |x| < 1 and |y| < 1.

    Raises
    ------
    RiskError
        If the variables are alike, the dice have symbols, the defender chooses, or the formula is over a limit.

    Examples
    --------
    >>> from sympy.abc import x, y
    >>> generating_function(x, y).diff(x, y).subs({x: 0, y: 0})
    5/12
    """
    symbols = inputs.symbol(x), inputs.symbol(y)
    if None in symbols or str(symbols[0]) == str(symbols[1]):
        raise RiskError("the generating function needs two different letters, such as x and y")
    question = at_full_dice(rules, FORMULA.read(tactics))
    two_sided_cost(question).require("fewer dice would work, and so would 'formula a 3'")
    return two_sided_series(BattleProcess(question, method_for(question)), symbols)


def formula(
    attackers: object = None,
    defenders: object = None,
    rules: RulesLike = None,
    *,
    generating_function: bool = False,
    of: str = "win",
    **tactics: Unpack[TacticsOptions],
) -> "Formula":
    """A closed form together with what it is for, as `riskexact formula` gives it, to `render`.

    Parameters
    ----------
    attackers, defenders, rules, keep, stop_at
        As `win_formula` takes them.
    generating_function : bool
        Give the generating function in x and y instead. The armies are then left out.
    of : "win", "attacker_losses", "defender_losses" or "rolls"
        The win chance, or the mean of the others, as `loss_formula` gives it.

    Returns
    -------
    Formula
        It has the sympy `expression`, and `valid`, which says where that holds.

    Raises
    ------
    RiskError
        As `win_formula` and `generating_function` do.

    Examples
    --------
    >>> formula("a", 1).valid
    'whole a >= 1'
    """
    setting = read_rules(rules), FORMULA.read(tactics)
    quantity = QUANTITIES[of := read_quantity(of, "a formula")]
    if inputs.switch(generating_function, "generating_function"):
        if of != "win":
            raise RiskError("the generating function is that of the win chance; leave out --of")
        if attackers is not None or defenders is not None:
            raise RiskError("give two armies, as in 'formula a 3', or else 'formula --generating-function' alone")
        series = _generating_function(rules=rules, **tactics)
        return Formula(series, "|x| < 1 and |y| < 1", None, *setting)
    symbols = [inputs.symbol(attackers), inputs.symbol(defenders)]
    if defenders is sympy.oo:
        raise RiskError("no formula here for defenders without end; attackers without end would work")
    if attackers is sympy.oo:
        d = symbols[1] or inputs.armies(defenders, "defenders", 1)
        expression = _without_end(at_full_dice(rules, FORMULA.read(tactics)), d, quantity)
        return Formula(expression, f"whole {d} >= 1" if symbols[1] else "", (attackers, d), *setting, of)
    if symbols == [None, None]:
        fight = battle(attackers, defenders, rules, **tactics)  # type: ignore[arg-type]
        return Formula(quantity.battle_result(fight), fight.valid, fight.question.start, *setting, of)
    corner = at_full_dice(rules, FORMULA.read(tactics))
    if None not in symbols:
        if not quantity.for_a_win:
            raise RiskError("in both armies there is a formula only for the win chance; 'formula a 3' would work")
        parts = _in_both_armies(corner, *symbols)
        valid = "whole " + " and ".join(f"{symbol} >= 1" for symbol in dict.fromkeys(symbols))
        return Formula(parts.expression, valid, (parts.a, parts.d), *setting, of, parts)
    a, d = (
        s or inputs.whole(n, "the armies that are not a letter", 1) for s, n in zip(symbols, (attackers, defenders))
    )
    expression = _in_one_sides_armies(corner, a, d, quantity)
    return Formula(expression, f"whole {symbols[0] or symbols[1]} >= 1", (a, d), *setting, of)


_generating_function = generating_function  # which an argument of `formula` hides


@dataclass(frozen=True, repr=False)
class Formula(Displayed):
    """A battle's quantity `of` in closed form, or the generating function if it has no `armies`."""

    expression: Expr = field(compare=False)  # which the others determine
    valid: str
    armies: tuple[Any, Any] | None
    rules: Rules
    tactics: Tactics
    of: str = "win"
    parts: BothArmies | None = field(default=None, compare=False)  # of a formula in both armies

    @cached_property
    def loss_ratio(self) -> Expr | None:
        """The long-run ratio of losses under these rules, if they have numbered dice and such a ratio."""
        with suppress(RiskError):
            require_numbered_dice(self.rules)
            return loss_ratio(self.rules)
        return None

    def __repr__(self) -> str:
        return f"<Formula {in_short(self.expression)}>"

    def equations(self) -> list[tuple[str, Value]]:
        from riskexact.presentation.notebook import event

        if self.armies is None:
            return [("G(x, y)", self.expression)]
        if self.parts:  # the whole expression would fill pages
            named = {sympy.Function("W")(*self.armies): sympy.Add(*self.parts.exits), **self.parts.edges}
            losing = "c({}, {})".format(*self.parts.indices), self.parts.losing
            return [losing, *((event(name), value) for name, value in {**self.parts.chances, **named}.items())]
        kind = "P" if self.of == "win" else "E"
        return [(rf"{kind}(\text{{{self.of.replace('_', ' ')}}} \mid {event(self.armies)})", self.expression)]


def _in_one_sides_armies(
    corner: BattleQuestion, attackers: Any, defenders: Any, quantity: Quantity = QUANTITIES["win"]
) -> Expr:
    """One of the armies is a symbol, and the other a number."""
    is_attacker = not isinstance(attackers, int)
    running = Player.ATTACKER if is_attacker else Player.DEFENDER
    symbol, count = (attackers, defenders) if is_attacker else (defenders, attackers)
    full = corner.start[running]
    question = corner.starting_at(full, count) if is_attacker else corner.starting_at(count, full)
    one_sided_cost(question, count).require(
        "fewer armies, dice or faces would work, and so would 'battle' with numbers"
    )
    series = one_sided_series(BattleProcess(question, method_for(question)), running, quantity)[count]
    return coefficient(series, symbol, zero_up_to=question.tactics.floor if is_attacker else 0)


def _in_both_armies(corner: BattleQuestion, a: Expr, d: Expr) -> BothArmies:
    if str(a) == str(d) and a != d:
        raise RiskError(f"two different symbols share the name {a}; pass the same symbol for both, or two letters")
    if corner.rules.most_pairs > 2:
        raise RiskError(
            "no formula here in both armies for more than two pairs; one letter and one number would work, "
            "as in 'formula a 3', and so would the generating function"
        )
    require_rolls(corner.matchups.values())
    roll = {lost: exact(chance) for lost, chance in roll_outcomes(corner.matchups[corner.rules.most_dice]).items()}
    return BothArmies(corner, roll, a, d, partial(_in_one_sides_armies, corner))


def _without_end(corner: BattleQuestion, defenders: Any, quantity: Quantity) -> Expr:
    if quantity.for_a_win:
        raise RiskError("attackers without end always win; ask what it costs, with --of attacker-losses")
    require_rolls(corner.matchups.values())
    cost = EndlessCost.of(BattleProcess(corner, method_for(corner)), quantity)
    if quantity is QUANTITIES["defender_losses"]:
        return sympy.Add(defenders)
    return (
        sympy.expand(cost.formula(sympy.Integer(defenders))) if isinstance(defenders, int) else cost.formula(defenders)
    )
