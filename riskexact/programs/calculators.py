"""A function that calculates win chances, held against the exact ones."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from random import Random
from typing import Any

from riskexact.battles.grids import grid_cost
from riskexact.core import decimals
from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio, to_fraction
from riskexact.evidence import causes
from riskexact.evidence.odds import causes_of, exact_odds_of
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion
from riskexact.programs.calls import with_armies
from riskexact.programs.examples import in_words
from riskexact.programs.plans import cases_up_to
from riskexact.programs.sampling import seeding

_NO_NUMBER = Ratio(10**400)  # the error of nan, which is worse than that of any float
_FLOAT_ERROR = Fraction(1, 2**53)  # of a chance that is rounded rightly, and then stored as a float


def check_calculator(function: Callable[..., Any], largest: BattleQuestion, places: int) -> None:
    """Raise AssertionError unless every chance is within half a unit of the last place."""
    __tracebackhide__ = True
    grid_cost(largest).require("give a smaller up_to")
    cases = cases_up_to(largest)
    calculator = with_armies(function).as_judged(cases[0], _number)
    right, rng, returned = exact_odds_of(largest, cases), Random(0), {}
    with seeding(calculator.generators, Random(0)):
        for case in progress(cases, "battles"):
            try:
                returned[case] = calculator.given(case)(rng)
                _number(returned[case])
            except Exception as error:
                error.add_note(f"This was with {in_words(case)}.")
                raise
    claimed = {case: _number(value) for case, value in returned.items()}
    tolerance = Fraction(1, 2 * 10**places)

    def error_at(case: State, chance: Ratio) -> Ratio:
        value = claimed[case]
        return _NO_NUMBER if value is None else max(chance - value, value - chance)

    def fits(case: State, chance: Ratio) -> bool:
        return error_at(case, chance) <= tolerance + _FLOAT_ERROR * isinstance(returned[case], float)

    def described(case: State) -> str:
        shown = str(returned[case]) if claimed[case] is None else decimals.written(write, claimed[case] or 0)
        return f"{in_words(case)}, where it gives {shown} for {decimals.written(write, right(case))}"

    if wrong := [case for case in claimed if not fits(case, right(case))]:
        write = decimals.plain(places + 1)
        worst = max(wrong, key=lambda case: error_at(case, right(case)))
        found = causes_of(largest, claimed, wrong, fits)
        if all(error_at(case, 100 * right(case)) <= Fraction(1, 2) for case in claimed):
            found = ["it returns percentages; divide them by 100"]
        lines = [
            f"{len(wrong):,} of {len(claimed):,} win chances are not right to {places} place{'s' * (places != 1)}.",
            f"It is furthest off with {described(worst)}.",
            *[f"The smallest wrong battle is {described(wrong[0])}."] * (wrong[0] != worst),
            causes.in_words(found if len(found) == 1 else []),
            calculator.in_words,
        ]
        raise AssertionError("\n".join(filter(None, lines)))


def _number(value: Any) -> Fraction | None:
    """The exact value of a float, a fraction, a Decimal, or one of NumPy's or sympy's. None if it is not finite."""
    number = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(number, Rational):
        return to_fraction(number)
    try:
        if isinstance(number, str | bytes):
            raise TypeError
        number = number if isinstance(number, Decimal) else float(number)
    except TypeError:
        raise RiskError(
            f"the function must return the attacker's win chance as a number, not {quoted(value)}"
        ) from None
    try:
        return Fraction(number)
    except (ValueError, OverflowError):
        return None
