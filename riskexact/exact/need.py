"""The fewest attackers for a given chance.

One more attacker never lowers the chance: on the same throws it adds a die that can only raise
the order statistics, and at most one pair, in which it risks only itself. So a search that
brackets the answer and then halves finds it. Floats only choose where that search starts.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from riskexact.exact.arena import Ground
from riskexact.exact.arenas import numeric_arena
from riskexact.exact.campaigns import SHORTER, Path, PathLike, Territory, campaign_seconds, common_arenas, stages_of
from riskexact.exact.course import Course
from riskexact.exact.grids import backward_rows
from riskexact.exact.sweep import numeric_odds
from riskexact.model import inputs, limits
from riskexact.model.editions import RulesLike
from riskexact.model.errors import RiskError
from riskexact.model.progress import progress
from riskexact.model.rules import Matchup, matchup, most_dice
from riskexact.model.values import Ratio

_USUAL_TRIES = 4


class Need(NamedTuple):
    attackers: int
    chance: Ratio
    with_one_fewer: Ratio


def armies_needed(
    defenders: int | PathLike, chance: object, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> int:
    """The fewest attackers who take a territory, or a whole path, with at least this chance.

    >>> armies_needed(50, "80%")
    53
    """
    territories = defenders if isinstance(defenders, list | tuple | range) else [defenders]
    return need(Path.read(territories, rules, keep, stop_at), inputs.chance(chance)).attackers


def need(path: Path, wanted: Fraction) -> Need:
    limits.WORK.check(_USUAL_TRIES * campaign_seconds(path.grounds(_full_dice(path))), SHORTER)
    for territory in path.territories:
        _require_reachable(territory, certain=wanted == 1)
    guess = _guess(path, wanted)
    limits.ARMIES.check(guess, "that many attackers would be needed, by estimate")
    limits.WORK.check(_USUAL_TRIES * campaign_seconds(path.grounds(guess)), SHORTER)
    tries = iter(progress(range(100), "search", total=_USUAL_TRIES))

    @cache
    def chance_with(attackers: int) -> Ratio:
        next(tries)
        grounds = path.grounds(attackers)
        limits.WORK.check(campaign_seconds(grounds), SHORTER)
        if len(grounds) == 1:  # which need not keep its ends
            return Course.shortest(numeric_arena(grounds[0])).win_ratio()
        return stages_of(grounds)[-1].taken

    fewest = _least(lambda attackers: _reaches(chance_with(attackers), wanted), guess)
    if any(territory.rules.defender_chooses for territory in path.territories[:-1]):
        # Such a defender plays for the territory, not the path, so the argument above does not hold.
        fewest = next(a for a, chance in enumerate(_every_chance(path, fewest)) if _reaches(chance, wanted))
    return Need(fewest, chance_with(fewest), chance_with(fewest - 1))


def _reaches(chance: Ratio, wanted: Fraction) -> bool:
    return bool(chance.numerator * wanted.denominator >= wanted.numerator * chance.denominator)


def _least(is_enough: Callable[[int], bool], guess: int) -> int:
    low, high, stride = guess - 1, guess, 1
    while not is_enough(high):
        if high == limits.ARMIES.most:
            raise limits.ARMIES.passed("even that many attackers do not reach the chance")
        low, high, stride = high, min(high + stride, limits.ARMIES.most), 2 * stride
    while low > 0 and is_enough(low):
        low, high, stride = max(0, low - stride), low, 2 * stride
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def _every_chance(path: Path, attackers: int) -> list[Ratio]:
    """The chance of taking the path with 0, 1, ... attackers, from the last territory backwards."""
    arenas = common_arenas(path.grounds(attackers))
    base = arenas[0].base
    prizes, exponent = [base**a for a in range(attackers + 1)], 0
    for arena in reversed(arenas):
        weights = [row[-1] for row in backward_rows(arena, prizes.__getitem__)]
        prizes, exponent = [0, *weights], exponent + arena.ground.start[1] - 1
    return [Ratio(weight, base ** (a + exponent + 1)) for a, weight in enumerate(weights)]


def _full_dice(path: Path) -> int:
    """Attackers enough to roll all their dice in every territory."""
    grounds: list[Ground] = path.grounds(0)
    return max(ground.corner[0] for ground in grounds) + len(grounds)


def _rolls(territory: Territory) -> list[Matchup]:
    """An attacker with armies to spare against 1, 2, ... defence dice."""
    attack_dice, most = most_dice(territory.rules)
    return [matchup(territory.rules, attack_dice, dice) for dice in range(1, min(most, territory.defenders) + 1)]


def _require_reachable(territory: Territory, certain: bool) -> None:
    """Enough attackers come close to 1 unless the defender can always hold, and reach it if they never can."""
    rolls, chooses = _rolls(territory), territory.rules.defender_chooses
    kills = [{won for _, won, _ in numeric_odds(each).outcomes} for each in rolls]
    if {0} in kills:
        raise RiskError("no number of attackers reaches that chance: with these dice the attacker cannot win")
    if certain:
        reached = {territory.defenders}
        for d in range(territory.defenders, 0, -1):
            possible = set().union(*kills[:d]) if chooses else kills[min(d, len(rolls)) - 1]
            if d in reached and 0 in possible:
                raise RiskError(
                    "no number of attackers makes a win certain, since every roll could go against them; "
                    "ask for less, such as 99.9%"
                )
            reached.update(d - won for won in possible if d in reached)


def _guess(path: Path, wanted: Fraction) -> int:
    """The normal approximation to the armies that the path costs."""
    mean = variance = 0.0
    for territory in path.territories:
        rolls = _rolls(territory)
        for dice, each in enumerate(rolls, 1):
            defenders = territory.defenders - dice + 1 if dice == len(rolls) else 1
            odds = numeric_odds(each)
            chances = [(lost, won, weight / odds.total) for lost, won, weight in odds.outcomes]
            kills = max(sum(won * p for _, won, p in chances), 1e-12)
            price = (each.pairs - kills) / kills
            mean += defenders * price
            variance += defenders / kills * sum((lost - price * won) ** 2 * p for lost, won, p in chances)
    z = NormalDist().inv_cdf(min(max(float(wanted), 1e-15), 1 - 1e-15))
    return max(path.keep, path.stop_at) + len(path.territories) + max(0, round(mean + z * sqrt(variance)))
