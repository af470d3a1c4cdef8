"""What defenders cost the attacker, by the normal approximation. These floats only say where a search starts.

Blocks of the attacker's losses, for finding a quantile without holding the chance of every loss.

One run of a battle gives the chance of each of a few blocks, and so the block that a quantile lies
in. The next run splits that block. Where the cuts are decides only how many runs are needed.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import count
from math import ceil, sqrt
from typing import TYPE_CHECKING, NamedTuple

from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Losses

if TYPE_CHECKING:
    from riskexact.battles.process import RollLottery


class NormalCost(NamedTuple):
    mean: float
    variance: float


def normal_cost(defenders: int, roll: Mapping[Losses, float]) -> NormalCost:
    """The attackers that so many defenders cost, if every roll has these chances. Huge if they never fall."""
    kills = max(sum(losses.defender * p for losses, p in roll.items()), 1e-12)
    price = (sum(next(iter(roll))) - kills) / kills
    spread = sum((lost - price * won) ** 2 * p for (lost, won), p in roll.items())
    return NormalCost(defenders * price, defenders / kills * spread)


_MOST_BLOCKS = 64  # into which one run splits a block
_DEVIATIONS = 2.5  # around the likely loss, where the first blocks are narrow


class LossBlocks:
    """Consecutive blocks of losses from 0 on. Each goes by its last loss, and those are the `cuts`."""

    def __init__(self, cuts: Iterable[int]) -> None:
        self._cuts = sorted(set(cuts))

    @classmethod
    def even(cls, most: int) -> "LossBlocks":
        return cls(_even_cuts(0, most))

    def of(self, loss: int) -> int:
        """The block that holds this loss."""
        return self._cuts[bisect_left(self._cuts, loss)]

    def first(self, block: int) -> int:
        """The least loss in the block."""
        place = bisect_left(self._cuts, block)
        return self._cuts[place - 1] + 1 if place else 0

    def split(self, blocks: Iterable[int]) -> "LossBlocks":
        """The same, with these blocks split into narrower ones."""
        return LossBlocks([*self._cuts, *(cut for block in blocks for cut in _even_cuts(self.first(block), block))])


def first_blocks(question: BattleQuestion, full_roll: "RollLottery") -> LossBlocks:
    """Blocks that are narrow where the usual quantiles are likely: near the cost of a win, and at a defeat."""
    most = question.start.attackers
    defeats = range(max(0, most - question.tactics.floor - 1), most - min(most, question.fewest_attackers) + 1)
    chances = {losses: int(ways) / int(full_roll.total) for losses, ways in zip(full_roll.losses, full_roll.ways)}
    cost = normal_cost(question.start.defenders - question.tactics.until, chances)
    spread = _DEVIATIONS * sqrt(cost.variance) + full_roll.costs[0]
    first, last = (max(0, min(most, loss)) for loss in (int(cost.mean - spread), ceil(cost.mean + spread)))
    return LossBlocks([max(0, first - 1), *_even_cuts(first, last), *defeats, most])


def _even_cuts(first: int, last: int) -> range:
    """The cuts that split these losses into as few blocks as get down to single losses in the fewest runs."""
    losses = last - first + 1
    runs = next(runs for runs in count(1) if _MOST_BLOCKS**runs >= losses)
    blocks = next(blocks for blocks in count(1) if blocks**runs >= losses)
    return range(last, first - 1, -(blocks ** (runs - 1)))
