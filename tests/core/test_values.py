import operator
import pickle
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskexact.core.values import Ratio

ratios = st.builds(Ratio, st.integers(-12, 12), st.integers(1, 12))


def value(ratio):
    return Fraction(ratio.numerator, ratio.denominator)


@pytest.mark.parametrize("compare", [operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt])
@given(ratios, ratios)
def test_ratios_compare_as_their_values_do(compare, left, right):
    assert compare(left, right) == compare(value(left), right) == compare(value(left), value(right))


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@given(ratios, ratios.filter(bool))
def test_arithmetic_is_that_of_fractions_with_a_positive_denominator(operation, left, right):
    result = operation(left, right)
    assert (value(result), result.denominator > 0) == (operation(value(left), value(right)), True)


@given(ratios)
def test_equal_values_hash_alike(ratio):
    assert hash(ratio) == hash(value(ratio)) == hash(pickle.loads(pickle.dumps(ratio)))


def test_zero_is_false():
    assert not Ratio(0, 7)


def test_a_float_is_no_operand():
    with pytest.raises(TypeError):
        Ratio(1, 2) + 0.5
