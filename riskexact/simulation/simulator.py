"""Rolls and battles with dice that are really thrown, using the standard library alone.

Seeded simulations, as users ask for them. They throw real dice, and share no comparison with the exact engine.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, count
from math import prod
from random import Random
from typing import Unpack

from riskexact.core import budget, inputs
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.game.conditions import Written
from riskexact.game.dice import Die
from riskexact.game.editions import RulesLike
from riskexact.game.notation import PoolLike
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.rules import Losses, Matchup, State, matchup
from riskexact.game.tactics import BATTLE, Policy, TacticsOptions, chosen_dice
from riskexact.simulation.referee import compare, judge, lined_up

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
    if not die.fits_a_byte:
        return None
    sides = bytes(face for face, copies in die.faces for _ in range(copies))
    fair = sides * (256 // len(sides))
    return fair.ljust(256, b"\0"), bytes(range(len(fair), 256))


def running_tallies(each: Matchup, trials: int, rng: Random) -> list[Counter[Losses]]:
    """The outcomes so far, at growing numbers of rolls. The last tally holds all the trials."""
    attack = each.attack.real_dice
    dice = attack + each.defend.real_dice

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


def fight(question: BattleQuestion, trials: int, rng: Random, policy: Policy | None) -> Counter[Losses]:
    """The losses in so many battles. With a policy the defender picks the number of dice."""
    most = question.rules.most_dice

    @cache
    def stream(die: Die) -> Iterator[int]:
        return chain.from_iterable(thrown(die, rng, 1024) for _ in count())

    @cache
    def table(attacking: int, defending: int) -> tuple[Matchup, list[Iterator[int]], list[Iterator[int]]]:
        each = matchup(question.rules, attacking, defending)
        return each, list(map(stream, each.attack.real_dice)), list(map(stream, each.defend.real_dice))

    def one_battle() -> Losses:
        a, d = question.start
        while not question.is_over(State(a, d)):
            attacking, defending = min(a - question.tactics.keep, most.attack), min(d, most.defend)
            each, attack, defend = table(attacking, defending)
            throw = lined_up(each.attack, map(next, attack))
            if policy:
                each, _, defend = table(attacking, chosen_dice(policy(a, d, tuple(throw)), defending))
            lost, won = compare(each, throw, lined_up(each.defend, map(next, defend)))
            a, d = a - lost, d - won
        return question.start.losses_to(State(a, d))

    return Counter(one_battle() for _ in progress(range(trials), "simulation"))


def tallies_cost(each: Matchup, trials: int) -> Cost:
    dice = each.attack.real_dice + each.defend.real_dice
    is_judged_once = prod(len(die.faces) for die in dice) <= 50_000  # since each case is remembered
    return budget.steps(trials, overhead=sum(map(_microseconds, dice)) + (0 if is_judged_once else 4 + len(dice) / 4))


def fights_cost(question: BattleQuestion, trials: int) -> Cost:
    full = matchup(question.rules, *question.rules.most_dice)
    each_roll = 5 + sum(0.3 + _microseconds(die) for die in full.attack.real_dice + full.defend.real_dice)
    return budget.steps(1 + question.start.armies / full.pairs, overhead=each_roll) * trials


def _microseconds(die: Die) -> float:
    """The estimated cost of throwing a die once."""
    throws = 2 if die.once else die.sides / die.total
    return throws * (1.2 if not die.fits_a_byte else 0.15 if die.reroll else 0.04)


def simulate_rolls(
    attack: PoolLike | None = None,
    defend: PoolLike | None = None,
    rules: RulesLike = None,
    *,
    trials: int = 10_000,
    seed: int | None = None,
) -> Counter[Losses]:
    """How often each outcome comes in so many simulated rolls.

    Parameters
    ----------
    attack, defend, rules
        As `roll` takes them. The dice must be numbered.
    trials : int
    seed : int, optional
        The same seed gives the same counts.

    Returns
    -------
    collections.Counter
        Keyed by `Losses`.

    Raises
    ------
    RiskError
        If an argument cannot be read, or the trials are over a limit.

    Examples
    --------
    >>> simulate_rolls("3d6", "2d6", trials=1000, seed=1).total()
    1000
    """
    matchup, trials = RollQuestion.read(attack, defend, rules).matchup, inputs.whole(trials, "trials", 1)
    tallies_cost(matchup, trials).require("use fewer trials")
    return running_tallies(matchup, trials, Random(inputs.seed(seed)))[-1]


def simulate_battles(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    trials: int = 10_000,
    seed: int | None = None,
    **tactics: Unpack[TacticsOptions],
) -> Counter[Losses]:
    """How often each pair of losses comes in so many simulated battles.

    Parameters
    ----------
    attackers, defenders, rules, **tactics
        As `battle` takes them. The dice must be numbered.
    trials : int
    seed : int, optional
        The same seed gives the same counts.
    policy : callable, optional
        For a defender who chooses: `policy(attackers, defenders, throw)` is the number of dice.
        Without one the defender plays the best policy, which the exact engine supplies.

    Returns
    -------
    collections.Counter
        Keyed by `Losses`.

    Raises
    ------
    RiskError
        If an argument cannot be read, the policy picks dice that are not allowed, or the trials are over a limit.

    Examples
    --------
    >>> simulate_battles(5, 4, "dutch", trials=100, seed=1, policy=lambda a, d, throw: 1).total()
    100
    """
    question = BattleQuestion.read(attackers, defenders, rules, BATTLE.read(tactics))
    trials, rng = inputs.whole(trials, "trials", 1), Random(inputs.seed(seed))
    fights_cost(question, trials).require("use fewer trials")
    policy, condition = question.tactics.policy, question.tactics.stop_when
    plays_best = question.rules.defender_chooses and policy is None
    if plays_best or (isinstance(condition, Written) and condition.uses_win):  # only the exact engine knows those
        from riskexact.battles.battle import battle  # the simulator alone needs no sympy

        solved = battle(attackers, defenders, rules, **tactics)
        question, policy = solved.question, solved.policy if plays_best else policy
    return fight(question, trials, rng, policy)
