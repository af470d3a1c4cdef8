"""The statistics of any fight, each defined by the distribution of where its chain ends."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from sympy import Expr

from riskexact.battles.fast.loss_blocks import LossBlocks
from riskexact.core import budget, inputs
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError
from riskexact.core.results import Displayed
from riskexact.core.values import Ratio, Unreduced, exact
from riskexact.game.rules import Losses, State, Survivors, best_first
from riskexact.markov.forward import Solution, Terms
from riskexact.markov.processes import Process, S


class Fighting(Process[S]):
    """A process in which armies fight, and each step is a roll. It says what each of its ends means."""

    armies: State  # of both sides, at the start

    @abstractmethod
    def is_won(self, end: S) -> bool: ...

    @abstractmethod
    def survivors(self, end: S) -> Survivors: ...

    @abstractmethod
    def losses(self, end: S) -> Losses: ...

    def payoff(self, end: S) -> Any:
        return int(self.is_won(end))


class End(NamedTuple):
    """One way in which a fight can end."""

    is_won: bool
    survivors: Survivors
    losses: Losses


class Extent(NamedTuple):
    """About how many ends a fight has, and how many bits their chances have."""

    ends: int
    bits: float


class Fight(Displayed):
    """The exact statistics of a battle, a campaign, a best stop or a best assault.

    Each is worked out when it is first asked for. A subclass gives the process, and its solution.
    """

    process: Fighting[Any]
    solution: Solution
    extent: Extent
    may_stop_short: bool  # whether anything can make the attacker stop with armies left

    @cached_property
    def win_probability(self) -> Expr:
        """The chance that no defender is left, or no more than `until`."""
        if "_sums" in vars(self):  # which hold the answer, so spare a run
            return exact(self._sum("won"))
        return exact(self.unreduced_win)

    @cached_property
    def unreduced_win(self) -> Unreduced:
        is_won = self.process.is_won
        return self.solution.sums(lambda end: [("won", 1)] if is_won(end) else (), is_all=True).get("won", Ratio(0))

    @cached_property
    def wipeout_probability(self) -> Expr:
        """The chance that no attacker is left, short of a win."""
        return exact(self._sum("wiped out"))

    @cached_property
    def stop_probability(self) -> Expr:
        """The chance that the attacker stops short of a win with armies left."""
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
        """The chance of each number of armies left, from the attacker's best to the worst."""
        return self.ends.map(lambda end: end.survivors)

    @cached_property
    def losses(self) -> Distribution[Losses]:
        """The chance of each side's losses, in the same order."""
        lost = self.ends.map(lambda end: end.losses).unreduced
        return Distribution(
            {each: lost[each] for each in sorted(lost, key=lambda each: (-each.defender, each.attacker))}
        )

    @cached_property
    def expected_losses(self) -> Losses:
        """The mean losses of each side."""
        return Losses(*(exact(armies - self._sum((side, 1))) for side, armies in enumerate(self.process.armies)))

    @cached_property
    def loss_variance(self) -> Losses:
        """The variance of each side's losses."""
        self._require_variance()
        means, squares = ([self._sum((side, power)) for side in (0, 1)] for power in (1, 2))
        return Losses(*(exact(square - mean * mean) for square, mean in zip(squares, means)))

    @cached_property
    def expected_losses_given_win(self) -> Losses:
        """The mean losses in the fights that the attacker wins. Raises RiskError if there are none."""
        if not (won := self._sum("won")):
            raise RiskError("the attacker cannot win here, so there are no losses given a win")
        spared = (self._sum((side, "in wins")) / won for side in (0, 1))
        return Losses(*(exact(armies - mean) for armies, mean in zip(self.process.armies, spared)))

    @cached_property
    def expected_rolls(self) -> Expr:
        """The mean number of rolls."""
        return exact(self.solution.expected_steps)

    def chance_of_losing(self, at_least: int) -> Expr:
        """The chance that the attacker loses at least so many armies."""
        return self.chances_of_losing([at_least])[0]

    def chances_of_losing(self, counts: Iterable[int]) -> list[Expr]:
        """`chance_of_losing` for each of the counts, in one run of the chain."""
        return self._chances_of_reaching(counts, "the armies lost", lambda end: self.process.losses(end).attacker)

    def chance_of_winning_with(self, at_least: int) -> Expr:
        """The chance that the attacker wins with at least so many armies left."""
        return self.chances_of_winning_with([at_least])[0]

    def chances_of_winning_with(self, counts: Iterable[int]) -> list[Expr]:
        """`chance_of_winning_with` for each of the counts, in one run of the chain."""

        def left_in_a_win(end: Any) -> int:
            return int(self.process.survivors(end).attackers) if self.process.is_won(end) else -1

        return self._chances_of_reaching(counts, "the armies left", left_in_a_win)

    def loss_quantile(self, chance: object) -> int:
        """The fewest armies such that the attacker loses no more, with at least this chance.

        >>> import riskexact as rx
        >>> rx.battle(10, 10).loss_quantile("50%")
        8
        """
        return self.loss_quantiles([chance])[0]

    def loss_quantiles(self, chances: Iterable[object]) -> list[int]:
        """`loss_quantile` for each of the chances, in few runs of the chain."""
        return self._quantiles([inputs.chance(chance, "a quantile") for chance in inputs.one_or_many(chances)])

    def require_ends(self) -> None:
        """Refuse to hold the chance of every end at once."""
        budget.held(*self.extent).require("a fight this large gives its statistics, but no list of its ends")

    def _require_variance(self) -> None:
        """Refuse a variance that is far more work than the means."""

    @cached_property
    def _sums(self) -> Mapping[Hashable, Unreduced]:
        """All the sums that the statistics need, from one run."""
        return self.solution.sums(self._terms)

    def _sum(self, key: Hashable) -> Unreduced:
        return self._sums.get(key, Ratio(0))

    def _terms(self, end: Any) -> Iterator[tuple[Hashable, int]]:
        """The sums that an end belongs to. Moments are of the armies spared, since one side's are mostly 0."""
        process = self.process
        is_won, losses = process.is_won(end), process.losses(end)
        yield ("block", self._blocks.of(losses.attacker)), 1
        if is_won:
            yield "won", 1
        elif process.survivors(end).attackers == 0:
            yield "wiped out", 1
        for side, spared in enumerate(process.armies.after(losses)):
            if spared:
                yield from [((side, 1), spared), ((side, 2), spared**2)]
                if is_won:
                    yield (side, "in wins"), spared

    def _chances_of_reaching(self, counts: Iterable[int], name: str, measure: Callable[[Any], int]) -> list[Expr]:
        """For each count, the chance that the measure of the end is at least that."""
        least = [inputs.whole(count, name) for count in inputs.one_or_many(counts)]
        distinct = set(least)
        sums = self.solution.sums(lambda end: [(n, 1) for n in distinct if measure(end) >= n]) if least else {}
        return [exact(sums.get(count, 0)) for count in least]

    @cached_property
    def _blocks(self) -> LossBlocks:
        return LossBlocks.even(self.process.armies.attackers)

    def _quantiles(self, levels: Sequence[Fraction]) -> list[int]:
        """Find the block of each quantile, then run again and tell apart smaller blocks within those alone."""
        blocks, sums = self._blocks, self._sums
        lost = {key[1]: sums[key] for key in sums if isinstance(key, tuple) and key[0] == "block"}
        while True:
            found = list(map(Distribution(lost).quantile, levels))
            if not (opened := {block for block in found if blocks.first(block) < block}):
                return found
            lost = {block: chance for block, chance in lost.items() if block not in opened}
            parts = blocks.split(opened)
            lost |= self.solution.sums(self._within(blocks, opened, parts))
            blocks = parts

    def _within(self, blocks: LossBlocks, opened: set[int], parts: LossBlocks) -> Terms:
        """The terms that give the chance of each part of the opened blocks."""

        def terms(end: Any) -> list[tuple[int, int]]:
            loss = self.process.losses(end).attacker
            return [(parts.of(loss), 1)] if blocks.of(loss) in opened else []

        return terms

    @abstractmethod
    def _arguments(self) -> tuple[Any, ...]:
        """Those of the constructor, which decide all the results."""

    def __eq__(self, other: object) -> bool:
        return self._arguments() == other._arguments() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._arguments())

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), self._arguments()
