"""The arena that a question's rules call for."""

from collections import Counter
from functools import reduce
from math import ceil

from riskexact.exact.arena import Arena, Ground, fixed_arena, rolls_seconds
from riskexact.exact.cases import Case
from riskexact.exact.letters import Letters, check_terms
from riskexact.exact.strategy import Strategy, arena_of, strategy_seconds
from riskexact.model.dice import AnyDie
from riskexact.model.rules import is_numeric
from riskexact.model.values import Expr


def numeric_arena(ground: Ground) -> Arena:
    return arena_of(Strategy(ground)) if ground.question.rules.defender_chooses else fixed_arena(ground)


def arena_seconds(ground: Ground) -> float:
    """The estimated work of `numeric_arena`."""
    return strategy_seconds(ground) if ground.question.rules.defender_chooses else rolls_seconds(ground)


def arenas_by_case(ground: Ground) -> list[tuple[Arena, Expr]]:
    """One arena for each case of the dice's letters, with its condition. Numeric dice have one case."""
    rules = ground.question.rules
    if is_numeric(rules) or rules.defender_chooses:  # whose strategy refuses letters
        return [(numeric_arena(ground), True)]
    matchups = ground.matchups.values()
    letters = Letters([die for each in matchups for die in each.dice])
    check_terms(thrown_in(ground), len(letters.cases))
    letters.check_size(matchups)
    return [(_letter_arena(ground, letters, case), case.condition) for case in letters.cases]


def _letter_arena(ground: Ground, letters: Letters, case: Case) -> Arena:
    rolls = {dice: letters.odds(each, case) for dice, each in ground.matchups.items()}
    base = reduce(lambda common, odds: common.lcm(odds.total), rolls.values(), letters.algebra.ring.one)
    return Arena(ground, lambda state: rolls[ground.dice(state)], base, letters.algebra.quotient)


def thrown_in(ground: Ground) -> Counter[AnyDie]:
    """About how many times each die is thrown in a long battle."""
    if ground.is_over(ground.start):
        return Counter()
    first = ground.matchups[ground.dice(ground.start)]
    rolls = ceil((sum(ground.start) - ground.floor) / first.pairs)
    return Counter({die: count * rolls for die, count in Counter(first.dice).items()})
