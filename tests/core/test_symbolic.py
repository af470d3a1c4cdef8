from math import prod

import sympy
from helpers import examples
from hypothesis import given
from hypothesis import strategies as st

from riskexact.core.symbolic import factored_quotient

RING, X, Y = sympy.ring("x y", sympy.QQ)
x, y = RING.symbols
coefficients = st.lists(st.integers(-4, 4) | st.just(10**70), min_size=1, max_size=4).filter(any)
factors = st.builds(
    lambda cs, other: sum(c * X**i for i, c in enumerate(cs)) + other * Y, coefficients, st.integers(0, 1)
)
products = st.lists(st.tuples(factors, st.integers(1, 4)), max_size=4).map(
    lambda parts: prod((factor**power for factor, power in parts), start=RING(sympy.QQ(-2, 3)))
)


@examples(40)
@given(products, products)
def test_the_factors_multiply_back_to_the_quotient(top, bottom):
    above, below = map(RING, factored_quotient(top, bottom).as_numer_denom())
    assert above * bottom == below * top


def test_a_large_polynomial_loses_its_simple_and_repeated_factors():
    found = factored_quotient(X**2 * (X - 1) * (2 * X + 1) ** 3 * (X**2 + Y) ** 2 * (X**15 + X + 3))
    assert found == x**2 * (x - 1) * (2 * x + 1) ** 3 * (x**2 + y) ** 2 * (x**15 + x + 3)
