"""The fewest attackers for a given chance.

One more attacker never lowers the chance: on the same throws it adds a die that can only raise
the order statistics, and at most one pair, in which it risks only itself. So a search that
brackets the answer and then halves finds it. Floats only choose where that search starts.

The fewest attackers against 1, 2, ... defenders, for each of several chances.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import count, product
from math import sqrt
from statistics import NormalDist
from typing import Any, Unpack

from sympy import Expr

from riskexact.battles.battle import Battle, require_runs
from riskexact.battles.campaigns import SHORTER, Campaign, CampaignProcess, campaign_cost, setting_up_cost, sizes_along
from riskexact.battles.fast.loss_blocks import normal_cost
from riskexact.battles.grids import Grid, grid_cost
from riskexact.battles.process import rolls_cost, tabulated, tabulated_path
from riskexact.core import budget, inputs, limits
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_short
from riskexact.core.progress import progress
from riskexact.core.results import Displayed, FrozenMapping
from riskexact.core.values import Ratio, Value, exact, ratio
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion, Path, PathLike
from riskexact.game.rules import matchup, require_numeric
from riskexact.game.tactics import BATTLE, PATH, TacticsOptions
from riskexact.markov.induction import backward_induction, induction_cost
from riskexact.rolls.methods import Outcomes, by_recursion

_USUAL_TRIES = 4  # of a search
PATIENCE = 1_000  # a search that may have no answer gives up at the budget's share of one in so many


def armies_needed(
    defenders: int | PathLike, chance: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> int:
    """The fewest attackers who take a territory, or a whole path, with at least a given chance.

    Parameters
    ----------
    defenders : int or sequence
        A number of defenders, or a path as `campaign` takes it.
    chance : str, fraction or float
        Such as "80%", "4/5" or 0.8. A float means the decimal that was typed.
    rules, **tactics
        As `campaign` takes them. The dice must be numbered.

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
    return need(defenders, chance, rules, **tactics).attackers


def need(
    defenders: int | PathLike, chance: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> "Need":
    """The fewest attackers and the chances on both sides of the line, as `riskexact need` gives them.

    Parameters
    ----------
    defenders, chance, rules, **tactics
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
    return need_along(Path.read(0, territories, rules, PATH.read(tactics)), inputs.chance(chance))


def need_along(path: Path, wanted: Fraction) -> "Need":
    """The fewest attackers for a path, whatever attackers it has now."""
    guess = likely_need(path, wanted)
    if not one_more_never_hurts(path):
        return _need_from_every_count(path, wanted, guess)
    _require_tries(path.with_attackers(guess), _USUAL_TRIES)
    tries = iter(progress(count(), "search"))

    @cache
    def chance_with(attackers: int) -> Ratio:
        next(tries)
        if attackers < 0:
            return Ratio(0)
        _require_tries(tried := path.with_attackers(attackers), 1)
        return ratio((Campaign(tried) if tried.battles[1:] else Battle(tried.battles[0])).unreduced_win)

    fewest = least_that_is_enough(lambda attackers: chance_with(attackers) >= wanted, guess)
    return Need(path.with_attackers(fewest), wanted, (chance_with(fewest), chance_with(fewest - 1)))


@dataclass(frozen=True, repr=False)
class Need(Displayed):
    """The fewest attackers who take a path with the chance that was wanted."""

    path: Path
    wanted: Fraction
    chances: tuple[Ratio, Ratio]  # with the path's attackers and with one fewer, unreduced

    @property
    def attackers(self) -> int:
        return self.path.attackers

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


def one_more_never_hurts(path: Path) -> bool:
    """Whether the argument at the top of this file holds.

    It fails if a further die changes the other dice or forces a roll, if a user's own rule has a say,
    and if a defender who chooses plays for one territory and not for the rest of the path.
    """
    rules = [battle.rules for battle in path.battles]
    depends_on_matchup = any(each.matchups or each.attacker_must_match for each in rules)
    is_own_rule = path.tactics.conditions or path.tactics.policy
    return not (depends_on_matchup or is_own_rule or any(each.defender_chooses for each in rules[:-1]))


def _require_tries(path: Path, tries: int) -> None:
    """Refuse a search that would solve so many campaigns of this size."""
    limits.ARMIES.check(path.attackers, "that many attackers would be needed, by estimate")
    if path.battles[1:]:
        (campaign_cost(path) * tries).require(SHORTER)
    else:
        require_runs(path.battles[0], tries, times=tries, advice=SHORTER)


def least_that_is_enough(is_enough: Callable[[int], bool], guess: int, armies: str = "attackers") -> int:
    """The least number that is enough, which -1 is not: bracket it in growing strides from the guess, then halve."""
    low, high, stride = guess - 1, guess, 1
    while not is_enough(high):
        if high == limits.ARMIES.in_force:
            raise limits.ARMIES.refusal(f"even that many {armies} do not reach the chance")
        low, high, stride = high, min(high + stride, limits.ARMIES.in_force), 2 * stride
    while is_enough(low):
        low, high, stride = max(-1, low - stride), low, 2 * stride
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def _need_from_every_count(path: Path, wanted: Fraction, guess: int) -> Need:
    """Backward induction gives the chance of every number of attackers up to a size, which grows as needed."""
    size, stride = guess, guess // 16 + 2
    limits.ARMIES.check(size, "that many attackers would be needed, by estimate")
    while True:
        tried = path.with_attackers(size)
        cost = setting_up_cost(tried) + budget.total(map(induction_cost, sizes_along(tried)))
        is_long = cost.seconds * PATIENCE > limits.WORK.in_force or size > limits.ARMIES.in_force
        if path.tactics.conditions and size > 2 * guess and is_long:  # under a stop rule, no number may be enough
            raise RiskError(
                f"under this stop rule no number of attackers up to {size - stride // 2:,} reaches that chance; "
                "to search further, add --unlimited, or use rx.unlimited()"
            )
        cost.require(SHORTER)
        tried = tabulated_path(tried)
        solved = backward_induction(chain := CampaignProcess(tried))
        chances = (win for state, win, _ in solved if state.territory == 0 and state.defenders == chain.start.defenders)
        with_one_fewer = Ratio(0)
        for attackers, chance in enumerate(chances):
            if chance >= wanted:
                return Need(tried.with_attackers(attackers), wanted, (chance, with_one_fewer))
            with_one_fewer = chance
        size, stride = size + stride, 2 * stride


def likely_need(path: Path, wanted: Fraction) -> int:
    """About how many attackers take the path with this chance, but for any stop rule. Raises RiskError if none do."""
    with_all_dice = (each.starting_at(each.full_dice_corner.attackers, each.start.defenders) for each in path.battles)
    budget.total(map(rolls_cost, with_all_dice)).require("use fewer dice or faces")
    mean = variance = 0.0
    for battle in path.battles:
        _require_reachable(battle, certain=wanted == 1)
        for dice, defenders in Counter(_defence_dice(battle).values()).items():
            cost = normal_cost(defenders, {lost: float(ratio(p)) for lost, p in _roll(battle, dice).items()})
            mean, variance = mean + cost.mean, variance + cost.variance
    z = NormalDist().inv_cdf(min(max(float(wanted), 1e-15), 1 - 1e-15))
    # A few defenders' cost is skewed like a gamma variable, whose cube root is nearly normal (Wilson and Hilferty).
    spread = min(1 / 9, variance / (9 * mean**2)) if mean else 0
    quantile = mean * (1 - spread + z * sqrt(spread)) ** 3
    return path.tactics.floor + 1 + path.tactics.garrison * len(path.battles[1:]) + max(0, round(quantile))


def _defence_dice(battle: BattleQuestion) -> dict[int, int]:
    """The most dice of each number of defenders that is still to be beaten, from the most down."""
    most = battle.rules.most_dice.defend
    return {defenders: min(defenders, most) for defenders in range(battle.start.defenders, battle.tactics.until, -1)}


def _roll(battle: BattleQuestion, defence_dice: int) -> Outcomes:
    """The roll of an attacker with armies to spare."""
    return by_recursion(matchup(battle.rules, battle.rules.most_dice.attack, defence_dice))


def _require_reachable(battle: BattleQuestion, certain: bool) -> None:
    """Raise RiskError if the defender can always hold, or if certainty is wanted and the defender ever can."""
    rules, most_dice = battle.rules, _defence_dice(battle)

    @cache
    def kills(most: int) -> list[set[int]]:
        """The defenders that a roll can cost, for each number of dice that he may pick."""
        counts = range(1, most + 1) if rules.defender_chooses else [most]
        return [{losses.defender for losses in _roll(battle, dice)} for dice in counts]

    can_hold = any({0} in kills(most) for most in set(most_dice.values()))
    if rules.attacker_must_match and max(most_dice.values(), default=0) > rules.most_dice.attack:
        raise RiskError("no number of attackers reaches that chance: they never have as many dice as the defender")
    if can_hold and (rules.matchups or battle.tactics.policy):
        raise RiskError("there is no answer here for dice with which more attackers can never win a pair")
    if can_hold:
        raise RiskError("no number of attackers reaches that chance: with these dice the attacker cannot win")
    reached = {battle.start.defenders}
    for defenders, most in most_dice.items() if certain else ():
        if defenders in reached:
            if 0 in (possible := set().union(*kills(most))):
                raise RiskError(
                    "no number of attackers makes a win certain, since every roll could go against them; "
                    "ask for less, such as 99.9%"
                )
            reached.update(defenders - won for won in possible)


_FEWER = "ask for fewer defenders or chances, or use 'need' for one number"


def need_table(
    defenders: int = 10,
    chances: object = ("50%", "80%", "95%"),
    rules: RulesLike = None,
    **tactics: Unpack[TacticsOptions],
) -> "NeedTable":
    """The fewest attackers against each number of defenders up to a size, as `riskexact table need` lists them.

    Parameters
    ----------
    defenders : int
        The most defenders.
    chances : one chance, or a sequence of them
        Each as `armies_needed` takes it.
    rules, **tactics
        As `battle` takes them. The dice must be numbered.

    Returns
    -------
    mapping
        The attackers for each pair (defenders, chance).

    Raises
    ------
    RiskError
        As `armies_needed` does, and if the table is over a limit.

    Examples
    --------
    >>> need_table(50, ["50%", "80%"])[50, "80%"]
    53
    """
    question = BattleQuestion.read(1, inputs.armies(defenders, "defenders", 1), rules, BATTLE.read(tactics))
    require_numeric(question.rules, "a table of attackers")
    if not (levels := tuple(dict.fromkeys(map(inputs.chance, inputs.one_or_many(chances))))):
        raise RiskError("a table of attackers needs at least one chance, such as 80%")
    most = question.start.defenders

    def fewest(defenders: int, chance: Fraction) -> int:
        return need_along(Path((question.starting_at(0, defenders),)), chance).attackers

    # By estimate, since the search itself can be long.
    likely = question.starting_at(likely_need(Path((question,)), max(levels)) * 49 // 50, most)
    comparing = budget.steps(likely.state_count * len(levels), overhead=0.25) + budget.held(most * len(levels), 1_000)
    (grid_cost(likely) + comparing).require(_FEWER)
    largest = tabulated(question.starting_at(max(1, fewest(most, max(levels))), most))
    beaten_at_once = range(1, min(most, question.tactics.until) + 1)
    attackers = dict.fromkeys(product(beaten_at_once, levels), 0)
    waiting = {level: set(range(beaten_at_once.stop, most + 1)) for level in levels}  # the defenders not yet beaten
    places = max(level.denominator.bit_length() for level in levels) // 3  # so that few cells need settling
    for a, row in enumerate(Grid(largest, "win").rows_to_round(places, resolves_tails=False), 1):
        for level in levels:
            beaten = {d for d in waiting[level] if row[d - 1] >= level}
            attackers |= {(d, level): a for d in beaten}
            waiting[level] -= beaten
    # Under odd rules, fewer defenders may need more attackers than the grid has.
    attackers |= {(d, level): fewest(d, level) for level in levels for d in waiting[level]}
    return NeedTable(largest, levels, attackers)


class NeedTable(FrozenMapping[tuple[int, Fraction], int], Displayed):
    """The fewest attackers by (defenders, chance). A chance may be written in any way that `armies_needed` takes."""

    def __init__(
        self, question: BattleQuestion, chances: tuple[Fraction, ...], attackers: dict[tuple[int, Fraction], int]
    ) -> None:
        self.question, self.chances, self._attackers = question, chances, attackers

    def __getitem__(self, key: Any) -> int:
        try:
            defenders, chance = key
            return self._attackers[defenders, inputs.chance(chance)]
        except (TypeError, ValueError):
            raise KeyError(key) from None

    def __iter__(self) -> Iterator[tuple[int, Fraction]]:
        return product(range(1, self.question.start.defenders + 1), self.chances)

    def __len__(self) -> int:
        return len(self._attackers)

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"a({defenders},\ {chance})", attackers) for (defenders, chance), attackers in self.items()]

    def __repr__(self) -> str:
        return f"<The fewest attackers against 1 to {self.question.start.defenders} defenders>"
