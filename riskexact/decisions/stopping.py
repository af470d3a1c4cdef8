"""The attacker's best withdrawal: an optimal stopping problem on the battle's chain.

    value(s) = max(payoff(s), sum over t of p(s, t) value(t))

wherever the attacker can roll, and value(s) = payoff(s) elsewhere. A defender who chooses picks
the dice that leave the least value, so that the battle is a zero-sum game for the payoff.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from math import lcm
from numbers import Rational
from typing import Any, Unpack

from sympy import Expr

from riskexact.battles.battle import Battle
from riskexact.battles.choosing_defender import policy_of
from riskexact.battles.process import (
    BattleProcess,
    answers,
    rolls_cost,
    size_of,
    stopping_where,
    tabulated,
    tabulation_cost,
)
from riskexact.core import budget, inputs
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_short
from riskexact.core.values import Ratio, Value, exact, to_fraction
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import State, require_numeric
from riskexact.game.tactics import BEST_STOP, TacticsOptions
from riskexact.markov.forward import forward_cost
from riskexact.markov.induction import backward_induction, induction_cost
from riskexact.markov.processes import Action, Choices, Lottery

_FEWER = "use fewer armies"
_NO_CHANCE = Lottery([], [])  # of stopping, whose reward is the payoff


def best_stop(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    worth: object = 0,
    payoff: Callable[[int, int], object] | None = None,
    **tactics: Unpack[TacticsOptions],
) -> "StopPlan":
    """When the attacker should stop, for the greatest expected payoff. Ties go to stopping.

    Parameters
    ----------
    attackers, defenders, rules, **tactics
        As `battle` takes them, but for `stop_when`. The dice must be numbered.
    worth : int, fraction, str or float
        The payoff is the attackers left minus the defenders left, plus this for a win.
        A float means the decimal that was typed.
    payoff : callable, optional
        A payoff of your own: `payoff(attackers, defenders)` is an integer or an exact fraction.

    Returns
    -------
    StopPlan
        It has the expected payoff as `value`, `rolls_on(attackers, defenders)`, the `battle` that
        results, and all the statistics of that battle.

    Raises
    ------
    RiskError
        If an argument cannot be read, a payoff is not exact, or the battle is over a limit.

    Examples
    --------
    >>> plan = best_stop(3, 2, worth=3)
    >>> plan.value, plan.rolls_on(2, 2), plan.rolls_on(1, 2)
    (61719793/20155392, True, False)
    """
    question = BattleQuestion.read(attackers, defenders, rules, BEST_STOP.read(tactics))
    prize = inputs.amount(worth, "worth")
    require_numeric(question.rules, "the best stop")
    if payoff is not None and (not callable(payoff) or hasattr(payoff, "free_symbols")):
        raise RiskError(f"a payoff is a function of (attackers, defenders), not {quoted(payoff)}")
    if payoff is not None and prize:
        raise RiskError("give worth or payoff, not both; a payoff can add the worth itself where no defender is left")
    _cost(question).require(_FEWER)
    question = tabulated(question)
    process = _Withdrawal(question, payoff or (lambda a, d: a - d + prize if question.is_won(State(a, d)) else a - d))
    _cost(question, process.payoff_bits).require(_FEWER)
    value, played = _solved(process)
    payoff_now = Fraction(process.payoff(question.start))
    return StopPlan(played, question, None if payoff else prize, value, payoff_now)


class _Withdrawal(BattleProcess):
    """A battle in which the attacker may stop before any roll. To stop is the first action, and so wins a tie."""

    def __init__(self, question: BattleQuestion, payoff: Callable[[int, int], object]) -> None:
        super().__init__(question)
        # Attackers who have had to stop take no territory, so the user is not asked about that.
        states, floor = question.smaller_states(self.fewest_attackers), question.tactics.floor
        ends = (state for state in states if state.defenders or state.attackers > floor or state == question.start)
        self._payoffs = {end: _exact_payoff(amount, end) for end, amount in answers(payoff, ends, "the payoff")}
        self.denominator = lcm(*{amount.denominator for amount in self._payoffs.values()})
        self.payoff_bits = self.denominator.bit_length() + max(int(p).bit_length() for p in self._payoffs.values())

    def actions(self, state: State) -> Sequence[Action[State]]:
        rolling = super().actions(state)
        return [Action((), _NO_CHANCE, self.payoff(state)), *rolling] if rolling else ()

    def payoff(self, end: State) -> Fraction | int:
        return self._payoffs.get(end, 0)


class StopPlan(Battle):
    """The attacker's best withdrawal, as `best_stop` returns it: the battle in which both sides play their best."""

    def __init__(
        self, played: BattleQuestion, asked: BattleQuestion, worth: Fraction | None, value: Ratio, payoff_now: Fraction
    ) -> None:
        super().__init__(played)
        self.asked, self.unreduced_value = asked, value
        self.worth = worth  # None with a payoff of the user's own
        self.payoff_now = payoff_now  # of stopping before the first roll

    @cached_property
    def battle(self) -> Battle:
        """The same battle, without the plan."""
        return Battle(self.question)

    def _arguments(self) -> tuple[Any, ...]:
        return self.question, self.asked, self.worth, self.unreduced_value, self.payoff_now

    @property
    def value(self) -> Expr:
        """The expected payoff of the best play."""
        return exact(self.unreduced_value)

    def rolls_on(self, attackers: int, defenders: int) -> bool:
        """Whether the attacker should roll with these armies, which may be any up to those at the start."""
        question = self.question
        state = State(inputs.whole(attackers, "attackers"), inputs.whole(defenders, "defenders"))
        if min(question.start.losses_to(state)) < 0:
            most = "{} v {}".format(*question.start)
            raise RiskError(f"this plan is for armies up to {most}, not for {quoted(state)}")
        return not question.is_over(state)

    def __repr__(self) -> str:
        return "<Best stop in {} v {}: value {}>".format(*self.question.start, in_short(self.value))

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"E(\text{payoff})", self.unreduced_value), *super().equations()]


def _exact_payoff(amount: Any, end: State) -> Fraction | int:
    if isinstance(amount, int):
        return amount
    if isinstance(amount, Rational):
        return to_fraction(amount)
    raise RiskError(
        f"the payoff of {end.attackers} v {end.defenders} is {quoted(amount)}, but it must be an integer or an "
        "exact fraction, such as Fraction(a, 2) or sympy.Rational(a, 2)"
    )


def _solved(process: _Withdrawal) -> tuple[Ratio, BattleQuestion]:
    """The value at the start, and the battle with both sides' best choices fixed."""
    question, values = process.question, []
    replies: dict[State, Choices] = {}  # of a defender who chooses, where the attacker rolls on
    distinct: dict[Choices, Choices] = {}

    def stops() -> Iterator[tuple[State, bool]]:
        for state, value, choices in backward_induction(process):
            rolls_on = bool(choices and choices[0])
            if rolls_on and choices[1:]:
                replies[state] = distinct.setdefault(choices, choices[1:])
            if state == question.start:
                values.append(value)
            yield state, not rolls_on

    played = stopping_where(question, stops())
    if question.rules.defender_chooses and not question.policy:
        played = replace(played, tactics=replace(played.tactics, policy=policy_of(process, replies.items())))
    return values[0], played


def _cost(question: BattleQuestion, payoff_bits: int = 0) -> Cost:
    """The cost of the induction, and of two runs of the battle that results. The payoffs may lengthen every value."""
    size = size_of(question, with_choices=True)
    induction = induction_cost(size._replace(products=size.products + 2, bits=size.bits + 2 * payoff_bits))
    payoffs = budget.steps(size.states, overhead=4) + budget.held(size.states, overhead=350)
    return rolls_cost(question) + tabulation_cost(question) + payoffs + induction + forward_cost(size_of(question)) * 2
