"""Several stacks against one territory, with the best stack chosen before each roll.

    chance(stacks, d) = max over the stacks that can roll of  sum of p(i, j) chance(stacks less i, d - j)

The order of the stacks does not matter, so a state lists them from the largest down.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Unpack

from sympy import Expr

from riskexact.battles.fights import Extent, Fight, Fighting
from riskexact.battles.process import BattleProcess, rolls_cost, size_of, tabulated, tabulation_cost
from riskexact.core import budget, inputs, limits
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_short
from riskexact.core.values import Ratio, Value, exact
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Losses, State, Survivors, require_numeric
from riskexact.game.tactics import ASSAULT, TacticsOptions
from riskexact.markov.forward import ForwardPass, Solution
from riskexact.markov.induction import Play, best_play, induction_cost
from riskexact.markov.processes import Action, Decision, Lottery, Played, Size

Stacks = tuple[int, ...]


class AssaultState(NamedTuple):
    stacks: Stacks
    defenders: int


def best_assault(
    stacks: Sequence[int], defenders: int, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> "Assault":
    """The greatest chance of taking a territory from several neighbours, and which to roll from.

    Parameters
    ----------
    stacks : sequence of int
        The attackers in each neighbour. Each roll is made by one stack alone.
    defenders, rules, **tactics
        As `battle` takes them, but for `stop_when`. `keep` and `stop_at` hold for each stack.
        The dice must be numbered.

    Returns
    -------
    Assault
        It has `win_probability`, the chance `in_turn` of rolling the stacks in the order given,
        `stack(stacks, defenders)`, which is the index of the stack to roll from, and all the
        statistics of a battle, in which the attackers are those of all the stacks together.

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
    sizes = read_stacks(stacks)
    defenders = inputs.armies(defenders, "defenders", 1)
    question = BattleQuestion.read(max(sizes), defenders, rules, ASSAULT.read(tactics))
    require_numeric(question.rules, "the best assault")
    _cost(question, sizes).require("use fewer armies or stacks")
    return Assault(sizes, tabulated(question))


class AssaultProcess(Fighting[AssaultState]):
    """An action is a roll from one stack. They are listed from the largest stack down, which so wins a tie."""

    def __init__(self, stacks: Stacks, question: BattleQuestion) -> None:
        self._battle, self._fewest = BattleProcess(question), question.fewest_attackers
        self.roll = cache(lambda size, defenders: self._battle.roll(State(size, defenders)))
        self._after = cache(lambda stacks, index, lost: self._in_order(_less(stacks, index, lost)))
        self.armies = State(sum(stacks), question.start.defenders)
        self.start = self.state_of(stacks, question.start.defenders)

    def state_of(self, stacks: Stacks, defenders: int) -> AssaultState:
        """Stacks that are too small to roll are all alike, so they count as the smallest that a roll can leave."""
        return AssaultState(self._in_order(tuple(max(size, self._fewest) for size in stacks)), defenders)

    def able(self, state: AssaultState) -> list[int]:
        """The different sizes of the stacks that can roll, with an action for each."""
        return [size for size in dict.fromkeys(state.stacks) if self.roll(size, state.defenders)]

    def actions(self, state: AssaultState) -> Sequence[Action[AssaultState]]:
        stacks, defenders = state
        found = []
        for size in self.able(state):
            roll, index = self.roll(size, defenders), stacks.index(size)
            assert roll is not None
            after = [AssaultState(self._after(stacks, index, lost), defenders - won) for lost, won in roll.losses]
            found.append(Action(after, roll))
        return found

    def level(self, state: AssaultState) -> int:
        return sum(state.stacks) + state.defenders

    def lotteries(self) -> Iterable[Lottery | Decision]:
        return self._battle.lotteries()

    def is_won(self, end: AssaultState) -> bool:
        return self._battle.is_won(State(0, end.defenders))

    def losses(self, end: AssaultState) -> Losses:
        return Losses(sum(self.start.stacks) - sum(end.stacks), self.start.defenders - end.defenders)

    def survivors(self, end: AssaultState) -> Survivors:
        return Survivors(*self.armies.after(self.losses(end)))

    def _in_order(self, stacks: Stacks) -> Stacks:
        return tuple(sorted(stacks, reverse=True))


class _AnyAssault(AssaultProcess):
    """The same with every state up to the start, so that the solution serves any smaller assault."""

    @property
    def levels(self) -> range:
        return range(min(self._lineups), self.level(self.start) + 1)

    def states(self, level: int) -> Iterable[AssaultState]:
        defenders = range(self.start.defenders + 1)
        return (AssaultState(stacks, d) for d in defenders for stacks in self._lineups.get(level - d, ()))

    @cached_property
    def _lineups(self) -> dict[int, list[Stacks]]:
        """The stacks that there can be, by their armies in all."""
        lineups: list[Stacks] = [()]
        for most in self.start.stacks:
            lineups = [(*larger, n) for larger in lineups for n in range(self._fewest, min((most, *larger[-1:])) + 1)]
        by_armies = defaultdict(list)
        for stacks in lineups:
            by_armies[sum(stacks)].append(stacks)
        return by_armies


class _InTurn(AssaultProcess):
    """The stacks keep their order, and the first that can roll does."""

    def able(self, state: AssaultState) -> list[int]:
        return super().able(state)[:1]

    def _in_order(self, stacks: Stacks) -> Stacks:
        return stacks


class Assault(Fight):
    """The best use of several stacks, as `best_assault` returns it, with all the statistics of a `Battle`."""

    def __init__(self, stacks: Stacks, question: BattleQuestion) -> None:
        self.stacks, self.question = stacks, question  # which is the battle of the largest stack alone
        self.may_stop_short = question.may_stop_short
        together = _together(question, stacks)
        self.extent = Extent(together.armies_at_stake, together.bits)

    @cached_property
    def process(self) -> AssaultProcess:  # type: ignore[override]
        return _AnyAssault(self.stacks, self.question)

    @cached_property
    def solution(self) -> Solution:  # type: ignore[override]
        return ForwardPass(Played(self.process, self._play.choices))

    @cached_property
    def _play(self) -> Play[AssaultState]:
        return best_play(self.process)

    @property
    def unreduced_win(self) -> Ratio:
        return self._play.value

    @cached_property
    def one_by_one(self) -> Ratio:
        return best_play(_InTurn(self.stacks, self.question)).value

    @property
    def in_turn(self) -> Expr:
        """The chance if each roll is made by the first stack that can, in the order given."""
        return exact(self.one_by_one)

    @property
    def openings(self) -> tuple[Ratio | None, ...]:
        """The chance if each stack makes the first roll. None if it cannot roll."""
        by_size = dict(zip(self.process.able(self.process.start), self._play.openings))
        return tuple(map(by_size.get, self.stacks))

    def stack(self, stacks: Sequence[int], defenders: int) -> int | None:
        """The index of the best of these stacks to roll from, or None if the assault is over.

        Of equally good stacks it is the largest, and of equally large ones the first.
        """
        sizes, defenders = read_stacks(stacks), inputs.whole(defenders, "defenders")
        is_smaller = len(sizes) == len(self.stacks) and all(map(int.__le__, sorted(sizes), sorted(self.stacks)))
        if not is_smaller or defenders > self.question.start.defenders:
            most = f"{list(self.stacks)} against {self.question.start.defenders}"
            raise RiskError(
                f"this plan is for stacks up to {most}, not for {quoted(stacks)} against {quoted(defenders)}"
            )
        state = self.process.state_of(sizes, defenders)
        choices = self._play.choices.get(state)
        return sizes.index(self.process.able(state)[choices[0]]) if choices else None

    def _arguments(self) -> tuple[Any, ...]:
        return self.stacks, self.question

    def __repr__(self) -> str:
        armies = f"{list(self.stacks)} v {self.question.start.defenders}"
        return f"<Best assault of {armies}: win {in_short(self.unreduced_win)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"P(\text{win, at best})", self.unreduced_win), (r"P(\text{win, in turn})", self.one_by_one)]


def read_stacks(given: object) -> Stacks:
    if isinstance(given, str | bytes | Mapping | set | frozenset) or not (sizes := inputs.one_or_many(given)):
        raise RiskError(f"stacks lists the attackers in each, such as [5, 3], not {quoted(given)}")
    limits.STACKS.check(len(sizes))
    return tuple(inputs.armies(size, "the attackers in a stack") for size in sizes)


def _less(stacks: Stacks, index: int, lost: int) -> Stacks:
    return (*stacks[:index], stacks[index] - lost, *stacks[index + 1 :])


def _together(question: BattleQuestion, stacks: Stacks) -> BattleQuestion:
    """The battle with as many armies at stake."""
    floor = question.tactics.floor
    return question.starting_at(floor + sum(max(0, size - floor) for size in stacks), question.start.defenders)


def _cost(question: BattleQuestion, stacks: Stacks) -> Cost:
    lineups = [1]  # the ways to fill the smaller stacks, by the largest of them
    for most in sorted(max(0, size - question.fewest_attackers) for size in stacks):
        lineups = list(accumulate(lineups + [0] * (most + 1 - len(lineups))))
        if lineups[-1] > 10**15:
            break
    states, together = sum(lineups) * (question.start.defenders + 1), _together(question, stacks)
    size, actions = size_of(question, with_choices=True), min(len(stacks), max(stacks))
    width = min(states, 2 * states * (question.rules.most_pairs + 1) // together.armies_at_stake)
    induction = induction_cost(Size(states, actions * size.products, together.bits, width))
    listing = budget.steps(states * actions, overhead=3 + len(stacks) / 10)
    choices = budget.held(states + sum(lineups) * actions * len(stacks) / 10, overhead=250)
    return rolls_cost(question) + tabulation_cost(question) + induction + listing + choices
