"""Fast path: the results of a large battle, as running sums that never hold all its ends at once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

from sympy import Expr

from riskexact.battles.forward import Terms
from riskexact.battles.forward_pass import ForwardPass
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.loss_blocks import LossBlocks, first_blocks
from riskexact.battles.results import Battle, cannot_win, in_order
from riskexact.core.distribution import Distribution
from riskexact.core.ratios import Ratio
from riskexact.core.values import exact
from riskexact.estimates.battles import can_remember_states
from riskexact.game.armies import Losses, State


class LargeBattle(Battle):
    """A battle of numbered dice whose graph would be too large. It gives the same results as a `Battle`."""

    @cached_property
    def win_probability(self) -> Expr:
        if "_moments" in vars(self):  # which hold the answer, so spare a run
            return exact(self._moments["won"])
        # This is often all that is asked, so the states are not remembered for more.
        is_won, once = self.question.is_won, ForwardPass(self._pass.transitions)
        return exact(once.sums(lambda state: [("won", 1)] if is_won(state) else ()).get("won", 0))

    @cached_property
    def wipeout_probability(self) -> Expr:
        return exact(self._moments["wiped out"])

    @cached_property
    def stop_probability(self) -> Expr:
        return exact(1 - self._moments["won"] - self._moments["wiped out"])

    @cached_property
    def expected_losses(self) -> Losses:
        return Losses(*map(exact, self._mean_losses))

    @cached_property
    def loss_variance(self) -> Losses:
        squares = [self._moments[side, 2] for side in State._fields]
        return Losses(*(exact(square - mean * mean) for square, mean in zip(squares, self._mean_left)))

    @cached_property
    def expected_losses_given_win(self) -> Losses:
        if not self._moments["won"]:
            raise cannot_win()
        in_wins = (self._moments[side, "in wins"] / self._moments["won"] for side in State._fields)
        return Losses(*(exact(start - left) for start, left in zip(self.question.start, in_wins)))

    @cached_property
    def expected_rolls(self) -> Expr:
        if not self._pass.jump:
            return exact(self._moments["rolls"])
        # k E(rolls) = E(armies lost) + E(sum over the rolls of k - pairs compared). The region adds 0 to that sum.
        return exact((sum(self._mean_losses) + self._moments["missing pairs"]) / self._pass.jump.pairs)

    def classified(self, kind: Callable[[State], Hashable]) -> Distribution[Any]:
        return Distribution(self._pass.classified(kind))

    @cached_property
    def _pass(self) -> ForwardPass:
        return ForwardPass(IntegerTransitions(self._transitions), remember=can_remember_states(self.question))

    @cached_property
    def _ends(self) -> Distribution[State]:
        return in_order(dict(self._pass.denominator.chances(self._pass.ends())))

    @cached_property
    def _moments(self) -> dict[Hashable, Ratio]:
        """All the sums that the statistics need, from one run."""
        return defaultdict(lambda: Ratio(0), self._pass.sums(self._terms))

    def _terms(self, state: State) -> Iterator[tuple[Hashable, int]]:
        """The sums that a state's chance belongs to, and its factor in each."""
        if roll := self._pass.transitions.roll(state):
            if not self._pass.jump:
                yield "rolls", 1
            elif missing := self._pass.jump.pairs - sum(roll.losses[0]):
                yield "missing pairs", missing
            return
        yield ("block", self._blocks.of(self.question.start.attackers - state.attackers)), 1
        if self.question.is_won(state):
            yield "won", 1
            yield from (((side, "in wins"), left) for side, left in zip(State._fields, state) if left)
        elif state.attackers == 0:
            yield "wiped out", 1
        for side, left in zip(State._fields, state):
            if left:
                yield from [((side, 1), left), ((side, 2), left**2)]

    @property
    def _mean_left(self) -> list[Ratio]:
        return [self._moments[side, 1] for side in State._fields]

    @property
    def _mean_losses(self) -> list[Ratio]:
        return [start - left for start, left in zip(self.question.start, self._mean_left)]

    @cached_property
    def _blocks(self) -> LossBlocks:
        return first_blocks(self.question, self._pass.jump)

    def _quantiles(self, levels: list[Fraction]) -> list[int]:
        """Find the block of each quantile, then run again and tell apart smaller blocks within those alone."""
        blocks, sums = self._blocks, self._moments.items()
        lost = {key[1]: chance for key, chance in sums if isinstance(key, tuple) and key[0] == "block"}
        while True:
            found = list(map(Distribution(lost).quantile, levels))
            if not (opened := {block for block in found if blocks.first(block) < block}):
                return found
            lost = {block: chance for block, chance in lost.items() if block not in opened}
            parts = blocks.split(opened)
            lost |= self._pass.sums(self._within(blocks, opened, parts))
            blocks = parts

    def _within(self, blocks: LossBlocks, opened: set[int], parts: LossBlocks) -> Terms[int]:
        """The terms that give the chance of each part of the opened blocks."""
        attackers, is_over = self.question.start.attackers, self.question.is_over

        def terms(state: State) -> list[tuple[int, int]]:
            loss = attackers - state.attackers
            return [(parts.of(loss), 1)] if blocks.of(loss) in opened and is_over(state) else []

        return terms
