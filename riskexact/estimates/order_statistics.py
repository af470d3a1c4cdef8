"""The work of the laws of order statistics."""

from collections import Counter
from collections.abc import Sequence
from math import comb, prod

from riskexact.core import limits
from riskexact.estimates.symbols import FEWER_CASES, SMALLER, check_formulas, count_cases, count_runs
from riskexact.game.dice import Pool, count_throws, faces_of, symbolic_sides, symbols_in


def check_pool(pool: Pool) -> None:
    """Refuse a pool whose formulas would be too large."""
    check_formulas(Counter(pool.dice))
    count_cases(pool.dice)


def check_chance(pool: Pool, ranks: Sequence[int], values: int, symbols: set[object], unknown_ties: int = 0) -> None:
    """Refuse one value of a pmf or cdf, at so many different values, which have these symbols in them."""
    limits.FORMULA_CASES.check(2**unknown_ties, SMALLER)
    cost = _chance_seconds(pool, ranks, values, symbols)
    if symbols or symbolic_sides(pool.dice):
        pieces = count_cases(pool.dice) * comb(count_runs(pool.dice) + values - 1, values)
        limits.FORMULA_CASES.check(pieces, FEWER_CASES)
        limits.FORMULA_WORK.check(pieces * cost, SMALLER)


def check_moments(pool: Pool, rank: int) -> None:
    """Refuse the mean and variance of one rank, which sum over all faces."""
    if symbolic_sides(pool.dice):
        limits.FORMULA_WORK.check(_chance_seconds(pool, [rank], 1, {"k"}) * count_runs(pool.dice) ** 2, SMALLER)
    else:
        limits.WORK.check(limits.seconds(len(faces_of(pool.dice)) * len(pool) * rank, overhead=12))


def check_listing(pool: Pool, ranks: Sequence[int]) -> None:
    """Refuse to list the chance of every value of these ranks."""
    throws = count_throws(pool.dice, len(ranks))
    limits.THROWS.check(throws, "ask for fewer ranks")
    if len(ranks) == 1:
        check_moments(pool, ranks[0])
    else:
        each = _chance_seconds(pool, ranks, len(ranks), set()) + 0.0003
        limits.WORK.check(throws * each, "ask for fewer or higher ranks")


def _chance_seconds(pool: Pool, ranks: Sequence[int], values: int, symbols: set[object]) -> float:
    dice, variables = len(pool), len(symbols | symbols_in(pool.dice))
    states = min(comb(dice + 2 * values, dice), prod((rank + 1) ** 2 for rank in ranks))
    terms = comb(dice + variables, dice)
    if variables > 1:
        limits.FORMULA_DICE.check(dice, "numbered dice and values would work")
        limits.FORMULA_TERMS.check(terms, SMALLER)
    cost = limits.seconds(dice * states * (2 * values + 1) * (4 + terms), overhead=0.2)
    limits.FORMULA_WORK.check(cost, "ask for fewer or higher ranks")
    return cost
