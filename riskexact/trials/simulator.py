"""Rolls and battles with dice that are really thrown, using the standard library alone."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, count
from math import prod
from random import Random

from riskexact.model import inputs, limits
from riskexact.model.dice import Die
from riskexact.model.distribution import Losses
from riskexact.model.errors import RiskError, quoted
from riskexact.model.progress import progress
from riskexact.model.questions import BattleQuestion
from riskexact.model.rules import Matchup, matchup, most_dice
from riskexact.trials.referee import compare, judge, lined_up, real_dice

Policy = Callable[[int, int, tuple[int, ...]], int]
_MOST_DICE_AT_ONCE = 1_500_000


def thrown(die: Die, rng: Random, times: int) -> Sequence[int]:
    """The faces that a die is left showing, in so many throws."""
    faces = _first_throws(die, rng, times)
    again = set(die.reroll)
    if die.once:
        second = iter(_first_throws(die, rng, sum(face in again for face in faces)))
        return [next(second) if face in again else face for face in faces]
    if again:
        faces = [face for face in faces if face not in again]
        while len(faces) < times:
            faces += [face for face in _first_throws(die, rng, times - len(faces)) if face not in again]
    return faces


def _first_throws(die: Die, rng: Random, times: int) -> Sequence[int]:
    if tables := _byte_tables(die):
        found = b""
        while len(found) < times:
            found += rng.randbytes(times - len(found)).translate(*tables)
        return found
    ends = _ends(die)
    return [die.faces[bisect_right(ends, rng.randrange(ends[-1]))][0] for _ in range(times)]


@lru_cache(maxsize=256)
def _ends(die: Die) -> list[int]:
    return list(accumulate(copies for _, copies in die.faces))


@lru_cache(maxsize=256)
def _byte_tables(die: Die) -> tuple[bytes, bytes] | None:
    """A face for each random byte, and the few bytes to drop so that no face is favoured."""
    if _ends(die)[-1] > 256 or not all(0 <= face < 256 for face, _ in die.faces):
        return None
    sides = bytes(face for face, copies in die.faces for _ in range(copies))
    fair = sides * (256 // len(sides))
    return fair.ljust(256, b"\0"), bytes(range(len(fair), 256))


def _microseconds(die: Die) -> float:
    """The estimated cost of throwing a die once."""
    throws = 2 if die.once else _ends(die)[-1] / die.total
    return throws * (1.2 if _byte_tables(die) is None else 0.15 if die.reroll else 0.04)


def check_rolls(each: Matchup, trials: int) -> None:
    dice = real_dice(each.attack) + real_dice(each.defend)
    judged_once = prod(len(die.faces) for die in dice) <= 50_000
    cost = sum(map(_microseconds, dice)) + (0 if judged_once else 4 + len(dice) / 4)
    limits.TRIALS.check(trials)
    limits.WORK.check(limits.seconds(trials, overhead=cost), "use fewer trials")


def running_tallies(each: Matchup, trials: int, rng: Random) -> list[Counter[Losses]]:
    """The outcomes so far, at growing numbers of rolls. The last tally holds all the trials."""
    attack = real_dice(each.attack)
    dice = attack + real_dice(each.defend)

    @lru_cache(maxsize=50_000)
    def outcome(faces: tuple[int, ...]) -> Losses:
        return judge(each, faces[: len(attack)], faces[len(attack) :])

    tallies: list[Counter[Losses]] = [Counter()]
    for times in progress(_batches(trials, _MOST_DICE_AT_ONCE // len(dice)), "simulation"):
        tally = tallies[-1].copy()
        for faces, seen in Counter(zip(*(thrown(die, rng, times) for die in dice))).items():
            tally[outcome(faces)] += seen
        tallies.append(tally)
    return tallies[1:]


def _batches(trials: int, largest: int) -> list[int]:
    sizes, done = [], 0
    while done < trials:
        sizes.append(min(max(10, done // 2), largest, trials - done))
        done += sizes[-1]
    return sizes


def check_battles(question: BattleQuestion, trials: int) -> None:
    full = matchup(question.rules, *most_dice(question.rules))
    cost = 5 + sum(0.3 + _microseconds(die) for die in real_dice(full.attack) + real_dice(full.defend))
    rolls = 1 + (question.attackers + question.defenders) / full.pairs
    limits.TRIALS.check(trials)
    limits.WORK.check(limits.seconds(trials * rolls, overhead=cost), "use fewer trials")


def fight(question: BattleQuestion, trials: int, rng: Random, policy: Policy | None) -> Counter[Losses]:
    """The losses in so many battles. With a policy the defender picks the number of dice."""
    attack_dice, defend_dice = most_dice(question.rules)

    @cache
    def stream(die: Die) -> Iterator[int]:
        return chain.from_iterable(thrown(die, rng, 1024) for _ in count())

    @cache
    def table(attacking: int, defending: int) -> tuple[Matchup, list[Iterator[int]], list[Iterator[int]]]:
        each = matchup(question.rules, attacking, defending)
        return each, list(map(stream, real_dice(each.attack))), list(map(stream, real_dice(each.defend)))

    def one_battle() -> Losses:
        a, d = question.attackers, question.defenders
        while d > 0 and a > question.keep and a > question.stop_at:
            attacking, defending = min(a - question.keep, attack_dice), min(d, defend_dice)
            each, attack, defend = table(attacking, defending)
            throw = lined_up(each.attack, map(next, attack))
            if policy:
                each, _, defend = table(attacking, _chosen(policy(a, d, tuple(throw)), defending))
            lost, won = compare(each, throw, lined_up(each.defend, map(next, defend)))
            a, d = a - lost, d - won
        return Losses(question.attackers - a, question.defenders - d)

    return Counter(one_battle() for _ in progress(range(trials), "simulation"))


def _chosen(answer: object, most: int) -> int:
    dice = inputs.whole(answer, "the dice that a policy picks", 1)
    if dice > most:
        raise RiskError(f"the policy picked {quoted(dice)} dice where the defender can roll 1 to {most}")
    return dice
