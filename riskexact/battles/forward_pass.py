"""Fast path: one battle from its start to its ends, by the jump where it applies and then layer by layer."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from riskexact.battles.binary_splitting import sums_by_splitting
from riskexact.battles.forward import Denominator, Reached, Terms, carry_forward
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.jump import Jump
from riskexact.core.integers import big
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio
from riskexact.estimates.battles import splitting_pays
from riskexact.game.armies import State

K = TypeVar("K", bound=Hashable)


class ForwardPass:
    """The weight of each state outside the full-dice region. With `remember` the battle is run only once."""

    def __init__(self, transitions: IntegerTransitions, remember: bool = False) -> None:
        self.transitions, self._remember = transitions, remember
        question = transitions.question
        self.jump = Jump(transitions) if question.has_full_dice_region else None
        at_start = Denominator(big(transitions.base), question.start.armies, big(1))
        self.denominator = self.jump.denominator if self.jump else at_start

    def reached(self) -> Iterable[Reached]:
        """Every state that is reached, most armies first."""
        return self._remembered if self._remember else self._run()

    def ends(self) -> Iterator[Reached]:
        """Those of the states where the battle is over."""
        return ((state, weight) for state, weight in self.reached() if self.transitions.question.is_over(state))

    def classified(self, kind: Callable[[State], K]) -> dict[K, Ratio]:
        """The chance of each value of `kind(end)`."""
        is_over = self.transitions.question.is_over
        return self.sums(lambda state: [(kind(state), 1)] if is_over(state) else ())

    def sums(self, terms: Terms[K]) -> dict[K, Ratio]:
        """For each key, the sum of chance(state) * factor over the pairs (key, factor) in `terms(state)`."""
        if self.jump and splitting_pays(self.transitions.question):
            return sums_by_splitting(self.transitions, self.jump, terms)
        return self.denominator.sums(self.reached(), terms)

    @cached_property
    def _remembered(self) -> list[Reached]:
        return list(self._run())

    def _run(self) -> Iterable[Reached]:
        inflow = self.jump.landings() if self.jump else [(self.transitions.question.start, big(1))]
        return progress(carry_forward(self.transitions, inflow), "battle")
