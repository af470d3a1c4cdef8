"""The results of a battle, each defined by the distribution of where its chain ends."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from sympy import Expr

from riskexact.battles.chain import chain_of
from riskexact.battles.choosing_defender import DefencePolicy
from riskexact.battles.methods import transitions_of
from riskexact.battles.transitions import Transitions
from riskexact.core import inputs
from riskexact.core.display import Displayed
from riskexact.core.distribution import Distribution, Origin
from riskexact.core.errors import RiskError
from riskexact.core.values import Unreduced, Value, exact
from riskexact.core.writing import in_short
from riskexact.estimates import battles as estimates
from riskexact.game.armies import Losses, State, Survivors, best_first
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import require_numeric
from riskexact.markov.absorbing import Absorption
from riskexact.rolls.cases import validity

Event = Callable[[State], bool]


class Battle(Displayed):
    """The exact results of a battle, as `battle` returns them: Rationals, or formulas if the dice have symbols.

    Each result is worked out when it is first asked for. Two battles are equal if their armies,
    rules, stop rules and policies are.

    Examples
    --------
    >>> import riskexact as rx
    >>> rx.battle(2, 1).survivors
    {(2, 0): 125/216, (1, 0): 455/2592, (0, 1): 637/2592}
    """

    def __init__(self, question: BattleQuestion) -> None:
        self.question = question

    @cached_property
    def win_probability(self) -> Expr:
        """The chance that no defender is left, or no more than `until`."""
        return self._ends.probability(self.question.is_won)

    @cached_property
    def wipeout_probability(self) -> Expr:
        """The chance that no attacker is left."""
        return self._ends.probability(lambda end: end.attackers == 0 and not self.question.is_won(end))

    @cached_property
    def stop_probability(self) -> Expr:
        """The chance that the attacker stops short of a win with armies left, because of a stop rule."""
        return self._ends.probability(lambda end: end.attackers > 0 and not self.question.is_won(end))

    @cached_property
    def survivors(self) -> Distribution[Survivors]:
        """The chance of each end, from the attacker's best to the worst."""
        estimates.check_ends(self.question)
        origin = Origin(self.question, lambda losses: Survivors(*self.question.start.after(losses)))
        return Distribution({Survivors(*end): chance for end, chance in self._ends.unreduced.items()}, origin)

    @cached_property
    def losses(self) -> Distribution[Losses]:
        """The same chances as `survivors`, by the armies lost."""
        chances = {self._lost(end): chance for end, chance in self.survivors.unreduced.items()}
        return Distribution(chances, Origin(self.question))

    @cached_property
    def expected_losses(self) -> Losses:
        """The mean losses of each side."""
        return Losses(*self._ends.map(self._lost).mean)

    @cached_property
    def loss_variance(self) -> Losses:
        """The variance of each side's losses."""
        estimates.check_variance(self.question)
        return Losses(*self._ends.map(self._lost).variance)

    @cached_property
    def expected_losses_given_win(self) -> Losses:
        """The mean losses in the battles that the attacker wins. Raises RiskError if there are none."""
        if not any(map(self.question.is_won, self._ends)):
            raise cannot_win()
        return Losses(*self._ends.given(self.question.is_won).map(self._lost).mean)

    @cached_property
    def expected_rolls(self) -> Expr:
        """The mean number of rolls."""
        return exact(self._absorption.expected_steps)

    def chance_of_losing(self, at_least: int) -> Expr:
        """The chance that the attacker loses at least so many armies."""
        return self.chances_of_losing([at_least])[0]

    def chances_of_losing(self, counts: Iterable[int]) -> list[Expr]:
        """`chance_of_losing` for each of the counts, in one run of the chain."""

        def losing(least: int) -> Event:
            return lambda end: self.question.start.attackers - end.attackers >= least

        return self._probabilities(
            [losing(inputs.whole(count, "the armies lost")) for count in inputs.one_or_many(counts)]
        )

    def chance_of_winning_with(self, at_least: int) -> Expr:
        """The chance that the attacker wins with at least so many armies left."""
        return self.chances_of_winning_with([at_least])[0]

    def chances_of_winning_with(self, counts: Iterable[int]) -> list[Expr]:
        """`chance_of_winning_with` for each of the counts, in one run of the chain."""

        def winning_with(least: int) -> Event:
            return lambda end: self.question.is_won(end) and end.attackers >= least

        return self._probabilities(
            [winning_with(inputs.whole(count, "the armies left")) for count in inputs.one_or_many(counts)]
        )

    def loss_quantile(self, chance: object) -> int:
        """The fewest armies such that the attacker loses no more, with at least this chance.

        >>> import riskexact as rx
        >>> rx.battle(10, 10).loss_quantile("50%")
        8
        """
        return self.loss_quantiles([chance])[0]

    def loss_quantiles(self, chances: Iterable[object]) -> list[int]:
        """`loss_quantile` for each of the chances, in one run of the chain."""
        levels = [inputs.chance(chance, "a quantile") for chance in inputs.one_or_many(chances)]
        require_numeric(self.question.rules, "a quantile")
        return self._quantiles(levels)

    @cached_property
    def policy(self) -> DefencePolicy:
        """How a choosing defender plays: `policy(attackers, defenders, throw)` is the number of dice."""
        if not self.question.rules.defender_chooses:
            raise RiskError("only a defender who chooses has a policy; use rules='dutch'")
        estimates.check_transitions(self.question)
        return DefencePolicy(self.question)

    @property
    def valid(self) -> str:
        """For which values of its symbols a formula holds. Empty for numeric dice."""
        return validity(die for matchup in self.question.matchups.values() for die in matchup.dice)

    def classified(self, kind: Callable[[State], Hashable]) -> Distribution[Any]:
        """The distribution of `kind(end)`. A large battle finds it without holding all its ends."""
        return self._ends.map(kind)

    @cached_property
    def _transitions(self) -> Transitions:
        estimates.check_transitions(self.question)
        return self.policy.transitions if self.question.rules.defender_chooses else transitions_of(self.question)

    @cached_property
    def _absorption(self) -> Absorption[State]:
        return Absorption(chain_of(self._transitions), self.question.start)

    @cached_property
    def _ends(self) -> Distribution[State]:
        return in_order(self._absorption.ends)

    def _lost(self, end: State | Survivors) -> Losses:
        return self.question.start.losses_to(end)

    def _probabilities(self, events: Sequence[Event]) -> list[Expr]:
        truths = self.classified(lambda end: bytes(event(end) for event in events)) if events else Distribution({})
        return [truths.probability(lambda truth, i=i: truth[i]) for i in range(len(events))]  # type: ignore[misc]

    def _quantiles(self, levels: list[Fraction]) -> list[int]:
        lost = self.classified(lambda end: self._lost(end).attacker)
        return [lost.quantile(level) for level in levels]

    def __eq__(self, other: object) -> bool:
        return self.question == other.question if isinstance(other, Battle) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.question)

    def __reduce__(self) -> tuple[type, tuple[BattleQuestion]]:
        return type(self), (self.question,)

    def __repr__(self) -> str:
        return "<Battle {} v {}: win {}>".format(*self.question.start, in_short(self.win_probability))

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"P(\text{{{} beat {}}})".format(*self.question.start), self.win_probability)]


def in_order(ends: dict[State, Unreduced]) -> Distribution[State]:
    """The ends as a distribution, from the attacker's best to the worst."""
    return Distribution({end: ends[end] for end in sorted(ends, key=best_first)})


def cannot_win() -> RiskError:
    return RiskError("the attacker cannot win this battle, so there are no losses given a win")
