"""Where to add armies so that no front's path is taken in full.

The fronts are independent, so the chance of holding them all is the product over the fronts of
1 - P(the campaign takes the whole path). The best spreads over the first few fronts, for each
number of armies, therefore give the best over one front more.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import islice
from math import prod
from operator import sub
from typing import NamedTuple, Unpack

from sympy import Expr

from riskexact.battles.campaigns import SHORTER, Campaign, campaign_bits, campaign_cost, setting_up_cost
from riskexact.battles.tabulation import tabulated_path
from riskexact.core import budget, inputs
from riskexact.core.display import Displayed
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value, exact, ratio
from riskexact.core.writing import in_short
from riskexact.decisions.spreads import Added, Candidate, SpreadSearch, products_cost, search_cost
from riskexact.game.editions import RulesLike
from riskexact.game.paths import Path, PathLike, read_fronts
from riskexact.game.tactics import PATH, TacticsOptions

_SHOWN = 5  # the best spread and the next few


def best_defence(
    fronts: Sequence[tuple[int, PathLike]], armies: int, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> "Defence":
    """Where to add armies, for the greatest chance that no front's path is taken in full.

    Parameters
    ----------
    fronts : sequence of (int, sequence)
        Each is a stack of attackers, and the territories in its way as `campaign` takes them.
    armies : int
        How many to add. All of them are placed.
    rules, **tactics
        As `campaign` takes them.

    Returns
    -------
    Defence
        It has the `defenders` on each front's territories, and their `hold_probability`. `spreads`
        are the five best in order, and `even` is the even spread. Each has the same two attributes.
        `hold_probabilities` are the chances of the single fronts, with the best spread.

    Raises
    ------
    RiskError
        If an argument cannot be read, or the search is over a limit.

    Examples
    --------
    >>> import riskexact as rx
    >>> wall = best_defence([(10, [1, 1, 1])], armies=6)
    >>> wall.defenders, rx.as_decimal(wall.hold_probability)
    (((2, 2, 5),), '0.50858')
    """
    read, armies = read_fronts(fronts, rules, PATH.read(tactics)), inputs.armies(armies, "the armies to add")
    _require_search(read, armies)
    read = tuple(_tabulated(front, armies) for front in read)
    return Defence(read, armies, _best_spreads(read, armies), _even_spread(read, armies))


class Spread(NamedTuple):
    """The defenders on each front's territories once the armies are added, and the chance that every front holds."""

    defenders: tuple[tuple[int, ...], ...]
    unreduced: Ratio

    @property
    def hold_probability(self) -> Expr:
        return exact(self.unreduced)

    def __repr__(self) -> str:
        return f"<Spread {self.defenders}: hold {in_short(self.unreduced)}>"


@dataclass(frozen=True, repr=False)
class Defence(Displayed):
    """The best places for some armies, as `best_defence` returns them."""

    fronts: tuple[Path, ...]
    armies: int
    spreads: tuple[Spread, ...]
    even: Spread

    @property
    def defenders(self) -> tuple[tuple[int, ...], ...]:
        """The defenders on each front's territories, with the armies added in the best way."""
        return self.spreads[0].defenders

    @property
    def hold_probability(self) -> Expr:
        """The chance that no front's path is then taken in full."""
        return self.spreads[0].hold_probability

    @cached_property
    def hold_probabilities(self) -> tuple[Expr, ...]:
        """Each front's own chance of holding. Their product is `hold_probability`."""
        added = (map(sub, now, front.defenders) for now, front in zip(self.defenders, self.fronts))
        return tuple(exact(_holding(front.reinforced(list(more)))) for front, more in zip(self.fronts, added))

    @property
    def is_safe_already(self) -> bool:
        """Whether every front is certain to hold even without the new armies."""
        return self.even.unreduced == 1 and all(_holding(front) == 1 for front in self.fronts)

    def __repr__(self) -> str:
        return f"<Best defence {self.defenders}: hold {in_short(self.hold_probability)}>"

    def equations(self) -> list[tuple[str, Value]]:
        def name(spread: Spread) -> str:
            return "; ".join(", ".join(map(str, front)) for front in spread.defenders)

        return [(rf"P(\text{{{name(spread)} hold}})", spread.unreduced) for spread in self.spreads]


def _require_search(fronts: Sequence[Path], armies: int) -> None:
    cost = budget.total(search_cost(front, armies, every_total=len(fronts) > 1) for front in fronts)
    cost += budget.total(setting_up_cost(front.reinforced([armies] * len(front.battles))) for front in fronts)
    joined = (armies + 1) * (1 + max(0, len(fronts) - 2) * armies / 2) * 2 * _SHOWN
    cost += products_cost(joined, sum(campaign_bits(front.reinforced([armies])) for front in fronts) / 2)
    cost.require("add fewer armies, or use fewer territories or attackers")
    for front in fronts:
        campaign_cost(front.reinforced([armies])).require(SHORTER)


def _tabulated(front: Path, armies: int) -> Path:
    """The front with tables that are large enough for any spread."""
    places = len(front.battles)
    return tabulated_path(front.reinforced([armies] * places)).reinforced([-armies] * places)


def _reinforced(fronts: Sequence[Path], added: Added) -> list[Path]:
    """The fronts with these armies added, territory by territory and one front after another."""
    armies = iter(added)
    return [front.reinforced(list(islice(armies, len(front.battles)))) for front in fronts]


def _even_spread(fronts: Sequence[Path], armies: int) -> Spread:
    """The same number added everywhere. What is left over goes to the territories that are listed first."""
    places = sum(len(front.battles) for front in fronts)
    each, left_over = divmod(armies, places)
    held = _reinforced(fronts, tuple(each + (place < left_over) for place in range(places)))
    return Spread(tuple(front.defenders for front in held), prod(map(_holding, held), start=Ratio(1)))


def _holding(front: Path) -> Ratio:
    """The chance that the front's path is not taken in full."""
    return 1 - ratio(Campaign(front).unreduced_win)


def _best_spreads(fronts: Sequence[Path], armies: int) -> tuple[Spread, ...]:
    every_total = range(armies + 1)
    best, denominator = {0: [Candidate(1, ())]}, 1  # by the armies used on the fronts so far
    for number, front in enumerate(fronts, 1):
        search = SpreadSearch(front, armies)
        here = search.best(every_total if len(fronts) > 1 else [armies], _SHOWN)
        best = {total: _joined(best, here, total) for total in (every_total if number < len(fronts) else [armies])}
        denominator *= search.denominator
    return tuple(
        Spread(tuple(front.defenders for front in _reinforced(fronts, added)), Ratio(holds, denominator))
        for holds, added in best[armies]
    )


def _joined(earlier: dict[int, list[Candidate]], here: dict[int, list[Candidate]], total: int) -> list[Candidate]:
    """The best ways to share so many armies between the earlier fronts and this one."""
    candidates = (
        Candidate(first.holds * second.holds, first.added + second.added)
        for used, firsts in earlier.items()
        for rank, first in enumerate(firsts, 1)
        for second in here.get(total - used, [])[: _SHOWN // rank]  # any later one is beaten by enough other pairs
    )
    return nlargest(_SHOWN, candidates)
