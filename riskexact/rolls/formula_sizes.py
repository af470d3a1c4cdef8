"""The size of formulas in the symbols of dice, and the cost of factoring them and writing out their cases."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import comb, prod

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.game.dice import AnyDie, WeightedDie, breakpoints, symbolic_sides, symbols_in
from riskexact.game.notation import polynomial_weights

SMALLER = "fewer dice, armies or letters would work, and so would numbered dice"


def formulas_cost(thrown: Mapping[AnyDie, int], formulas: int = 1) -> Cost:
    """The cost of so many formulas, each with all its cases, given how many times each die is thrown."""
    degree, terms, cases = sum(_degrees(thrown).values()), count_terms(thrown), count_cases(list(thrown))
    each = degree**4 / 1e8 if terms == degree + 1 else (degree * terms) ** 1.5 / 1e6
    return Cost(seconds=each) * (formulas * cases) + cases_cost(cases, len(symbolic_sides(thrown)))


def cases_cost(cases: int, symbols: int) -> Cost:
    """sympy holds each condition of a Piecewise against the others, which is slow if they order several symbols."""
    return budget.steps(cases**2, overhead=30_000 if symbols > 2 else 1_000)


def count_cases(dice: Sequence[AnyDie]) -> int:
    """The orderings of the symbolic sides among themselves and the numbered dice's faces."""
    symbols = len(symbolic_sides(dice))
    places = sum(point > 1 for point in breakpoints(dice)) + 1 if symbols else 1
    return prod(range(places, places + symbols))


def count_runs(dice: Sequence[AnyDie]) -> int:
    """In each case, the number of ranges of faces on which no die's chance changes."""
    return len(breakpoints(dice)) + len(symbolic_sides(dice)) - 1


def count_terms(thrown: Mapping[AnyDie, int]) -> int:
    return min(10**30, prod(comb(degree + len(symbols), degree) for symbols, degree in _degrees(thrown).items()))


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
