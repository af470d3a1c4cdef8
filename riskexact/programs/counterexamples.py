"""Which side each of a program's draws belongs to, found by experiment.

A program may draw its dice in any order, and may draw some that it does not use. But a higher
attacking die can only help the attacker, and a higher defending die can only help the defender.

Dice with which a wrong program visibly breaks the rules.

An example is only ever sought for a program that has already failed, and never decides a verdict.

What to add when a function, or a sample, fails against one distribution.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import combinations, islice, product
from math import sqrt
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

from riskexact.core.distribution import Distribution
from riskexact.core.errors import UsersError, guarded
from riskexact.core.values import as_key, label
from riskexact.evidence import causes
from riskexact.evidence.causes import Evidence
from riskexact.evidence.significance import differing
from riskexact.game.dice import Die
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import Losses, Matchup, State
from riskexact.programs.proofs.paths import MOST_FORKS, Fork, Replay, Run, random_scripts
from riskexact.programs.proofs.prover import FAULTS_OF_A_PROGRAM, Call, Proof, Prover
from riskexact.simulation.referee import judge

_EXPERIMENTS = 300  # for each draw


class Role(Enum):
    ATTACK = auto()
    DEFEND = auto()
    UNUSED = auto()  # it never changed the outcome
    UNCLEAR = auto()


class Reading(NamedTuple):
    """The places, among the draws of one roll, of the attacker's dice and of the defender's."""

    attack: tuple[int, ...]
    defend: tuple[int, ...]


def roles_of(
    replay: Replay, before: Sequence[int], forks: Sequence[Fork], advantage: Mapping[Hashable, float], is_last: bool
) -> list[Role]:
    """The role of each of the draws that follow the picks `before`. `advantage` ranks outcomes for the attacker.

    Unless the roll `is_last`, a change also shifts the dice of later rolls, so only its trend can be seen.
    """
    rng, roles = Random(len(before)), []
    for place, fork in enumerate(forks):
        helps = hinders = 0
        for experiment in range(_EXPERIMENTS if fork.options > 1 else 0):
            picks = [
                *before,
                *(rng.randrange(each.options) for each in forks),
                *random_scripts()[experiment % len(random_scripts())],
            ]
            results = []
            for pick in sorted(rng.sample(range(fork.options), 2)):
                picks[len(before) + place] = pick
                results.append(advantage.get(replay(picks).outcome))
            if (lower := results[0]) is not None and (higher := results[1]) is not None:
                helps, hinders = helps + (higher > lower), hinders + (higher < lower)
        changes, lead = helps + hinders, abs(helps - hinders)
        if not changes:
            roles.append(Role.UNUSED)
        elif lead < max(3.5 * sqrt(changes), changes / 2 if is_last else 0):
            roles.append(Role.UNCLEAR)
        else:
            roles.append(Role.ATTACK if helps > hinders else Role.DEFEND)
    return roles


def as_used(roles: Sequence[Role]) -> Reading:
    """The draws that are seen to count for each side."""
    return Reading(*(_places(roles, role) for role in (Role.ATTACK, Role.DEFEND)))


def readings(roles: Sequence[Role], attack_dice: int, defend_dice: int) -> Iterator[Reading]:
    """Every way to see so many dice in the draws. An unused draw may be either side's, or nobody's."""
    (attack, defend), unused = as_used(roles), _places(roles, Role.UNUSED)
    if Role.UNCLEAR in roles or not (0 < len(attack) <= attack_dice and 0 < len(defend) <= defend_dice):
        return
    for more_attack in combinations(unused, attack_dice - len(attack)):
        for more_defend in combinations(sorted(set(unused) - set(more_attack)), defend_dice - len(defend)):
            yield Reading(tuple(sorted(attack + more_attack)), tuple(sorted(defend + more_defend)))


def _places(roles: Sequence[Role], role: Role) -> tuple[int, ...]:
    return tuple(place for place, each in enumerate(roles) if each is role)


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


_QUICK_PATHS = 50_000


def of_proof(prover: Prover, call: Call, proof: Proof, expected: Distribution[Any]) -> str:
    """The likely cause of a wrong exact distribution, and dice that show it."""
    found = causes.fitting(causes.suspects_of(expected), [Evidence(None, expected.unreduced, proved=proof.chances)])
    return _advice(found, proof.chances, expected, _example(prover, call, proof, expected))


def of_counts(counts: Mapping[Hashable, int], expected: Distribution[Any]) -> str:
    """The likely cause of counts that do not fit."""
    return _advice(causes.likely_causes(counts, expected), counts, expected, Example())


def of_sampled_function(prover: Prover, call: Call, counts: Mapping[Hashable, int], expected: Distribution[Any]) -> str:
    """The same for a function. A quick proof, if there is one, says far more about the cause than counts do."""
    proof = None
    with suppress(*FAULTS_OF_A_PROGRAM):  # the failure stands, whatever the function does now
        proof = prover.prove(call.guarded(), _QUICK_PATHS, 0)
    if proof and differing(proof.chances, expected.unreduced):
        return of_proof(prover, call, proof, expected)
    return _advice(causes.likely_causes(counts, expected), counts, expected, _example(prover, call, None, expected))


def _example(prover: Prover, call: Call, proof: Proof | None, expected: Distribution[Any]) -> Example:
    if (origin := expected.origin) is None or (reshape := origin.reshape) is None:
        return Example()
    armies = origin.question.start if isinstance(origin.question, BattleQuestion) else None
    verb = "cost" if all(isinstance(outcome, Losses) for outcome in expected) else "give"
    subject = Task(origin.question, armies, guarded(lambda lost: as_key(reshape(lost))), verb)
    return example(prover, call, subject, proof.runs if proof else ())


def _advice(found: list[str], seen: Mapping[Hashable, Any], expected: Distribution[Any], shown: Example) -> str:
    if not found and not any(outcome in expected for outcome in seen):
        return "None of these outcomes is expected. If they have another shape, use expected.map(...) to match it."
    return "\n".join(filter(None, [shown.sentence, shown.with_causes(found)]))
