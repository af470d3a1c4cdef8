"""Fast path: the results of a large battle, as running sums that never hold all its ends at once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

from sympy import Expr

from riskexact.battles.forward_pass import ForwardPass
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.results import Battle, cannot_win, in_order
from riskexact.core.distribution import Distribution
from riskexact.core.ratios import Ratio
from riskexact.core.values import exact
from riskexact.estimates.battles import can_remember_states
from riskexact.game.armies import Losses, State

_MOST_BLOCKS = 128  # that one run tells apart, in the search for a quantile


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
        yield ("block", _rounded_up(self._lost(state).attacker, self._widths[0])), 1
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
    def _widths(self) -> list[int]:
        """The widths of the blocks of losses that successive runs tell apart, down to 1. Each divides the last."""
        losses = self.question.start.attackers + 1
        runs = next(runs for runs in count(2) if _MOST_BLOCKS**runs >= losses)
        blocks = next(blocks for blocks in count(2) if blocks**runs >= losses)
        return [blocks**power for power in reversed(range(runs))]

    def _quantiles(self, levels: list[Fraction]) -> list[int]:
        """Find the block of each quantile, then run again and tell apart smaller blocks within those alone."""
        sums = self._moments.items()
        lost = Distribution({key[1]: chance for key, chance in sums if isinstance(key, tuple) and key[0] == "block"})
        opened: list[set[int]] = []  # at each width, the blocks that hold a quantile

        def block(end: State) -> int:
            loss = self._lost(end).attacker
            blocks = [_rounded_up(loss, width) for width in self._widths]
            return next((last for last, wanted in zip(blocks, opened) if last not in wanted), blocks[len(opened)])

        for _ in self._widths[1:]:
            opened.append({lost.quantile(level) for level in levels})
            lost = self.classified(block)
        return [lost.quantile(level) for level in levels]


def _rounded_up(loss: int, width: int) -> int:
    """The last loss in its block."""
    return -(-loss // width) * width
