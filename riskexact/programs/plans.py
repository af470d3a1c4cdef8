"""The cases in which a program is checked, what is right in each, and how much work each is worth."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from riskexact.battles.battle import battle_of, require_runs
from riskexact.battles.process import tabulated
from riskexact.core import inputs
from riskexact.core.budget import Cost
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.evidence.causes import Suspect
from riskexact.evidence.mistakes import NEGATED, SWAPPED, SWAPPED_ARGUMENTS, WrongProgram, wrong_programs
from riskexact.evidence.significance import Chances
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import Losses, State, require_numeric
from riskexact.game.tactics import Tactics
from riskexact.programs.counterexamples import Task
from riskexact.programs.proofs.prover import REAL_PATHS
from riskexact.programs.results import LOSSES, SURVIVORS, WON, ResultReader, Returns
from riskexact.rolls.methods import require_rolls
from riskexact.rolls.roll import Roll

Shape = Callable[[State, Losses], Hashable]  # what is returned when the armies have had these losses


class Effort(NamedTuple):
    """The most paths of a proof with real faces and with hidden dice, and the trials of a sample."""

    real_paths: int
    hidden_paths: int
    trials: int


_A_CASE = Cost(seconds=0.12)  # at the least, to prove or sample it
_ROLL = Effort(REAL_PATHS, 60_000, 100_000)
_SMALL_BATTLE = Effort(30_000, 60_000, 50_000)
_LARGER_BATTLE = Effort(30_000, 3_000, 10_000)


class Cases(NamedTuple):
    """The armies with which a function is called: all up to the largest, or `only` some."""

    largest: BattleQuestion
    only: tuple[State, ...] = ()

    @classmethod
    def read(cls, up_to: Any, only: Any, rules: Any, tactics: Tactics) -> "Cases":
        """The cases that a user asked for, checked."""
        if only is not None and not (isinstance(only, Iterable) and (only := list(only))):
            raise RiskError(f"only lists the attackers and defenders to check, such as [(3, 2)], not {quoted(only)}")
        if only is None:
            given = [_armies(up_to, "up_to", "the most attackers and defenders, such as (6, 6)")]
        else:
            given = [_armies(each, "only", "a list of attackers and defenders, such as [(3, 2)]") for each in only]
        largest = BattleQuestion.read(*State(*map(max, zip(*given))), rules, tactics)
        require_numeric(largest.rules, "a check of a program")
        if (fewest := min(given)).attackers <= tactics.floor:
            where = f"up_to={fewest}" if only is None else f"{fewest} in only"
            raise RiskError(f"{where} leaves nothing to check, since {fewest.attackers} attackers never roll")
        return cls(largest, () if only is None else tuple(dict.fromkeys(given)))

    @property
    def size(self) -> int:
        attackers, defenders = self.largest.start
        return len(self.only) or (attackers - self.largest.tactics.floor) * defenders

    @property
    def listed(self) -> list[State]:
        """Those above the attacker's floor, smallest first."""
        attackers, defenders = self.largest.start
        every = product(range(self.largest.tactics.floor + 1, attackers + 1), range(1, defenders + 1))
        return sorted(self.only or map(State._make, every), key=lambda case: case.armies)


def _armies(pair: Any, name: str, meaning: str) -> State:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise RiskError(f"{name} must be {meaning}, not {quoted(pair)}")
    return State(*(inputs.armies(armies, f"each of {name}", 1) for armies in pair))


class Plan:
    """A check of one "roll", or of the whole "battle", from each case."""

    def __init__(self, noun: str, asked: Cases, returns: Returns, trials: int | None, untested: str = "") -> None:
        largest = asked.largest
        (_A_CASE * asked.size).require("give a smaller up_to")
        if noun == "battle":
            require_runs(largest, 4)
        elif largest.rules.defender_chooses:
            raise RiskError("a single roll has no best choice of dice outside a battle; use assert_battles")
        else:
            require_rolls(largest.matchups.values())
        self.noun, self.largest, self.returns, self.untested = noun, tabulated(largest), returns, untested
        self.reader = ResultReader(returns, is_battle=noun == "battle")
        self.trials = trials  # of each sample, if the user gave them
        self.is_of_all = not asked.only
        # A battle may end before its first roll, but a roll that the rules forbid has no right answer.
        self.cases = [case for case in asked.listed if noun == "battle" or not self.largest.is_over(case)]
        if forbidden := [case for case in asked.only if case not in self.cases]:
            raise RiskError(f"the rules allow no roll with the armies {forbidden[0]}")

    def telling_cases(self) -> list[State]:
        """A few cases that between them tell the known mistakes apart."""
        return [case for case in self.cases if self._is_small(case) or case == self.cases[-1]]

    def right(self, case: State) -> Chances:
        """The chance of each outcome that the function should return."""
        return self._losses(case).map(partial(self._returned, case)).unreduced

    def effort(self, case: State) -> Effort:
        effort = _ROLL if self.noun == "roll" else _SMALL_BATTLE if self._is_small(case) else _LARGER_BATTLE
        return effort._replace(trials=self.trials or effort.trials)

    def subject(self, case: State) -> Task:
        return Task(self._question(case), case, partial(self._returned, case), self.returns.verb)

    def suspects(self) -> Iterator[Suspect]:
        """The known mistakes in the dice, and in what is returned."""
        shapes: list[Shape]
        shapes, floor = [self._returned], self.largest.tactics.floor
        if self.returns is WON:  # a wrong program may wipe out both sides, and ask about either
            shapes.append(lambda case, lost: case.after(lost).attackers > floor)
        for program, shape in product(wrong_programs(self.largest.rules, self.largest.tactics, self.noun), shapes):
            yield _suspect(program.mistake, program.roll if self.noun == "roll" else program.battle, shape)
        for mistake, shape in self._wrong_returns():
            yield _suspect(mistake, lambda case: self._losses(case).unreduced, shape)
        yield from self._with_swapped_arguments()

    def _with_swapped_arguments(self) -> Iterator[Suspect]:
        """A right function of (defenders, attackers), which may also return the defender's number first."""
        right = WrongProgram(SWAPPED_ARGUMENTS, self.largest.rules, self.largest.tactics)
        if right.rules.defender_chooses or right.tactics.conditions:
            return
        shapes: list[Shape] = [self._returned]
        if self.returns is not WON:
            shapes.append(lambda case, lost: self._returned(case, lost)[::-1])  # type: ignore[index]
        for shape in shapes:
            as_meant = _suspect(right.mistake, right.roll if self.noun == "roll" else right.battle, shape).predict
            yield Suspect(right.mistake, lambda case, as_meant=as_meant: as_meant(State(*case[::-1])))  # type: ignore[misc]

    def _wrong_returns(self) -> Iterator[tuple[str, Shape]]:
        shape: Any = self._returned
        if self.returns is WON:
            yield "it returns whether the defender won", lambda case, lost: not shape(case, lost)
            return
        other = SURVIVORS if self.returns is LOSSES else LOSSES
        advice = f"; give returns={other.name!r}" if self.noun == "battle" else ", and not the losses"
        if self.reader.names_its_quantity:  # another `returns` would contradict the names
            advice = f", under the names of the {self.returns.name}"
        yield (
            f"it returns {other.meaning}{advice}",
            lambda case, lost: other.from_losses(self.largest.starting_at(*case), lost),
        )
        yield SWAPPED, lambda case, lost: shape(case, lost)[::-1]
        yield NEGATED, lambda case, lost: (-lost.attacker, -lost.defender)

    def _returned(self, case: State, lost: Losses) -> Hashable:
        return self.returns.from_losses(self.largest.starting_at(*case), lost)

    def _losses(self, case: State) -> Distribution[Losses]:
        question = self._question(case)
        return Roll(question) if isinstance(question, RollQuestion) else battle_of(question).losses

    def _question(self, case: State) -> Question:
        battle = self.largest.starting_at(*case)
        return battle if self.noun == "battle" else RollQuestion(battle.rules, battle.dice(case))

    def _is_small(self, case: State) -> bool:
        """Whether the case is within the smallest battle that can make the roll of all the dice twice."""
        corner = self.largest.full_dice_corner
        return case.attackers <= corner.attackers + 1 and case.defenders <= corner.defenders + 1


def _suspect(mistake: str, losses: Callable[[State], Any], shape: Shape) -> Suspect:
    return Suspect(mistake, lambda case: Distribution(losses(case)).map(partial(shape, case)).unreduced)
