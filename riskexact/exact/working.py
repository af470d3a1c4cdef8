"""A roll taken apart by the attacker's throw."""

from collections.abc import Iterator
from operator import ge, gt
from typing import NamedTuple

from riskexact.exact.throws import Throw, throw_law
from riskexact.model import limits
from riskexact.model.progress import progress
from riskexact.model.rules import Matchup


class Split(NamedTuple):
    """A throw of the attacker, its weight, and the defender's weight on losing 0, 1, ... pairs to it."""

    throw: Throw
    ways: int
    defender: tuple[int, ...]


def splits(matchup: Matchup, shown: int) -> Iterator[Split]:
    """The split for each value of the attacker's `shown` highest dice, after bonuses."""
    beats = ge if matchup.attacker_wins_ties else gt
    attack, defend = throw_law(matchup.attack, shown), throw_law(matchup.defend, matchup.pairs)
    limits.CASES.check(len(attack) * len(defend), "use fewer dice or faces")
    for throw, ways in progress(attack.items(), "throws"):
        by_wins = [0] * (matchup.pairs + 1)
        for answer, weight in defend.items():
            by_wins[sum(map(beats, throw, answer))] += weight
        yield Split(throw, ways, tuple(by_wins))


def by_throw(matchup: Matchup) -> list[Split]:
    """Every sorted throw, or with a single pair just the highest die, as Mander (2003) grouped them."""
    return list(splits(matchup, len(matchup.attack.dice) if matchup.pairs > 1 else 1))
