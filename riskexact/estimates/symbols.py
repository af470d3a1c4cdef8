"""The size of formulas in the symbols of dice, and the work of finding and factoring them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import comb, prod

from riskexact.core import limits
from riskexact.estimates.rolls import chain_size, check_numeric_rolls, joint_steps
from riskexact.game.dice import AnyDie, WeightedDie, breakpoints, is_numeric, symbolic_sides, symbols_in
from riskexact.game.rules import Matchup
from riskexact.game.variables import polynomial_weights

SMALLER = "fewer dice, armies or letters would work, and so would numbered dice"
FEWER_CASES = "fewer letters, or plain dice such as 2d6 beside the letter, would work"


def check_rolls(matchups: Sequence[Matchup]) -> None:
    """Refuse rolls that together would take too long, whether their dice have symbols or not."""
    if all(is_numeric(matchup.dice) for matchup in matchups):
        check_numeric_rolls(matchups)
        return
    steps = 0
    for matchup in matchups:
        hands, cases = (matchup.attack, matchup.defend), count_cases(matchup.dice)
        limits.FORMULA_DICE.check(max(len(hand.dice) for hand in hands), "numbered dice would work")
        check_formulas(Counter(matchup.dice), cases * (matchup.pairs + 1))
        has_runs = bool(symbolic_sides(matchup.dice))
        runs = cases * count_runs(matchup.dice) if has_runs else 0
        terms = 1 if runs == 1 else _terms(Counter(matchup.dice))
        each_run = joint_steps(*(chain_size(hand, len(hand.dice)) for hand in hands)) * (20 + terms)
        steps += each_run * (runs * len(matchup.dice) or 1)
    limits.FORMULA_WORK.check(limits.seconds(steps, overhead=0.5), SMALLER)


def check_independent_pairs(matchup: Matchup) -> None:
    """Refuse the products of the pairs' own chances, whose degree is `pairs` times the roll's."""
    if not is_numeric(matchup.dice):
        check_formulas(Counter(matchup.dice * matchup.pairs), 2 * count_cases(matchup.dice) * (matchup.pairs + 1))


def count_cases(dice: Sequence[AnyDie]) -> int:
    """The orderings of the symbolic sides among themselves and the numbered dice's faces. Refuses too many."""
    symbols = len(symbolic_sides(dice))
    places = sum(point > 1 for point in breakpoints(dice)) + 1 if symbols else 1
    cases = prod(range(places, places + symbols))
    limits.FORMULA_CASES.check(cases, FEWER_CASES)
    return cases


def count_runs(dice: Sequence[AnyDie]) -> int:
    """In each case, the number of ranges of faces on which no die's chance changes."""
    return len(breakpoints(dice)) + len(symbolic_sides(dice)) - 1


def check_formulas(thrown: Mapping[AnyDie, int], formulas: int = 1) -> None:
    """Refuse so many formulas if they are too large to factor, given how many times each die is thrown."""
    degree, terms = sum(_degrees(thrown).values()), _terms(thrown)
    limits.FORMULA_DEGREE.check(degree, SMALLER)
    limits.FORMULA_TERMS.check(terms, SMALLER)
    each = degree**4 / 1e8 if terms == degree + 1 else (degree * terms) ** 1.5 / 1e6
    limits.FORMULA_WORK.check(formulas * each, SMALLER)


def _degrees(thrown: Mapping[AnyDie, int]) -> Counter[frozenset[object]]:
    """The formula's degree in each die's set of symbols."""
    degrees: Counter[frozenset[object]] = Counter()
    for die, count in thrown.items():
        if symbols := frozenset(symbols_in([die])):
            degrees[symbols] += count * (_degree(die) if isinstance(die, WeightedDie) else 1)
    return degrees


def _degree(die: WeightedDie) -> int:
    monomials: Iterable[tuple[int, ...]] = (m for weight in polynomial_weights(die).values() for m in weight)
    return max(map(sum, monomials))


def _terms(thrown: Mapping[AnyDie, int]) -> int:
    return prod(comb(degree + len(symbols), degree) for symbols, degree in _degrees(thrown).items())
