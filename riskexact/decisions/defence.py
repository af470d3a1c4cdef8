"""The search over all spreads of armies along one front, in the integer weights of markov/processes.py.

To solve each spread's campaign afresh would repeat nearly all the work. So cut the path in two.
Each way to hold the first half gives the chance that a attackers come through it, and each way
to hold the second gives the chance that a attackers take it. A spread's chance of being taken is
the dot product of two such vectors. Nothing is rounded, and no spread is left out.

Where to add armies so that no front's path is taken in full.

The fronts are independent, so the chance of holding them all is the product over the fronts of
1 - P(the campaign takes the whole path). The best spreads over the first few fronts, for each
number of armies, therefore give the best over one front more.

The fewest defenders who hold a territory with a given chance, against one stack or the best use of several.

One more defender never hurts, for the reason that one more attacker does not, and with the same exceptions.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from heapq import nlargest
from itertools import count, islice
from math import comb, lcm, prod
from operator import mul, sub
from typing import NamedTuple, Unpack

from sympy import Expr

from riskexact.battles.armies_needed import PATIENCE, least_that_is_enough, one_more_never_hurts
from riskexact.battles.battle import Battle, battle
from riskexact.battles.campaigns import SHORTER, Campaign, campaign_bits, campaign_cost, setting_up_cost
from riskexact.battles.choosing_defender import chain_of
from riskexact.battles.process import BattleProcess, tabulated_path
from riskexact.core import budget, inputs, limits
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_short
from riskexact.core.progress import progress
from riskexact.core.results import Displayed
from riskexact.core.values import Ratio, Value, big, exact, ratio
from riskexact.decisions.assault import Assault, best_assault, read_stacks
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion, Path, PathLike, read_fronts
from riskexact.game.rules import State, require_numeric
from riskexact.game.tactics import PATH, TacticsOptions
from riskexact.markov.forward import carry_forward
from riskexact.markov.induction import backward_induction

Added = tuple[int, ...]  # the armies added to each territory
Vector = list[int]  # a weight for each number of attackers


class Candidate(NamedTuple):
    """A spread, and the weight of its holding. Of two with the same weight, that with more armies early is greater."""

    holds: int
    added: Added


class _Link(BattleProcess):
    """One territory's battle, in the whole path's base, and with a prize for each number of attackers who win it."""

    fewest_attackers = 0

    def __init__(self, chain: BattleProcess, defenders: int, base: int, prize: Callable[[int], Ratio]) -> None:
        super().__init__(chain.question.starting_at(chain.start.attackers, defenders))
        self.rolls, self.base, self._prize, self.denominator = chain.rolls, base, prize, prize(0).denominator

    def payoff(self, end: State) -> Ratio | int:
        return self._prize(end.attackers) if self.is_won(end) else 0


class SpreadSearch:
    """The spreads of up to `armies` along one front. A chance of holding is a weight over `denominator`.

    The weight with which a attackers come through some territories is over base^(all the armies less a), and that with
    which they take the rest is over base^(a + the defenders there).
    """

    def __init__(self, front: Path, armies: int) -> None:
        self._armies, self._attackers, self._held = armies, front.attackers, front.defenders
        self._garrison = front.tactics.garrison
        self._battles = list(map(chain_of, front.reinforced([armies] * len(self._held)).battles))
        self._base = lcm(*(battle.base for battle in self._battles))
        self._power = cache(partial(pow, big(self._base)))
        self.denominator = self._power(front.attackers + sum(self._held) + armies)

    def best(self, totals: Collection[int], count: int) -> dict[int, list[Candidate]]:
        """For each of these numbers of armies, the `count` best ways to add just so many, best first."""
        middle = len(self._held) // 2
        second_halves = defaultdict(list)
        for added, chances in progress(self._taking(middle), "spreads"):
            second_halves[sum(added)].append((added, chances))
        # Each army that is left over makes the weights shorter by one factor.
        factors = {total: self._power(self._armies - total) for total in totals}
        found: dict[int, list[Candidate]] = {total: [] for total in totals}
        for first, arriving in progress(self._getting_past(middle), "spreads"):
            for total, factor in factors.items():
                candidates = [
                    Candidate(self.denominator - factor * sum(map(mul, arriving, chances)), first + second)
                    for second, chances in second_halves.get(total - sum(first), ())
                ]
                found[total] = nlargest(count, found[total] + candidates) if candidates else found[total]
        return found

    def _getting_past(self, territories: int) -> Iterator[tuple[Added, Vector]]:
        """Each spread over the first so many territories, and the weight of each number that attacks the next."""
        if not territories:
            yield (), [0] * self._attackers + [1]
            return
        territory = territories - 1
        link = _Link(self._battles[territory], self._held[territory], self._base, lambda left: Ratio(1))
        for added, arriving in self._getting_past(territory):
            for more in range(self._armies - sum(added) + 1):
                yield (*added, more), self._moving_on(link, arriving, self._held[territory] + more)

    def _moving_on(self, link: _Link, arriving: Vector, defenders: int) -> Vector:
        inflow = [(State(attackers, defenders), weight) for attackers, weight in enumerate(arriving) if weight]
        moving = [0] * len(arriving)
        for (left, standing), _, weight, _ in carry_forward(link, reversed(inflow)):
            if not standing:
                staying = min(left, self._garrison)
                moving[left - staying] += weight * self._power(staying)
        return moving

    def _taking(self, first: int) -> Iterator[tuple[Added, Vector]]:
        """Each spread over the territories from this one on, and the weight with which each number takes them."""
        for added, prize in self._prizes(first):
            most = self._held[first] + self._armies - sum(added)
            columns: list[Vector] = [[] for _ in range(most + 1)]  # by the defenders, and then by the attackers
            for state, value, _ in backward_induction(_Link(self._battles[first], most, self._base, prize)):
                columns[state.defenders].append(value.numerator)
            for more, chances in enumerate(columns[self._held[first] :]):
                yield (more, *added), chances

    def _prizes(self, territory: int) -> Iterator[tuple[Added, Callable[[int], Ratio]]]:
        """Each spread over the later territories, and what it is worth to take this one with each number left."""
        if territory == len(self._held) - 1:
            yield (), lambda left: Ratio(1)
            return

        def prize(chances: Vector, defenders: int, left: int) -> Ratio:
            moving = max(0, left - self._garrison)
            return Ratio(chances[moving], self._power(moving + defenders))

        for added, chances in self._taking(territory + 1):
            yield added, partial(prize, chances, sum(self._held[territory + 1 :]) + sum(added))


def search_cost(front: Path, armies: int, every_total: bool) -> Cost:
    """The cost of a `SpreadSearch`, for all the armies or for each number up to them."""
    held, rows, bits = front.defenders, front.attackers + 1, campaign_bits(front.reinforced([armies])) / 2
    middle, pairs = len(held) // 2, max(battle.rules.most_pairs for battle in front.battles)

    def spreads(territories: int) -> int:
        """The ways to add up to all the armies to so many territories."""
        return min(comb(armies + territories, territories), 10**30)

    def states(battles: int, defenders: int, sharing: int) -> float:
        return battles * rows * (defenders + 1 + armies / sharing)

    forward = sum(states(spreads(t), held[t - 1], t + 1) for t in range(1, middle + 1))
    backward = sum(states(spreads(t), held[-1 - t], t + 1) for t in range(len(held) - middle))
    vectors = spreads(len(held) - middle) + sum(defenders + armies for defenders in held[middle:])
    joining = products_cost(spreads(len(held) if every_total else len(held) - 1) * (rows + 20), bits / 2)
    joining += budget.steps(spreads(middle) * armies if every_total else 0)
    return budget.steps((forward + backward) * (pairs + 1), bits) + budget.held(vectors * rows, bits) + joining


def products_cost(products: float, bits: float) -> Cost:
    """The cost of multiplying long integers by one another."""
    return budget.steps(products, overhead=0.2 + (bits / 1_000) ** 1.7)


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


def defenders_needed(
    attackers: int | Sequence[int], chance: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> int:
    """The fewest defenders who hold a territory with at least a given chance.

    Parameters
    ----------
    attackers : int or sequence of int
        One stack, or several that attack as `best_assault` does.
    chance : str, fraction or float
        Such as "80%", "4/5" or 0.8.
    rules, **tactics
        As `battle` and `best_assault` take them. The dice must be numbered.

    Returns
    -------
    int

    Raises
    ------
    RiskError
        If an argument cannot be read, no number of defenders is enough, or the search is over a limit.

    Examples
    --------
    >>> defenders_needed(9, "80%"), defenders_needed([3, 3], "50%")
    (15, 6)
    """
    return need_to_hold(attackers, chance, rules, **tactics).defenders


def need_to_hold(
    attackers: object, chance: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> "Hold":
    """The fewest defenders and the chances on both sides of the line, as `riskexact need --to-hold` gives them.

    Parameters
    ----------
    attackers, chance, rules, **tactics
        As `defenders_needed` takes them.

    Returns
    -------
    Hold
        It has `defenders`, `hold_probability` and `with_one_fewer`.

    Raises
    ------
    RiskError
        As `defenders_needed` does.

    Examples
    --------
    >>> need_to_hold(1, "50%").hold_probability
    7/12
    """
    stacks, wanted = read_stacks(attackers), inputs.chance(chance)
    require_numeric(rules := read_rules(rules), "the defenders needed")

    @cache
    def fight(defenders: int) -> Battle | Assault:
        if len(stacks) > 1:
            return best_assault(stacks, defenders, rules, **tactics)
        return battle(stacks[0], defenders, rules, **tactics)

    def holds(defenders: int) -> Ratio:
        return 1 - ratio(fight(defenders).unreduced_win) if defenders > 0 else Ratio(0)

    guess = sum(stacks) + (question := fight(1).question).tactics.until + 1
    # So many outlast the attackers, if every roll that can cost the attackers an army does.
    plenty = guess * rules.most_pairs + rules.most_dice.defend
    is_hopeless = (wanted == 1 or not holds(guess)) and (not holds(plenty) or holds(plenty) < wanted == 1)
    if one_more_never_hurts(Path((question,))):
        fewest = None if is_hopeless else least_that_is_enough(lambda d: holds(d) >= wanted, guess, "defenders")
    else:  # fewer defenders may hold where more do not, so each number is tried in turn
        numbers: Iterable[int] = count(1)
        if is_hopeless:
            numbers = _under_a_stop_rule(question, plenty) if question.tactics.conditions else range(1, plenty)
        tries = budget.counted(numbers, budget.steps(len(stacks) * guess**2, overhead=30), "use fewer armies")
        fewest = next((defenders for defenders in tries if holds(defenders) >= wanted), None)
    if fewest is None:
        raise RiskError("no number of defenders reaches that chance, since every roll could go against them")
    return Hold(stacks, fight(fewest).question, wanted, (holds(fewest), holds(fewest - 1)))


def _under_a_stop_rule(question: BattleQuestion, plenty: int) -> Iterator[int]:
    """Yield the numbers of defenders to try when only the user's stop rule could save them, and then give up.

    The rule may be any function of the armies, so no search can show that it never will.
    """
    for defenders in count(1):
        cost = budget.steps(question.start.attackers * defenders**2 / 2, overhead=10)  # of all the battles so far
        if defenders > plenty and cost.seconds * PATIENCE > limits.WORK.in_force:
            raise RiskError(
                f"under this stop rule no number of defenders up to {defenders - 1:,} reaches that chance; "
                "to search further, add --unlimited, or use rx.unlimited()"
            )
        yield defenders


@dataclass(frozen=True, repr=False)
class Hold(Displayed):
    """The fewest defenders who hold against the stacks with the chance that was wanted."""

    stacks: tuple[int, ...]
    question: BattleQuestion  # of the largest stack alone
    wanted: Fraction
    chances: tuple[Ratio, Ratio]  # of holding with those defenders, and with one fewer

    @property
    def defenders(self) -> int:
        return self.question.start.defenders

    @property
    def hold_probability(self) -> Expr:
        return exact(self.chances[0])

    @property
    def with_one_fewer(self) -> Expr:
        return exact(self.chances[1])

    def __repr__(self) -> str:
        return f"<{self.defenders} defenders needed: hold {in_short(self.hold_probability)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"P(\text{{{self.defenders - fewer} hold}})", chance) for fewer, chance in enumerate(self.chances)]
