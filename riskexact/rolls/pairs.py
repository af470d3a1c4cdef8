"""Each pair of a roll on its own, and what the roll would be if the pairs were independent."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from riskexact.core.ratios import Ratio
from riskexact.core.values import Unreduced
from riskexact.game.rules import Matchup
from riskexact.rolls.methods import Method, mean_losses, roll_outcomes


def highest_pairs(matchup: Matchup) -> list[Matchup]:
    """The same roll with only the highest pair compared, with the two highest, and so on."""
    return [replace(matchup, pairs=pairs) for pairs in range(1, matchup.pairs + 1)]


def pair_chances(matchup: Matchup, method: Method = roll_outcomes) -> list[Unreduced]:
    """The attacker's chance in each pair, highest first: what comparing it adds to the expected wins."""
    expected_wins = [mean_losses(method(shorter)).defender for shorter in highest_pairs(matchup)]
    return [more - fewer for fewer, more in pairwise([Ratio(0), *expected_wins])]


def independent_wins(chances: Sequence[Unreduced]) -> list[Unreduced]:
    """The chances of 0, 1, ... successes among independent events."""
    wins: list[Unreduced] = [Ratio(1)]
    for p in chances:
        wins = [same * (1 - p) + one_fewer * p for same, one_fewer in zip([*wins, Ratio(0)], [Ratio(0), *wins])]
    return wins
