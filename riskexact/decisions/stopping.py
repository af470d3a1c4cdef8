"""The attacker's best withdrawal: an optimal stopping problem on the battle's chain.

    value(s) = max(payoff(s), sum over t of p(s, t) value(t))

wherever the attacker can roll, and value(s) = payoff(s) elsewhere. A defender who chooses picks
the dice that leave the least value, so that the battle is a zero-sum game for the payoff.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm
from numbers import Rational
from typing import Any

from sympy import Expr

from riskexact.battles.backward import solve_backwards
from riskexact.battles.battle import battle_of
from riskexact.battles.integer_weights import powers_of
from riskexact.battles.results import Battle
from riskexact.battles.roll_steps import RollSteps
from riskexact.battles.tabulation import answers, stopping_where
from riskexact.core import inputs
from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError, quoted
from riskexact.core.ratios import Ratio, to_fraction
from riskexact.core.values import Value, exact
from riskexact.core.writing import in_short
from riskexact.estimates.decisions import check_best_stop
from riskexact.game.armies import State
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import require_numeric
from riskexact.markov.induction import Choices, Options, stopping

Payoffs = dict[State, Fraction | int]


def best_stop(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    worth: object = 0,
    payoff: Callable[[int, int], object] | None = None,
    keep: int = 0,
    stop_at: int = 0,
) -> "StopPlan":
    """When the attacker should stop, for the greatest expected payoff. Ties go to stopping.

    Parameters
    ----------
    attackers, defenders, rules, keep, stop_at
        As `battle` takes them. The dice must be numbered.
    worth : int, fraction, str or float
        The payoff is the attackers left minus the defenders left, plus this if the territory is
        taken. A float means the decimal that was typed.
    payoff : callable, optional
        A payoff of your own: `payoff(attackers, defenders)` is an integer or an exact fraction.

    Returns
    -------
    StopPlan
        It has the expected payoff as `value`, `rolls_on(attackers, defenders)`, and the `battle` that results.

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
    question, prize = BattleQuestion.read(attackers, defenders, rules, keep, stop_at), inputs.amount(worth, "worth")
    require_numeric(question.rules, "the best stop")
    if payoff is not None and (not callable(payoff) or hasattr(payoff, "free_symbols")):
        raise RiskError(f"a payoff is a function of (attackers, defenders), not {quoted(payoff)}")
    if payoff is not None and prize:
        raise RiskError("give worth or payoff, not both; a payoff can add the worth itself where no defender is left")
    check_best_stop(question)
    payoffs = _payoffs(question, payoff or (lambda a, d: a - d if d else a + prize))
    value, played = _solved(question, payoffs)
    return StopPlan(None if payoff else prize, value, Fraction(payoffs[question.start]), battle_of(played))


@dataclass(frozen=True, repr=False)
class StopPlan(Displayed):
    """The attacker's best withdrawal, as `best_stop` returns it."""

    worth: Fraction | None  # None with a payoff of the user's own
    unreduced_value: Ratio
    payoff_now: Fraction  # of stopping before the first roll
    battle: Battle

    @property
    def value(self) -> Expr:
        """The expected payoff of the best play."""
        return exact(self.unreduced_value)

    def rolls_on(self, attackers: int, defenders: int) -> bool:
        """Whether the attacker should roll with these armies, which may be any up to those at the start."""
        question = self.battle.question
        state = State(inputs.whole(attackers, "attackers"), inputs.whole(defenders, "defenders"))
        if min(question.start.losses_to(state)) < 0:
            most = "{} v {}".format(*question.start)
            raise RiskError(f"this plan is for armies up to {most}, not for {quoted(state)}")
        return not question.is_over(state)

    def __repr__(self) -> str:
        return "<Best stop in {} v {}: value {}>".format(*self.battle.question.start, in_short(self.value))

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"E(\text{payoff})", self.unreduced_value), *self.battle.equations()]


def _fewest_attackers(question: BattleQuestion) -> int:
    return min(question.fewest_attackers, question.start.attackers)


def _payoffs(question: BattleQuestion, payoff: Callable[[int, int], object]) -> Payoffs:
    """The payoff of each state that can be an end. Attackers who have had to stop take no territory."""
    states = question.smaller_states(_fewest_attackers(question))
    ends = (s for s in states if s.defenders or s.attackers > question.stop.floor or s == question.start)
    return {end: _exact_payoff(amount, end) for end, amount in answers(payoff, ends, "the payoff")}


def _exact_payoff(amount: Any, end: State) -> Fraction | int:
    if isinstance(amount, int):
        return amount
    if isinstance(amount, Rational):
        return to_fraction(amount)
    raise RiskError(
        f"the payoff of {end.attackers} v {end.defenders} is {quoted(amount)}, but it must be an integer or an "
        "exact fraction, such as Fraction(a, 2) or sympy.Rational(a, 2)"
    )


def _solved(question: BattleQuestion, payoffs: Payoffs) -> tuple[Ratio, BattleQuestion]:
    """The value at the start, and the battle with both sides' best choices fixed."""
    denominator = lcm(*{amount.denominator for amount in payoffs.values()})
    check_best_stop(question, denominator.bit_length() + max(int(amount).bit_length() for amount in payoffs.values()))
    rolls = RollSteps(question)
    powers = powers_of(rolls.base, question.start.armies, times=denominator)

    def scaled_payoff(state: State) -> int:
        """The payoff, times its common denominator and base^(a + d)."""
        amount = payoffs.get(state, 0)
        return powers[state.armies] // amount.denominator * amount.numerator

    def options(state: State) -> Options[Any] | None:
        roll = rolls.step(state)
        return Options([stopping(scaled_payoff(state)), roll]) if roll else None

    defence: dict[State, Choices] = {}  # in the states where the attacker rolls on
    distinct: dict[Choices, Choices] = {}
    for state, value, choices in solve_backwards(question, options, scaled_payoff, _fewest_attackers(question)):
        if choices and choices[0]:
            defence[state] = distinct.setdefault(choices, choices[1:])
        at_start = value  # which comes last
    played = stopping_where(question, lambda a, d: (a, d) not in defence)
    if question.rules.defender_chooses:
        played = replace(played, policy=rolls.policy(defence.items()))
    return Ratio(at_start, powers[-1]), played
