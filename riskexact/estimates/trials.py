"""The work of simulations, and of examining every case."""

from math import prod

from riskexact.core import limits
from riskexact.game.dice import Die, count_throws
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Matchup, matchup


def check_simulated_rolls(each: Matchup, trials: int) -> None:
    """Refuse so many simulated rolls."""
    dice = each.attack.real_dice + each.defend.real_dice
    is_judged_once = prod(len(die.faces) for die in dice) <= 50_000  # since the simulator remembers each case
    cost = sum(map(_microseconds, dice)) + (0 if is_judged_once else 4 + len(dice) / 4)
    limits.TRIALS.check(trials)
    limits.WORK.check(limits.seconds(trials, overhead=cost), "use fewer trials")


def check_simulated_battles(question: BattleQuestion, trials: int) -> None:
    """Refuse so many simulated battles."""
    full = matchup(question.rules, *question.rules.most_dice)
    cost = 5 + sum(0.3 + _microseconds(die) for die in full.attack.real_dice + full.defend.real_dice)
    limits.TRIALS.check(trials)
    rolls = 1 + question.start.armies / full.pairs
    limits.WORK.check(limits.seconds(trials * rolls, overhead=cost), "use fewer trials")


def check_cases(each: Matchup) -> None:
    """Refuse to examine every case of a roll."""
    hands = each.attack.real_dice, each.defend.real_dice
    throws = [prod(len(die.weights) for die in dice) for dice in hands]
    lineups = [min(count, count_throws(dice, each.pairs)) for count, dice in zip(throws, hands)]
    limits.CASES.check(max(sum(throws), prod(lineups)), "'roll' gives the exact chances without this check")


def _microseconds(die: Die) -> float:
    """The estimated cost of throwing a die once."""
    throws = 2 if die.once else die.sides / die.total
    return throws * (1.2 if not die.fits_a_byte else 0.15 if die.reroll else 0.04)
