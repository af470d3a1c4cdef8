"""The statistics of any fight: a battle, a campaign, or the best play of decisions/stopping.py or decisions/assault.py.

Every fight is a Markov chain, and nearly every statistic is a sum over the chain's ends, of the end's
chance times some factor. The win chance, for example, has the factor 1 for an end that is won. A
large fight has too many ends to hold, and each run through its chain is slow. So the sums that the
usual statistics need are all requested together, in `Fight._terms`, and come from a single run.

A quantile of the attacker's losses is not such a sum, and the chances of all the single losses may not fit in
memory. So the losses are grouped into a few blocks, and that same run gives the chance of each block. That shows
which block holds the quantile. A further run splits only this block, and so on until the block is a single loss.
Where the blocks are cut decides how many runs are needed, but never the answer.
"""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from sympy import Expr

from riskexact.battles import methods
from riskexact.battles.process import FightProcess
from riskexact.core import inputs
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError
from riskexact.core.results import Displayed
from riskexact.core.values import Ratio, Unreduced, exact
from riskexact.game.rules import Losses, Survivors, best_first
from riskexact.markov.forward import Solution

_MOST_BLOCKS = 64  # One run splits a range of losses into at most this many blocks.


class End(NamedTuple):
    """One way in which a fight can end."""

    is_won: bool
    survivors: Survivors
    losses: Losses


class Fight(Displayed):
    """The exact statistics of a battle, a campaign, a best stop or a best assault.

    Each statistic is worked out when it is first asked for. A subclass supplies the four attributes
    below, and `_arguments`.
    """

    process: FightProcess[Any]  # the fight's states and rolls
    solution: Solution  # the solver that gives sums over the fight's ends
    extent: methods.Extent  # roughly how many ends there are and how long their chances are, to estimate memory
    may_stop_short: bool  # whether anything can make the attacker stop with armies left

    @cached_property
    def win_probability(self) -> Expr:
        """The chance that no defender is left, or no more than `until`."""
        if "_sums" in vars(self):  # Another statistic has already found this sum, so no run is needed.
            return exact(self._sum("won"))
        return exact(self.unreduced_win)

    @cached_property
    def unreduced_win(self) -> Unreduced:
        """The win chance, not in lowest terms. It is often all that is wanted, so its run finds nothing else."""
        is_won = self.process.is_won
        return self.solution.sums(lambda end: [("won", 1)] if is_won(end) else (), remember=False).get("won", Ratio(0))

    @cached_property
    def wipeout_probability(self) -> Expr:
        """The chance that the attacker does not win, and has no army left."""
        return exact(self._sum("wiped out"))

    @cached_property
    def stop_probability(self) -> Expr:
        """The chance that the attacker does not win, but stops with armies left."""
        return exact(1 - self._sum("won") - self._sum("wiped out"))

    @cached_property
    def ends(self) -> Distribution[End]:
        """The chance of each end, from the attacker's best to the worst."""
        self.require_ends()
        process = self.process
        chances = self.solution.chances(
            lambda end: End(process.is_won(end), process.survivors(end), process.losses(end))
        )
        return Distribution({end: chances[end] for end in sorted(chances, key=lambda end: best_first(end.survivors))})

    @cached_property
    def survivors(self) -> Distribution[Survivors]:
        """The distribution of the armies left on both sides, from the attacker's best to the worst."""
        return self.ends.map(lambda end: end.survivors)

    @cached_property
    def losses(self) -> Distribution[Losses]:
        """The distribution of the armies lost on both sides, from the attacker's best to the worst."""
        lost = self.ends.map(lambda end: end.losses).unreduced
        return Distribution(
            {each: lost[each] for each in sorted(lost, key=lambda each: (-each.defender, each.attacker))}
        )

    @cached_property
    def expected_losses(self) -> Losses:
        """The mean losses of each side."""
        return Losses(*(exact(armies - self._sum(("left", side))) for side, armies in enumerate(self.process.armies)))

    @cached_property
    def loss_variance(self) -> Losses:
        """The variance of each side's losses."""
        self._require_variance()
        means = [self._sum(("left", side)) for side in (0, 1)]
        squares = [self._sum(("left squared", side)) for side in (0, 1)]
        return Losses(*(exact(square - mean * mean) for square, mean in zip(squares, means)))

    @cached_property
    def expected_losses_given_win(self) -> Losses:
        """The mean losses of each side, given that the attacker wins. It is a RiskError if the attacker cannot win."""
        if not (won := self._sum("won")):
            raise RiskError("the attacker cannot win here, so there are no losses given a win")
        left = (self._sum(("left in a win", side)) / won for side in (0, 1))
        return Losses(*(exact(armies - mean) for armies, mean in zip(self.process.armies, left)))

    @cached_property
    def expected_rolls(self) -> Expr:
        """The mean number of rolls."""
        return exact(self.solution.expected_steps)

    def chance_of_losing(self, at_least: int) -> Expr:
        """Return the chance that the attacker loses `at_least` armies or more."""
        return self.chances_of_losing([at_least])[0]

    def chances_of_losing(self, counts: Iterable[int]) -> list[Expr]:
        """Return `chance_of_losing` for each of the counts. In a large fight that is quicker than asking one by one."""
        return self._chances_of_at_least(counts, "the armies lost", lambda end: self.process.losses(end).attacker)

    def chance_of_winning_with(self, at_least: int) -> Expr:
        """Return the chance that the attacker wins, and has `at_least` armies or more left."""
        return self.chances_of_winning_with([at_least])[0]

    def chances_of_winning_with(self, counts: Iterable[int]) -> list[Expr]:
        """Return `chance_of_winning_with` for each of the counts. In a large fight that is quicker than one by one."""

        def left_in_a_win(end: Any) -> int:
            return int(self.process.survivors(end).attackers) if self.process.is_won(end) else -1

        return self._chances_of_at_least(counts, "the armies left", left_in_a_win)

    def loss_quantile(self, chance: object) -> int:
        """Return the least n such that, with at least this chance, the attacker loses no more than n armies.

        >>> import riskexact as rx
        >>> rx.battle(10, 10).loss_quantile("50%")
        8
        """
        return self.loss_quantiles([chance])[0]

    def loss_quantiles(self, chances: Iterable[object]) -> list[int]:
        """Return `loss_quantile` for each of the chances. In a large fight that is quicker than asking one by one."""
        return self._quantiles([inputs.chance(chance, "a quantile") for chance in inputs.one_or_many(chances)])

    def require_ends(self) -> None:
        """Raise LimitError if listing every end would exceed the budget."""
        methods.require_ends(self.extent)

    def _require_variance(self) -> None:
        """Raise LimitError if the variances would exceed the budget.

        With numbered dice they cost nothing extra, so this does nothing. `Battle` overrides it for dice with symbols.
        """

    @cached_property
    def _sums(self) -> Mapping[Hashable, Unreduced]:
        """All the sums of `_terms`, from one run."""
        return self.solution.sums(self._terms)

    def _sum(self, key: Hashable) -> Unreduced:
        return self._sums.get(key, Ratio(0))

    def _terms(self, end: Any) -> Iterator[tuple[Hashable, int]]:
        """Yield the key of each sum to which this end adds, with the end's factor in that sum.

        The mean and variance of the losses are found from sums of the armies that are left, and of their squares.
        In most ends one side has no army left, and so needs no terms. Side 0 is the attacker, and side 1 the defender.
        """
        process = self.process
        is_won, losses = process.is_won(end), process.losses(end)
        yield ("block", self._first_blocks.of(losses.attacker)), 1
        if is_won:
            yield "won", 1
        elif process.survivors(end).attackers == 0:
            yield "wiped out", 1
        for side, left in enumerate(process.armies.after(losses)):
            if left:
                yield ("left", side), left
                yield ("left squared", side), left**2
                if is_won:
                    yield ("left in a win", side), left

    def _chances_of_at_least(self, counts: Iterable[int], name: str, measure: Callable[[Any], int]) -> list[Expr]:
        """Return P(measure(end) >= count) for each count. `name` describes a count in the error for an invalid one."""
        thresholds = [inputs.whole(each, name) for each in inputs.one_or_many(counts)]
        if not (distinct := set(thresholds)):
            return []
        sums = self.solution.sums(lambda end: [(n, 1) for n in distinct if measure(end) >= n])
        return [exact(sums.get(each, 0)) for each in thresholds]

    @cached_property
    def _first_blocks(self) -> "LossBlocks":
        """The blocks with which the search for a quantile begins."""
        most = self.process.armies.attackers
        return LossBlocks([most]).split([range(most + 1)])

    def _quantiles(self, chances: Sequence[Fraction]) -> list[int]:
        """Return the quantile of the attacker's losses for each chance, found as the top of this file describes."""
        blocks, sums = self._first_blocks, self._sums
        chance_of_block = {key[1]: sums[key] for key in sums if isinstance(key, tuple) and key[0] == "block"}
        while True:
            found = list(map(Distribution(chance_of_block).quantile, chances))
            too_wide = {block for block in found if len(blocks.losses_in(block)) > 1}
            if not too_wide:
                return found
            narrower = blocks.split(map(blocks.losses_in, too_wide))
            chance_of_block = {block: chance for block, chance in chance_of_block.items() if block not in too_wide}
            chance_of_block |= self._chances_within(too_wide, blocks, narrower)
            blocks = narrower

    def _chances_within(self, chosen: set[int], blocks: "LossBlocks", narrower: "LossBlocks") -> Mapping[int, Any]:
        """Return the chance of each of the `narrower` blocks that lies within one of the `chosen` blocks."""

        def terms(end: Any) -> list[tuple[int, int]]:
            loss = self.process.losses(end).attacker
            return [(narrower.of(loss), 1)] if blocks.of(loss) in chosen else []

        return self.solution.sums(terms)

    @abstractmethod
    def _arguments(self) -> tuple[Any, ...]:
        """Return the constructor's arguments, by which a fight is compared, hashed and pickled."""

    def __eq__(self, other: object) -> bool:
        return self._arguments() == other._arguments() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._arguments())

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), self._arguments()


class LossBlocks:
    """A division of the losses 0, 1, 2, ... into blocks. A block is known by its greatest loss, which is its *cut*."""

    def __init__(self, cuts: Iterable[int]) -> None:
        self._cuts = sorted(set(cuts))

    def of(self, loss: int) -> int:
        """Return the block that holds this loss."""
        return self._cuts[bisect_left(self._cuts, loss)]

    def losses_in(self, block: int) -> range:
        """Return the losses that this block holds."""
        place = bisect_left(self._cuts, block)
        return range(self._cuts[place - 1] + 1 if place else 0, block + 1)

    def split(self, ranges: Iterable[range]) -> "LossBlocks":
        """Return a finer division, in which each of these ranges of losses is cut into narrow blocks of its own."""
        cuts = list(self._cuts)
        for losses in ranges:
            # Take the fewest runs that can get down to single losses, and then the fewest blocks for each run.
            runs = next(runs for runs in count(1) if _MOST_BLOCKS**runs >= len(losses))
            blocks = next(blocks for blocks in count(1) if blocks**runs >= len(losses))
            cuts += losses[:: -(blocks ** (runs - 1))]
            if losses.start:
                cuts.append(losses.start - 1)
        return LossBlocks(cuts)
