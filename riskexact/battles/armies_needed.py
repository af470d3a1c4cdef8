"""The fewest attackers for a given chance.

One more attacker never lowers the chance: on the same throws it adds a die that can only raise
the order statistics, and at most one pair, in which it risks only itself. So a search that
brackets the answer and then halves finds it. Floats only choose where that search starts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import count
from math import sqrt
from statistics import NormalDist

from sympy import Expr

from riskexact.battles.backward import expected_payoffs
from riskexact.battles.battle import battle_of
from riskexact.battles.campaigns import Campaign
from riskexact.battles.long_campaigns import with_one_base
from riskexact.battles.normal_cost import normal_cost
from riskexact.core import inputs, limits
from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value, exact, ratio
from riskexact.core.writing import in_short
from riskexact.estimates.battles import check_every_count, check_search
from riskexact.game.editions import RulesLike
from riskexact.game.paths import Path, PathLike, Territory
from riskexact.game.rules import Matchup, matchup
from riskexact.rolls.methods import by_recursion


def armies_needed(
    defenders: int | PathLike, chance: object, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> int:
    """The fewest attackers who take a territory, or a whole path, with at least a given chance.

    Parameters
    ----------
    defenders : int or sequence
        A number of defenders, or a path as `campaign` takes it.
    chance : str, fraction or float
        Such as "80%", "4/5" or 0.8. A float means the decimal that was typed.
    rules, keep, stop_at
        As `battle` takes them. The dice must be numbered.

    Returns
    -------
    int

    Raises
    ------
    RiskError
        If an argument cannot be read, no number of attackers is enough, or the search is over a limit.

    Examples
    --------
    >>> armies_needed(50, "80%")
    53
    """
    return need(defenders, chance, rules, keep=keep, stop_at=stop_at).attackers


def need(
    defenders: int | PathLike, chance: object, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> "Need":
    """The fewest attackers and the chances on both sides of the line, as `riskexact need` gives them.

    Parameters
    ----------
    defenders, chance, rules, keep, stop_at
        As `armies_needed` takes them.

    Returns
    -------
    Need
        It has `attackers`, `win_probability` and `with_one_fewer`.

    Raises
    ------
    RiskError
        As `armies_needed` does.

    Examples
    --------
    >>> found = need(1, "50%")
    >>> found.attackers, found.win_probability, found.with_one_fewer
    (2, 1955/2592, 5/12)
    """
    territories = defenders if isinstance(defenders, list | tuple | range) else [defenders]
    path, wanted = Path.read(territories, rules, keep, stop_at), inputs.chance(chance)
    guess = likely_need(path, wanted)
    check_search(path, guess)
    if not _one_more_never_hurts(path):
        check_every_count(path, guess)
    tries = iter(progress(count(), "search"))

    @cache
    def chance_with(attackers: int) -> Ratio:
        next(tries)
        check_search(path, attackers, tries=1)
        return _win_chance(path, attackers)

    fewest = _least(lambda attackers: chance_with(attackers) >= wanted, guess)
    if not _one_more_never_hurts(path):
        check_every_count(path, fewest)
        fewest = next(a for a, chance in enumerate(_every_chance(path, fewest)) if chance >= wanted)
    return Need(path, wanted, fewest, (chance_with(fewest), chance_with(fewest - 1)))


@dataclass(frozen=True, repr=False)
class Need(Displayed):
    """The fewest attackers who take a path with the chance that was wanted."""

    path: Path
    wanted: Fraction
    attackers: int
    chances: tuple[Ratio, Ratio]  # with that many attackers and with one fewer, unreduced

    @property
    def win_probability(self) -> Expr:
        """The chance with that many attackers."""
        return exact(self.chances[0])

    @property
    def with_one_fewer(self) -> Expr:
        """The chance with one attacker fewer."""
        return exact(self.chances[1])

    def __repr__(self) -> str:
        return f"<{self.attackers} attackers needed: win {in_short(self.win_probability)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"P(\text{{{self.attackers - fewer} win}})", chance) for fewer, chance in enumerate(self.chances)]


def _one_more_never_hurts(path: Path) -> bool:
    """Whether the argument at the top of this file holds.

    It fails if a further die changes the other dice or forces a roll, and if a defender who chooses
    plays for one territory and not for the rest of the path.
    """
    rules = [territory.rules for territory in path.territories]
    depends_on_matchup = any(each.matchups or each.attacker_must_match for each in rules)
    return not depends_on_matchup and not any(each.defender_chooses for each in rules[:-1])


def _win_chance(path: Path, attackers: int) -> Ratio:
    first, *later = path.battles(attackers)
    if later:
        return Campaign(attackers, path).stages[-1].taken
    return ratio(battle_of(first).classified(first.is_won).unreduced.get(True, 0))  # which need not hold its ends


def _least(is_enough: Callable[[int], bool], guess: int) -> int:
    """The least number that is enough: bracket it in growing strides from the guess, then halve."""
    low, high, stride = guess - 1, guess, 1
    while not is_enough(high):
        if high == limits.ARMIES.in_force:
            raise limits.ARMIES.refusal("even that many attackers do not reach the chance")
        low, high, stride = high, min(high + stride, limits.ARMIES.in_force), 2 * stride
    while low > 0 and is_enough(low):
        low, high, stride = max(0, low - stride), low, 2 * stride
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def _every_chance(path: Path, attackers: int) -> list[Ratio]:
    """The chance of taking the path with 0, 1, ... attackers, by backward induction from the last territory."""
    battles = with_one_base(path.battles(attackers))
    base = battles[0].base
    prizes = [base**a for a in range(attackers + 1)]  # for a win with a armies, over base^(a + exponent)
    exponent = 0
    for battle in reversed(battles):
        defenders = battle.question.start.defenders
        values = expected_payoffs(battle, lambda end, won=prizes: 0 if end.defenders else won[end.attackers], defenders)  # type: ignore[misc]
        prizes = [0, *(value for state, value in values if state.defenders == defenders)]  # one stays behind
        exponent += defenders - 1
    return [Ratio(weight, base ** (a + exponent + 1)) for a, weight in enumerate(prizes[1:])]


def _full_dice(path: Path) -> int:
    """Attackers enough to roll all their dice in every territory, or the most that there may be."""
    enough = max(battle.full_dice_corner.attackers for battle in path.battles(0)) + len(path.territories)
    return min(enough, limits.ARMIES.in_force)


def _rolls(territory: Territory) -> list[Matchup]:
    """An attacker with armies to spare against 1, 2, ... defence dice."""
    most = territory.rules.most_dice
    return [matchup(territory.rules, most.attack, dice) for dice in range(1, min(most.defend, territory.defenders) + 1)]


def _require_reachable(territory: Territory, certain: bool) -> None:
    """Raise RiskError if the defender can always hold, or if certainty is wanted and the defender ever can."""
    rolls, chooses = _rolls(territory), territory.rules.defender_chooses
    kills = [{losses.defender for losses in by_recursion(each)} for each in rolls]
    if territory.rules.attacker_must_match and len(rolls) > territory.rules.most_dice.attack:
        raise RiskError("no number of attackers reaches that chance: they never have as many dice as the defender")
    if {0} in kills and territory.rules.matchups:
        raise RiskError("there is no answer here for dice with which more attackers can never win a pair")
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


def likely_need(path: Path, wanted: Fraction) -> int:
    """About how many attackers take the path with this chance. Raises RiskError if none do."""
    check_search(path, _full_dice(path))
    for territory in path.territories:
        _require_reachable(territory, certain=wanted == 1)
    mean = variance = 0.0
    for territory in path.territories:
        rolls = _rolls(territory)
        for dice, each in enumerate(rolls, 1):
            defenders = territory.defenders - dice + 1 if dice == len(rolls) else 1
            chances = {losses: float(ratio(chance)) for losses, chance in by_recursion(each).items()}
            cost = normal_cost(defenders, chances)
            mean, variance = mean + cost.mean, variance + cost.variance
    z = NormalDist().inv_cdf(min(max(float(wanted), 1e-15), 1 - 1e-15))
    # A few defenders' cost is skewed like a gamma variable, whose cube root is nearly normal (Wilson and Hilferty).
    spread = min(1 / 9, variance / (9 * mean**2)) if mean else 0
    quantile = mean * (1 - spread + z * sqrt(spread)) ** 3
    return path.stop.floor + len(path.territories) + max(0, round(quantile))
