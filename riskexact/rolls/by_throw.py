"""A roll taken apart by the attacker's throw."""

from collections.abc import Sequence
from typing import NamedTuple

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.game.dice import count_throws
from riskexact.game.rules import Matchup
from riskexact.rolls.methods import throw_weights
from riskexact.rolls.outcomes import Throw, losses


class Split(NamedTuple):
    """One throw of the attacker, and how the defender's throws split against it."""

    throw: Throw
    ways: int  # in which the attacker's dice give it
    defender_ways: tuple[int, ...]  # in which the defender's dice lose 0, 1, ... armies to it


def splits(matchup: Matchup, shown: int) -> list[Split]:
    """The split for each value of the attacker's `shown` highest dice, after bonuses."""
    defend = throw_weights(matchup.defend, matchup.pairs)
    found = []
    for red, ways in progress(throw_weights(matchup.attack, shown).items(), "throws"):
        by_losses = [0] * (matchup.pairs + 1)
        for blue, weight in defend.items():
            by_losses[losses(matchup, red, blue).defender] += weight
        found.append(Split(red, ways, tuple(by_losses)))
    return found


def cases_in(table: Sequence[Split]) -> int:
    """The ways in which both sides can throw."""
    return sum(split.ways for split in table) * sum(table[0].defender_ways)


def splits_cost(matchup: Matchup, shown: int) -> Cost:
    throws, answers = count_throws(matchup.attack.dice, shown), count_throws(matchup.defend.dice, matchup.pairs)
    listing = budget.steps(throws + answers, overhead=100) + budget.held(throws + answers, overhead=2_500)
    return listing + budget.steps(throws * answers, overhead=1.5)
