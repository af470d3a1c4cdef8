"""Seeded simulations of rolls and battles, with the standard library's random numbers.

Every die is thrown, and referee.py compares the faces, so that a simulation is an independent check of the exact
engine. For speed, dice are thrown in batches, and most dice take just one random byte for each throw.

The estimates of time and memory for this whole folder, including referee.py, are at the end of this module.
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
from riskexact.game.conditions import GivenCondition
from riskexact.game.dice import Die, count_throws
from riskexact.game.editions import RulesLike
from riskexact.game.notation import PoolLike
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.rules import Losses, Matchup, State, matchup
from riskexact.game.tactics import BATTLE, Policy, TacticsOptions, chosen_dice
from riskexact.simulation.referee import compare, count_cases, judge, ranked_throw

_MOST_DICE_AT_ONCE = 1_500_000  # the most dice in one batch of rolls, which bounds the memory
_CACHED_CASES = 50_000  # for how many different cases a simulation of rolls remembers the outcome


def simulate_rolls(
    attack: PoolLike | None = None,
    defend: PoolLike | None = None,
    rules: RulesLike = None,
    *,
    trials: int = 10_000,
    seed: int | None = None,
) -> Counter[Losses]:
    """Simulate one roll many times, and return how often each outcome came up.

    Parameters
    ----------
    attack, defend, rules
        As `roll` takes them. The dice must not have symbols.
    trials : int
        The number of rolls.
    seed : int, optional
        The same seed gives the same counts.

    Returns
    -------
    collections.Counter
        Keyed by `Losses`.

    Raises
    ------
    RiskError
        If the simulation would exceed the budget.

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
    """Simulate a battle many times, and return how often each pair of total losses came up.

    Parameters
    ----------
    attackers, defenders, rules, **tactics
        As `battle` takes them. The dice must not have symbols.
    trials : int
        The number of battles.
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
        If the policy picks a number of dice that is not allowed, or the simulation would exceed the budget.

    Examples
    --------
    >>> simulate_battles(5, 4, "dutch", trials=100, seed=1, policy=lambda a, d, throw: 1).total()
    100
    """
    question = BattleQuestion.read(attackers, defenders, rules, BATTLE.read(tactics))
    trials, rng = inputs.whole(trials, "trials", 1), Random(inputs.seed(seed))
    _battles_cost(question, trials).require("use fewer trials")
    policy, condition = question.tactics.policy, question.tactics.stop_when
    plays_best = question.rules.defender_chooses and policy is None
    if plays_best or (isinstance(condition, GivenCondition) and condition.uses_win):
        # Only the exact engine knows the best policy or the chance of a win. It needs sympy, so it is imported late.
        from riskexact.battles.battle import battle

        solved = battle(attackers, defenders, rules, **tactics)
        question = solved.question
        if plays_best:
            policy = solved.policy
    return _fight_battles(question, trials, rng, policy)


def running_tallies(each: Matchup, trials: int, rng: Random) -> list[Counter[Losses]]:
    """Simulate a roll `trials` times, and return the counts of the outcomes so far after each batch of rolls.

    The last tally holds all the trials. The earlier ones let a plot show the frequencies converging.
    """
    attack = each.attack.numeric_dice
    dice = attack + each.defend.numeric_dice

    @lru_cache(maxsize=_CACHED_CASES)
    def outcome(faces: tuple[int, ...]) -> Losses:
        return judge(each, faces[: len(attack)], faces[len(attack) :])

    tallies: list[Counter[Losses]] = [Counter()]
    for times in progress(_batches(trials, _MOST_DICE_AT_ONCE // len(dice)), "simulation"):
        tally = tallies[-1].copy()
        for faces, seen in Counter(zip(*(_throw(die, rng, times) for die in dice))).items():
            tally[outcome(faces)] += seen
        tallies.append(tally)
    return tallies[1:]


def _batches(trials: int, largest: int) -> list[int]:
    """Return batch sizes that add up to `trials`. Each is about half the total so far, and at most `largest`."""
    sizes, done = [], 0
    while done < trials:
        sizes.append(min(max(10, done // 2), largest, trials - done))
        done += sizes[-1]
    return sizes


def _fight_battles(question: BattleQuestion, trials: int, rng: Random, policy: Policy | None) -> Counter[Losses]:
    """Fight the battle `trials` times, and count the losses. If there is a policy, it picks the defender's dice."""
    most = question.rules.most_dice

    @cache
    def stream(die: Die) -> Iterator[int]:
        """Return an endless supply of throws of the die."""
        return chain.from_iterable(_throw(die, rng, 1024) for _ in count())

    @cache
    def roll_with(attacking: int, defending: int) -> tuple[Matchup, list[Iterator[int]], list[Iterator[int]]]:
        """Return the match-up for these numbers of dice, and the supply of throws for each die of either side."""
        each = matchup(question.rules, attacking, defending)
        return each, list(map(stream, each.attack.numeric_dice)), list(map(stream, each.defend.numeric_dice))

    def one_battle() -> Losses:
        a, d = question.start
        while not question.is_over(State(a, d)):
            attacking, defending = min(a - question.tactics.keep, most.attack), min(d, most.defend)
            each, attack, defend = roll_with(attacking, defending)
            throw = ranked_throw(each.attack, map(next, attack))
            if policy:
                each, _, defend = roll_with(attacking, chosen_dice(policy(a, d, tuple(throw)), defending))
            lost, won = compare(each, throw, ranked_throw(each.defend, map(next, defend)))
            a, d = a - lost, d - won
        return question.start.losses_to(State(a, d))

    return Counter(one_battle() for _ in progress(range(trials), "simulation"))


def _throw(die: Die, rng: Random, times: int) -> Sequence[int]:
    """Throw the die `times` times, and return the faces that it is left showing after any re-rolls."""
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
    """Return the faces in `times` throws of the die, with no re-rolls."""
    if tables := _byte_tables(die):
        found = b""
        while len(found) < times:
            found += rng.randbytes(times - len(found)).translate(*tables)
        return found
    ends = _cumulative_sides(die)
    return [die.faces[bisect_right(ends, rng.randrange(ends[-1]))][0] for _ in range(times)]


@lru_cache(maxsize=256)
def _cumulative_sides(die: Die) -> list[int]:
    """Return, for each face in order, the number of sides that show this face or a lower one."""
    return list(accumulate(copies for _, copies in die.faces))


@lru_cache(maxsize=256)
def _byte_tables(die: Die) -> tuple[bytes, bytes] | None:
    """Return the two arguments of `bytes.translate` that turn random bytes into faces, or None if the die is too large.

    The first gives the face for each byte. The second lists the highest few bytes, which are dropped so that every side
    is left with the same number of bytes.
    """
    if not _fits_a_byte(die):
        return None
    sides = bytes(face for face, copies in die.faces for _ in range(copies))
    fair = sides * (256 // len(sides))
    return fair.ljust(256, b"\0"), bytes(range(len(fair), 256))


def _fits_a_byte(die: Die) -> bool:
    """Return whether one random byte can pick a side of the die, and one byte can hold any of its faces."""
    return die.sides <= 256 and all(0 <= face < 256 for face, _ in die.faces)


def tallies_cost(each: Matchup, trials: int) -> Cost:
    """Return the cost of `running_tallies`."""
    dice = each.attack.numeric_dice + each.defend.numeric_dice
    is_judged_once = prod(len(die.faces) for die in dice) <= _CACHED_CASES
    return budget.steps(trials, overhead=sum(map(_microseconds, dice)) + (0 if is_judged_once else 4 + len(dice) / 4))


def _battles_cost(question: BattleQuestion, trials: int) -> Cost:
    """Return the cost of `_fight_battles`."""
    full = matchup(question.rules, *question.rules.most_dice)
    each_roll = 5 + sum(0.3 + _microseconds(die) for die in full.attack.numeric_dice + full.defend.numeric_dice)
    return budget.steps(1 + question.start.armies / full.pairs, overhead=each_roll) * trials


def _microseconds(die: Die) -> float:
    """Return the estimated time for one throw of the die, with its re-rolls."""
    throws = 2 if die.once else die.sides / die.total
    if not _fits_a_byte(die):
        return throws * 1.2
    return throws * (0.15 if die.reroll else 0.04)


def examining_cost(matchup: Matchup) -> Cost:
    """Return the cost of `referee.outcome_weights`."""
    hands = matchup.attack.numeric_dice, matchup.defend.numeric_dice
    throws = [prod(len(die.weights) for die in dice) for dice in hands]
    ranked = [min(count, count_throws(dice, matchup.pairs)) for count, dice in zip(throws, hands)]
    listing = budget.steps(sum(throws), overhead=3) + budget.held(sum(ranked), overhead=200)
    return listing + budget.steps(prod(ranked), overhead=2)


def listing_cost(matchup: Matchup) -> Cost:
    """Return the cost of holding and writing out all of `referee.every_case`."""
    return budget.steps(count_cases(matchup), overhead=40) + budget.held(count_cases(matchup), overhead=2_500)
