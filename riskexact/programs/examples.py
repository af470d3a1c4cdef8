"""Dice with which a wrong program visibly breaks the rules.

An example is only ever sought for a program that has already failed, and never decides a verdict.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from random import Random
from statistics import fmean
from typing import NamedTuple

from riskexact.core.errors import UsersError
from riskexact.core.outcomes import label
from riskexact.evidence import causes
from riskexact.game.armies import Losses, State
from riskexact.game.dice import Die
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import Matchup
from riskexact.programs.proofs.prover import FAULTS_OF_A_PROGRAM, Call, Prover
from riskexact.programs.proofs.replay import Replay, Run
from riskexact.programs.proofs.scripts import MOST_FORKS, Fork
from riskexact.programs.roles import Reading, Role, as_used, readings, roles_of
from riskexact.simulation.referee import judge

_RANDOM_RUNS = 3_000  # to search, where there is no proof
_MOST_DRAWS = 12  # in one roll
_MOST_ROLLS = 4
_MOST_TRIES = 5


class Task(NamedTuple):
    """What a program was asked, and how its outcomes follow from the armies lost."""

    question: Question
    armies: State | None  # a bare roll has none
    reshape: Callable[[Losses], Hashable]  # raises UsersError if the caller's own mapping fails
    verb: str


class _Throw(NamedTuple):
    attack: list[int]
    defend: list[int]

    def __str__(self) -> str:
        return " against ".join(", ".join(map(str, faces)) for faces in self)


class Example(NamedTuple):
    """What the draws of a wrong program show: a sentence about dice, and a fault that is certain. Each may be empty."""

    sentence: str = ""
    fault: str = ""

    def with_causes(self, found: list[str]) -> str:
        """The known mistakes that were found, or else the certain fault."""
        if found or not self.fault:
            return causes.in_words(found)
        return f"Certain cause: {self.fault}. Another mistake may show once that is mended."


def example(prover: Prover, call: Call, subject: Task, runs: Sequence[Run] = ()) -> Example:
    """Dice that show the fault, if the draws can be recognised as dice. `runs` are a proof's."""
    rules = subject.question.rules
    if rules.defender_chooses or any(isinstance(die, Die) and die.reroll for die in rules.dice):
        return Example()  # the number of dice then depends on the throw
    # A failure must not be lost because the function raises, or cannot be followed, on some path.
    with suppress(*FAULTS_OF_A_PROGRAM), prover.replaying(call.guarded()) as replay:
        rng = Random(0)
        some = runs or [replay([rng.getrandbits(30) for _ in range(MOST_FORKS // 4)]) for _ in range(_RANDOM_RUNS)]
        shuffled = rng.sample(some, len(some))  # or every example would be all ones
        search = _Search(replay, subject, sorted(shuffled, key=lambda run: len(run.picks)), are_all=bool(runs))
        return Example(search.sentence() or "", search.fault)
    return Example()


class _Search:
    def __init__(self, replay: Replay, subject: Task, runs: list[Run], are_all: bool) -> None:
        self._replay, self._subject, self._runs, self._are_all = replay, subject, runs, are_all
        self.fault = ""  # one that the search has made certain
        self._advantage = _advantages(subject)
        self._readings: dict[object, list[Reading]] = {}

    def sentence(self) -> str | None:
        first, shortest = self._matchup(self._start), self._runs[0]
        if len(shortest.forks) > _MOST_DRAWS or not shortest.forks:
            return None
        if (shift := _shift(shortest.forks[: len(first.dice)], first)) is None:
            return self._of_wrong_faces(shortest.forks, first)
        if self._is_one_roll and all(run.forks == shortest.forks for run in self._runs):
            return self._of_one_roll(first, shortest.forks)
        if isinstance(self._subject.question, RollQuestion):
            return None
        if len(shortest.forks) < len(first.dice):
            roles = roles_of(self._replay, (), shortest.forks, self._advantage, is_last=False)
            return self._of_wrong_dice(roles, first, shift)
        # Roles are first taken from any run that reaches a state, and then checked for the run itself.
        found = (run for run in self._runs if self._of_battle(run, lambda state, before: (state, len(before))))
        checked = (self._of_battle(run, lambda state, before: before) for run in islice(found, _MOST_TRIES))
        return next(filter(None, checked), None)

    def _of_wrong_faces(self, forks: Sequence[Fork], each: Matchup) -> str | None:
        """A remark on a program that makes a draw for each die, but from another range."""
        dice, faces, values = each.attack.real_dice + each.defend.real_dice, forks[0].faces, forks[0].options
        if not (len(set(forks)) == len(set(dice)) == 1 and isinstance(faces, range)) or values == dice[0].sides:
            return None
        fault = f"of its draws has {values:,} values, from {faces.start:,} to {faces.stop - 1:,}"
        fault += f", but a die has {dice[0].sides} sides"
        # Without re-rolls, every chance is so many of values^draws. With them, a die still needs its number of values.
        can_be_fair = pow(values, MOST_FORKS, dice[0].sides) == 0 or not self._are_all
        if len(forks) >= len(dice) and (not can_be_fair or (len(forks) == len(dice) and values < dice[0].sides)):
            self.fault = f"each {fault}"
        return f"Each {fault}." if len(forks) == len(dice) or self.fault else None

    def _of_one_roll(self, each: Matchup, forks: tuple[Fork, ...]) -> str | None:
        if (shift := _shift(forks, each)) is None:
            return None
        counts = len(each.attack.dice), len(each.defend.dice)
        roles = roles_of(self._replay, (), forks, self._advantage, is_last=True)
        runs, possible = self._runs, _fitting(readings(roles, *counts), forks, each)
        if not possible and len(forks) == sum(counts) and len(set(forks)) == 1:
            # Whose dice they are does not matter if they all show the same face.
            runs = [self._replay([pick] * len(forks)) for pick in range(min(forks[0].options, 20))][::-1]
            possible = [Reading(tuple(range(counts[0])), tuple(range(counts[0], len(forks))))]
        if not possible:
            return self._of_wrong_dice(roles, each, shift)
        for run in runs:
            throw = _only_throw(run, 0, possible, shift)
            if throw and run.outcome != (right := self._subject.reshape(judge(each, *throw))):
                return self._said([throw], run, f"the rules say {label(right)}")
        return None

    def _of_wrong_dice(self, roles: list[Role], each: Matchup, shift: int) -> str | None:
        """The shortest run, if each of its draws is seen to be a die, and they are too many or too few."""
        used, counts = as_used(roles), (len(each.attack.dice), len(each.defend.dice))
        if not all(used) or len(used.attack + used.defend) < len(roles) or len(roles) == sum(counts):
            return None
        run = self._runs[0]
        dice = f"{counts[0]} {'die' if counts[0] == 1 else 'dice'} against {counts[1]}"
        self.fault = f"it rolls {len(used.attack)} against {len(used.defend)} where the rules have {dice}"
        return self._said([_throw(run, 0, used, shift)], run, f"by the rules it is {dice}")

    def _of_battle(self, run: Run, key: Callable[[State, tuple[int, ...]], object]) -> str | None:
        """Follow the run by the rules, roll by roll, for as long as its draws are the dice that they ask for."""
        question, state, used, throws = self._subject.question, self._start, 0, list[_Throw]()
        assert isinstance(question, BattleQuestion)
        while not question.is_over(state):
            if used == len(run.picks):
                return self._said(throws, run, f"by the rules the battle goes on, with {state} left")
            each, before = self._matchup(state), run.picks[:used]
            forks = run.forks[used : used + len(each.dice)]
            if len(throws) == _MOST_ROLLS or len(forks) < len(each.dice) or (shift := _shift(forks, each)) is None:
                return None
            if key(state, before) not in self._readings:
                self._readings[key(state, before)] = self._readings_in_battle(before, forks, each)
            if not (throw := _only_throw(run, used, self._readings[key(state, before)], shift)):
                return None
            throws.append(throw)
            state, used = state.after(judge(each, *throw)), used + len(forks)
        right = self._subject.reshape(question.start.losses_to(state))
        if run.outcome == right:
            return None
        if used < len(run.picks):
            goes_on = f"it draws again, and returns {label(run.outcome)}"
            return f"{self._opening(throws)} end the battle with {label(right)}, but {goes_on}."
        return self._said(throws, run, f"the rules say {label(right)}")

    def _readings_in_battle(self, before: tuple[int, ...], forks: Sequence[Fork], each: Matchup) -> list[Reading]:
        roles = roles_of(self._replay, before, forks, self._advantage, is_last=False)
        lengths = (len(run.picks) for run in self._runs if run.picks[: len(before)] == before)
        if Role.UNUSED in roles and min(lengths) != len(before) + len(forks):
            return []  # the roll may have more draws than dice, so that the unused ones are no dice at all
        return _fitting(readings(roles, len(each.attack.dice), len(each.defend.dice)), forks, each)

    @property
    def _start(self) -> State:
        return self._subject.armies or State(0, 0)

    @property
    def _is_one_roll(self) -> bool:
        question = self._subject.question
        if isinstance(question, RollQuestion):
            return True
        pairs = self._matchup(question.start).pairs
        return all(question.is_over(question.start.after(Losses(lost, pairs - lost))) for lost in range(pairs + 1))

    def _matchup(self, state: State) -> Matchup:
        question = self._subject.question
        return question.matchup if isinstance(question, RollQuestion) else question.matchups[question.dice(state)]

    def _said(self, throws: list[_Throw], run: Run, rules: str) -> str:
        return f"{self._opening(throws)} {self._subject.verb} {label(run.outcome)}, but {rules}."

    def _opening(self, throws: list[_Throw]) -> str:
        armies = f"with {in_words(self._subject.armies)}, " if self._subject.armies else ""
        return f"For example, {armies}the dice {', then '.join(map(str, throws))}{',' * (len(throws) > 1)}"


def in_words(armies: State) -> str:
    return f"{armies.attackers} attacker{'s' * (armies.attackers != 1)} against {armies.defenders}"


def _advantages(subject: Task) -> dict[Hashable, float]:
    """For each outcome, how many more armies the defender has lost than the attacker, on average."""
    question = subject.question
    if isinstance(question, RollQuestion):
        most = Losses(question.matchup.pairs, question.matchup.pairs)
        legal = [Losses(lost, most.attacker - lost) for lost in range(most.attacker + 1)]
    else:
        most = Losses(question.start.attackers - question.tactics.floor, question.start.defenders)
        legal = [Losses(lost, most.defender) for lost in range(most.attacker)]
        legal += [Losses(most.attacker, lost) for lost in range(most.defender)]
    spare = max(question.rules.most_dice)  # a wrong program may take more than the rules can
    any_at_all = map(Losses._make, product(*(range(min(side, 100) + spare) for side in most)))
    advantages: dict[Hashable, float] = {}
    for candidates in (any_at_all, legal):
        leads: dict[Hashable, list[int]] = {}
        for lost in candidates:
            with suppress(UsersError):  # the caller's own mapping may not know an impossible outcome
                leads.setdefault(subject.reshape(lost), []).append(lost.defender - lost.attacker)
        advantages.update({outcome: fmean(each) for outcome, each in leads.items()})
    return advantages


def _faces(fork: Fork, shift: int) -> set[int]:
    return {face + shift for face in fork.faces} if fork.faces and fork.options <= 10_000 else set()


def _shift(forks: Sequence[Fork], each: Matchup) -> int | None:
    """What to add to the draws to make them faces of the dice: 0, or 1 if they all count from 0. Else None."""
    dice = [set(die.weights) for die in each.attack.real_dice + each.defend.real_dice]
    return next((shift for shift in (0, 1) if all(_faces(fork, shift) in dice for fork in set(forks))), None)


def _fitting(possible: Iterator[Reading], forks: Sequence[Fork], each: Matchup) -> list[Reading]:
    """The readings that give each side its own kinds of dice. Those with each side's draws together come first."""

    def fits(reading: Reading) -> bool:
        return all(
            sorted(len(_faces(forks[place], 0)) for place in places)
            == sorted(len(die.weights) for die in hand.real_dice)
            for places, hand in zip(reading, (each.attack, each.defend))
        )

    return sorted(filter(fits, possible), key=lambda reading: sum(places[-1] - places[0] for places in reading))


def _throw(run: Run, start: int, reading: Reading, shift: int) -> _Throw:
    faces = {place: (run.forks[start + place].faces or ())[run.picks[start + place]] for place in sum(reading, ())}
    return _Throw(*([faces[place] + shift for place in places] for places in reading))


def _only_throw(run: Run, start: int, possible: list[Reading], shift: int) -> _Throw | None:
    """The throw in the run's draws from `start` on, if every reading gives each side the same faces."""
    throws = [_throw(run, start, reading, shift) for reading in possible]
    return throws[0] if len({tuple(tuple(sorted(faces)) for faces in throw) for throw in throws}) == 1 else None
