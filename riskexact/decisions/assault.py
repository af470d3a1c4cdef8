"""Several stacks against one territory, with the best stack chosen before each roll.

    chance(stacks, d) = max over the stacks that can roll of  sum of p(i, j) chance(stacks less i, d - j)

The order of the stacks does not matter, so a state lists them from the largest down.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from sympy import Expr

from riskexact.battles.integer_weights import powers_of
from riskexact.battles.roll_steps import RollSteps
from riskexact.core import inputs, limits
from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value, exact
from riskexact.core.writing import in_short
from riskexact.estimates.decisions import assault_states, check_best_assault
from riskexact.game.armies import Losses, State
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import require_numeric
from riskexact.markov.induction import Options, Step, backward_induction, leading_from

Stacks = tuple[int, ...]


class AssaultState(NamedTuple):
    stacks: Stacks
    defenders: int


def best_assault(
    stacks: Sequence[int], defenders: int, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> "Assault":
    """The greatest chance of taking a territory from several neighbours, and which to roll from.

    Parameters
    ----------
    stacks : sequence of int
        The attackers in each neighbour, up to four. Each roll is made by one stack alone.
    defenders, rules, keep, stop_at
        As `battle` takes them. `keep` and `stop_at` hold for each stack. The dice must be numbered.

    Returns
    -------
    Assault
        It has `win_probability`, the chance `in_turn` of rolling the stacks in the order given,
        and `stack(stacks, defenders)`, which is the index of the stack to roll from.

    Raises
    ------
    RiskError
        If an argument cannot be read, or the assault is over a limit.

    Examples
    --------
    >>> import riskexact as rx
    >>> assault = best_assault([5, 3], 6)
    >>> rx.as_decimal(assault.win_probability), rx.as_decimal(assault.in_turn)
    ('0.66308', '0.66091')
    >>> assault.stack([2, 3], 5)
    1
    """
    sizes = _read_stacks(stacks)
    limits.STACKS.check(len(sizes))
    question = BattleQuestion.read(max(sizes), inputs.armies(defenders, "defenders", 1), rules, keep, stop_at)
    require_numeric(question.rules, "the best assault")
    check_best_assault(question, sizes)
    return _Induction(question, sizes).solved()


@dataclass(frozen=True, repr=False)
class Assault(Displayed):
    """The best use of several stacks, as `best_assault` returns it."""

    stacks: Stacks
    question: BattleQuestion  # the battle of the largest stack alone
    best: Ratio
    one_by_one: Ratio
    openings: tuple[Ratio | None, ...]  # the chance if each stack makes the first roll. None if it cannot roll
    first_outcomes: tuple[Losses, ...] = field(compare=False)
    best_sizes: Mapping[AssaultState, int] = field(compare=False)  # of the stack to roll from

    @property
    def win_probability(self) -> Expr:
        """The chance of taking the territory with the best choices."""
        return exact(self.best)

    @property
    def in_turn(self) -> Expr:
        """The chance if each roll is made by the first stack that can, in the order given."""
        return exact(self.one_by_one)

    def stack(self, stacks: Sequence[int], defenders: int) -> int | None:
        """The index of the best of these stacks to roll from, or None if the assault is over.

        Of equally good stacks it is the largest, and of equally large ones the first.
        """
        sizes, defenders = _read_stacks(stacks), inputs.whole(defenders, "defenders")
        is_smaller = len(sizes) == len(self.stacks) and all(map(int.__le__, sorted(sizes), sorted(self.stacks)))
        if not is_smaller or defenders > self.question.start.defenders:
            most = f"{list(self.stacks)} against {self.question.start.defenders}"
            raise RiskError(
                f"this plan is for stacks up to {most}, not for {quoted(stacks)} against {quoted(defenders)}"
            )
        size = self.best_sizes.get(AssaultState(_largest_first(_at_least(self.question, sizes)), defenders))
        return None if size is None else sizes.index(size)

    def __repr__(self) -> str:
        return f"<Best assault of {list(self.stacks)} v {self.question.start.defenders}: win {in_short(self.best)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"P(\text{win, at best})", self.best), (r"P(\text{win, in turn})", self.one_by_one)]


class _Induction:
    """Values are the chance of a win, times base^(armies in all), as in battles/backward.py."""

    def __init__(self, question: BattleQuestion, stacks: Stacks) -> None:
        self._question, self._given, self._rolls = question, stacks, RollSteps(question)
        self._roll = cache(lambda size, defenders: self._rolls.roll(State(size, defenders)))
        self._start = AssaultState(_at_least(question, stacks), question.start.defenders)
        self._spent = len(stacks) * question.fewest_attackers  # armies that are never lost, and need no factor
        armies = sum(self._start.stacks) + self._start.defenders - self._spent
        self._powers = powers_of(self._rolls.base, armies)

    def solved(self) -> Assault:
        stacks, defenders = self._start
        after = cache(lambda stacks, index, lost: _largest_first(_less(stacks, index, lost)))

        def options(state: AssaultState) -> Options[Any] | None:
            steps = [self._step(state, state.stacks.index(size), after) for size in self._able(state)]
            return Options(steps) if steps else None

        values, best_sizes = {}, {}
        states = progress(self._states(), "states", assault_states(self._question, stacks))
        for state, value, choices in backward_induction(states, options, self._payoff):
            values[state] = value
            if choices:
                best_sizes[state] = self._able(state)[choices[0]]

        def opening(index: int) -> Ratio | None:
            if not self._roll(stacks[index], defenders):
                return None
            return Ratio(self._step(self._start, index, after).value(values.__getitem__)[0], self._powers[-1])

        best = AssaultState(_largest_first(stacks), defenders)
        outcomes = tuple(self._roll(best_sizes[best], defenders).outcomes) if best in best_sizes else ()  # type: ignore[union-attr]
        chances = Ratio(values[best], self._powers[-1]), self._in_turn(), tuple(map(opening, range(len(stacks))))
        return Assault(self._given, self._question, *chances, outcomes, best_sizes)

    def _in_turn(self) -> Ratio:
        def step(state: AssaultState) -> Step[Any] | None:
            able = (index for index, size in enumerate(state.stacks) if self._roll(size, state.defenders))
            return next((self._step(state, index, _less) for index in able), None)

        states = sorted(leading_from(self._start, lambda state: step(AssaultState(*state))))
        *_, (_, value, _) = backward_induction(map(AssaultState._make, states), step, self._payoff)
        return Ratio(value, self._powers[-1])

    def _able(self, state: AssaultState) -> list[int]:
        """The different sizes of the stacks that can roll."""
        return [size for size in dict.fromkeys(state.stacks) if self._roll(size, state.defenders)]

    def _step(self, state: AssaultState, index: int, after: Callable[[Stacks, int, int], Stacks]) -> Step[Any]:
        stacks, defenders = state
        outcomes, rule, _ = self._roll(stacks[index], defenders)  # type: ignore[misc]
        return Step([(after(stacks, index, lost), defenders - won) for lost, won in outcomes], rule)

    def _payoff(self, end: AssaultState) -> int:
        return 0 if end.defenders else self._powers[sum(end.stacks) - self._spent]

    def _states(self) -> Iterator[AssaultState]:
        """Every state up to the start, each after all that it can lead to."""
        lineups: Iterable[Stacks] = [()]
        for most in _largest_first(self._start.stacks):
            sizes = range(self._question.fewest_attackers, most + 1)
            lineups = [(*larger, size) for larger in lineups for size in sizes if not larger or size <= larger[-1]]
        return (AssaultState(stacks, d) for stacks in lineups for d in range(self._start.defenders + 1))


def _read_stacks(given: object) -> Stacks:
    if isinstance(given, str | bytes | Mapping | set | frozenset) or not (sizes := inputs.one_or_many(given)):
        raise RiskError(f"stacks lists the attackers in each, such as [5, 3], not {quoted(given)}")
    return tuple(inputs.armies(size, "the attackers in a stack") for size in sizes)


def _at_least(question: BattleQuestion, stacks: Stacks) -> Stacks:
    """Stacks that are too small to roll are all alike, so count them as the smallest that a roll can leave."""
    return tuple(max(size, question.fewest_attackers) for size in stacks)


def _largest_first(stacks: Stacks) -> Stacks:
    return tuple(sorted(stacks, reverse=True))


def _less(stacks: Stacks, index: int, lost: int) -> Stacks:
    return (*stacks[:index], stacks[index] - lost, *stacks[index + 1 :])
