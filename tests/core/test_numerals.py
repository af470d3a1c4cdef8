from decimal import Decimal
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import riskexact as rx
from riskexact.core import numerals
from riskexact.core.values import Ratio


@given(
    st.fractions(-5, 5, max_denominator=10**9) | st.integers(0, 640).map(lambda n: Fraction(n, 64)), st.integers(0, 12)
)
def test_decimals_are_correctly_rounded(value, digits):
    text = rx.as_decimal(sympy.Rational(value), digits)
    assert Fraction(text) == round(value, digits)
    assert len(text.partition(".")[2]) == digits


@given(st.integers(1, 10**6), st.integers(12, 6000))
def test_a_chance_next_to_an_end_says_how_far(top, exponent):
    gap = f"{Decimal(top).scaleb(-exponent):.2e}"
    assert numerals.written(numerals.for_chances(5), Ratio(top, 10**exponent)) == gap
    assert numerals.written(numerals.for_chances(5), Ratio(10**exponent - top, 10**exponent)) == f"1 - {gap}"


@pytest.mark.parametrize("value", [0.5, sympy.Float(0.5), True, "1/2", None])
def test_only_exact_values_are_written(value):
    for write in (rx.as_fraction, rx.as_decimal):
        with pytest.raises(rx.RiskError):
            write(value)
