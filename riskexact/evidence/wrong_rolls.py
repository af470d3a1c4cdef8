"""Wrong ways to resolve one roll. Each is a method: it takes a match-up, and gives the chance of each outcome."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from math import factorial, prod

from riskexact.core.errors import RiskError
from riskexact.core.ratios import Ratio
from riskexact.game.armies import Losses
from riskexact.game.dice import AnyDie, Die, count_throws
from riskexact.game.rules import Hand, Matchup
from riskexact.rolls.methods import Method, Outcomes, by_recursion, from_wins, throw_weights
from riskexact.rolls.outcomes import Throw, losses
from riskexact.rolls.pairs import independent_wins, pair_chances

_MOST_PAIRS_OF_THROWS = 20_000


def with_faces(lowest: int, more: int) -> Method:
    """Plain dice whose faces begin at `lowest`, and end `more` above where they should."""

    def changed(die: Die) -> Die:
        if not die.is_plain or die.reroll or len(die.faces) == 1:
            raise RiskError("only plain dice go wrong in this way")
        return Die.with_faces(range(lowest, len(die.faces) + more + 1))

    return _with_dice(changed)


def ties_flipped(each: Matchup) -> Outcomes:
    return by_recursion(replace(each, attacker_wins_ties=not each.attacker_wins_ties))


def swapped(each: Matchup) -> Outcomes:
    return _reversed(by_recursion(each))


def top_pair_only(each: Matchup) -> Outcomes:
    return by_recursion(replace(each, pairs=1))


def sorted_upwards(each: Matchup) -> Outcomes:
    """The lowest dice are the highest of the negated dice, where the other side wins each pair."""
    _require_no_bonus(each)
    negated = _with_dice(lambda die: Die(tuple(sorted((-face, weight) for face, weight in die.weights.items()))))
    return _reversed(negated(replace(each, attacker_wins_ties=not each.attacker_wins_ties)))


def unsorted(each: Matchup) -> Outcomes:
    _require_no_bonus(each)
    dice = zip(each.attack.dice[: each.pairs], each.defend.dice)
    duels = [Matchup(Hand((red,)), Hand((blue,)), 1, each.attacker_wins_ties) for red, blue in dice]
    return from_wins(independent_wins([chance for duel in duels for chance in pair_chances(duel, by_recursion)]))


def one_side_unsorted(side: str) -> Method:
    """The dice of the "attacker" or of the "defender" are compared in the order in which they fell."""

    def method(each: Matchup) -> Outcomes:
        _require_no_bonus(each)
        return _over_throws(each, partial(losses, each), unsorted_side=side)

    return method


def independent(each: Matchup) -> Outcomes:
    return from_wins(independent_wins(pair_chances(each, by_recursion)))


def ties_cost(each_side: int) -> Method:
    """A tied pair costs each side so many armies."""

    def cost(red: Throw, blue: Throw) -> Losses:
        lost, won = sum(a < d for a, d in zip(red, blue)), sum(a > d for a, d in zip(red, blue))
        tied = each_side * (len(red) - lost - won)
        return Losses(lost + tied, won + tied)

    return lambda each: _over_throws(each, cost)


def top_dice_decide(for_all_pairs: bool, lone_tie: Losses) -> Method:
    """The higher top die wins one army, or one for each pair. A tie splits an even stake, or else costs `lone_tie`."""

    def cost(red: Throw, blue: Throw) -> Losses:
        stake = len(red) if for_all_pairs else 1
        if max(red) == max(blue):
            return lone_tie if stake % 2 else Losses(stake // 2, stake // 2)
        return Losses(0, stake) if max(red) > max(blue) else Losses(stake, 0)

    return lambda each: _over_throws(each, cost)


def split_costs(cost: Callable[[Losses], Losses]) -> Method:
    """A roll in which each side wins a pair costs `cost(losses)`."""

    def method(each: Matchup) -> Outcomes:
        outcomes: dict[Losses, Ratio] = {}
        for lost, chance in by_recursion(each).items():
            changed = cost(lost) if all(lost) else lost
            outcomes[changed] = outcomes.get(changed, 0) + chance  # type: ignore[assignment]
        return outcomes

    return method


def _as_they_fell(hand: Hand, compared: int) -> dict[Throw, int]:
    """The weight of each throw of the first dice, in their order."""
    dice = (throw_weights(Hand((die,)), 1).items() for die in hand.dice[:compared])
    return {tuple(face for (face,), _ in throw): prod(ways for _, ways in throw) for throw in product(*dice)}


def _over_throws(each: Matchup, cost: Callable[[Throw, Throw], Losses], unsorted_side: str | None = None) -> Outcomes:
    hands = {"attacker": each.attack, "defender": each.defend}
    count = prod(count_throws(hand.dice, each.pairs) for hand in hands.values())
    orders = factorial(each.pairs) if unsorted_side else 1
    if count * orders > _MOST_PAIRS_OF_THROWS:
        raise RiskError("there are too many throws to list")
    attack, defend = (
        _as_they_fell(hand, each.pairs) if side == unsorted_side else throw_weights(hand, each.pairs)
        for side, hand in hands.items()
    )
    weights: Counter[Losses] = Counter()
    for red, ways in attack.items():
        for blue, more in defend.items():
            weights[cost(red, blue)] += ways * more
    return {lost: Ratio(weight, weights.total()) for lost, weight in sorted(weights.items())}


def _with_dice(change: Callable[[Die], Die]) -> Method:
    def changed(hand: Hand) -> Hand:
        dice: list[AnyDie] = [change(die) for die in hand.real_dice]
        return replace(hand, dice=tuple(dice))

    return lambda each: by_recursion(replace(each, attack=changed(each.attack), defend=changed(each.defend)))


def _reversed(outcomes: Outcomes) -> Outcomes:
    return {Losses(won, lost): chance for (lost, won), chance in reversed(list(outcomes.items()))}


def _require_no_bonus(each: Matchup) -> None:
    if each.attack.bonus or each.defend.bonus:
        raise RiskError("a bonus needs the dice in order")
