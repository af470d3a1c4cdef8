"""Which method answers a roll: the definition if the roll is classic-sized, or else the recursion over faces."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from math import prod

import sympy

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.symbolic import RationalFunction
from riskexact.core.values import Ratio, Unreduced, ratio, total
from riskexact.game.dice import SymbolicDie, count_throws, faces_of, is_numeric
from riskexact.game.rules import Hand, Losses, Matchup
from riskexact.rolls import outcomes as definition
from riskexact.rolls.face_recursion import (
    ChainSize,
    Step,
    ThrowChain,
    ThrowSteps,
    chain_size,
    recursion_cost,
    weights_by_wins,
)
from riskexact.rolls.formula_sizes import SMALLER
from riskexact.rolls.outcomes import Throw, outcomes_in_sides
from riskexact.rolls.polynomials import sorted_symbols
from riskexact.rolls.symbolic_recursion import chances_by_wins, symbolic_cost

Outcomes = Mapping[Losses, Unreduced]  # those that can happen, the attacker's best first
Method = Callable[[Matchup], Outcomes]

FEWER_DICE = "use fewer dice, faces or kinds of dice, or smaller bonuses"

# Within these sizes the definition takes a few tenths of a second at most.
_MOST_DICE, _MOST_FACES, _MOST_THROWS, _MOST_PAIRS_OF_THROWS, _MOST_SYMBOLIC_PAIRS = 4, 20, 500, 15_000, 2


def roll_outcomes(matchup: Matchup) -> Outcomes:
    """The chance of each outcome of a roll."""
    return by_definition(matchup) if is_classic_sized(matchup) else by_recursion(matchup)


@lru_cache(maxsize=4096)
def roll_cost(matchup: Matchup) -> Cost:
    """The cost of one roll, leaving out the steps that a bonus adds."""
    if not is_numeric(matchup.dice):
        return symbolic_cost(matchup)
    attack, defend = (chain_size(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    steps = attack.steps + defend.steps
    return recursion_cost(matchup, attack, defend) + budget.steps(steps, overhead=6) + budget.held(steps, matchup.bits)


def require_rolls(matchups: Iterable[Matchup]) -> None:
    """Refuse rolls that together are over the budget."""
    cost = Cost()
    for each in matchups:  # one at a time, since there may be thousands
        (cost := cost + roll_cost(each)).require(FEWER_DICE if is_numeric(each.dice) else SMALLER)


def is_classic_sized(matchup: Matchup) -> bool:
    """Whether the roll has few enough throws to sum over. Dice with symbols must also all have the same n sides."""
    hands = matchup.attack, matchup.defend
    if is_numeric(matchup.dice):
        pairs_of_throws = prod(count_throws(hand.dice, matchup.pairs) for hand in hands)
        return all(_has_few_throws(hand, matchup.pairs) for hand in hands) and pairs_of_throws <= _MOST_PAIRS_OF_THROWS
    are_alike = len(set(matchup.dice)) == 1 and isinstance(matchup.dice[0], SymbolicDie)
    return are_alike and matchup.pairs <= _MOST_SYMBOLIC_PAIRS and all(len(h.dice) <= _MOST_DICE for h in hands)


@lru_cache(maxsize=4096)
def by_definition(matchup: Matchup) -> Outcomes:
    """The outcomes from the joint pmfs of the order statistics."""
    if is_numeric(matchup.dice):
        return {losses: ratio(chance) for losses, chance in sorted(definition.outcomes(matchup).items())}
    field, _ = sympy.field(sorted_symbols(matchup.dice), sympy.ZZ)
    chances = sorted(outcomes_in_sides(matchup).items())
    return {losses: RationalFunction((field(chance),), (sympy.true,)) for losses, chance in chances}


@lru_cache(maxsize=4096)
def by_recursion(matchup: Matchup) -> Outcomes:
    """The outcomes from the recursion over faces."""
    if not is_numeric(matchup.dice):
        return from_wins(list(chances_by_wins(matchup)))
    attack, defend = (_throw_chain(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    recursion_cost(matchup, _size(attack), _size(defend)).require(FEWER_DICE)
    weights = weights_by_wins(matchup, attack, defend)
    return from_wins([Ratio(weight, sum(weights)) for weight in weights])


def from_wins(chances: list[Unreduced]) -> Outcomes:
    """The outcomes, given the chance of the attacker winning 0, 1, ... pairs."""
    pairs = len(chances) - 1
    return {Losses(pairs - won, won): chances[won] for won in range(pairs, -1, -1) if chances[won]}


def mean_losses(outcomes: Outcomes) -> Losses:
    """Each side's expected losses, unreduced."""
    return Losses(
        attacker=total(chance * losses.attacker for losses, chance in outcomes.items()),
        defender=total(chance * losses.defender for losses, chance in outcomes.items()),
    )


def throw_weights(hand: Hand, compared: int) -> dict[Throw, int]:
    """In how many ways the numbered dice give each value of their `compared` highest, lowest throw first."""
    if not _has_few_throws(hand, compared):
        return dict(sorted(_throw_chain(hand, compared).throws(compared).items()))
    cases = prod(sum(die.reduced_weights.values()) for die in hand.real_dice)
    return {throw: int(chance * cases) for throw, chance in sorted(definition.throws(hand, compared).items())}


def _has_few_throws(hand: Hand, compared: int) -> bool:
    throws = count_throws(hand.dice, definition.ranks_that_matter(hand, compared))
    return len(hand.dice) <= _MOST_DICE and len(faces_of(hand.dice)) <= _MOST_FACES and throws <= _MOST_THROWS


@lru_cache(maxsize=16)
def _throw_chain(hand: Hand, compared: int) -> ThrowChain:
    weights = {die: die.reduced_weights for die in hand.real_dice}
    steps: Iterable[Step] = ThrowSteps(hand, compared, weights.__getitem__)  # type: ignore[arg-type]
    if hand.bonus:  # whose steps cannot be foreseen. The recursion uses each of them many times, hence the small share
        steps = budget.counted(steps, budget.steps(1, overhead=20), FEWER_DICE, share=0.01)
    return ThrowChain.of(steps)


def _size(chain: ThrowChain) -> ChainSize:
    layers = chain.layers.values()
    return ChainSize(max(map(len, layers)), sum(len(steps) for layer in layers for steps in layer.values()))
