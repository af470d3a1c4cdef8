from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import riskexact as rx
from riskexact.game.conditions import read_condition

MEANINGS = {
    "a < d or a <= 3": lambda a, d: a < d or a <= 3,
    "a<d AND d>=3 or A==7": lambda a, d: (a < d and d >= 3) or a == 7,
    "a = 7 or a < d and d >= 3": lambda a, d: a == 7 or (a < d and d >= 3),
    "(a = 7 or a < d) and d >= 3": lambda a, d: (a == 7 or a < d) and d >= 3,
    "((a - 1) * 2 < d) or (d - a) > 2": lambda a, d: (a - 1) * 2 < d or d - a > 2,
    "2 < a <= d != 5": lambda a, d: 2 < a <= d != 5,
    "2a + 1 < 3(d - 1)": lambda a, d: 2 * a + 1 < 3 * (d - 1),
    "0.1*a + .2*a <= 0.3 d": lambda a, d: a <= d,
    "a - d - 1 > -2 - -1": lambda a, d: a > d,
    "a/3/2 < 2/3*d - 1": lambda a, d: Fraction(a, 6) < Fraction(2 * d, 3) - 1,
}


@pytest.mark.parametrize("text", MEANINGS)
def test_what_a_condition_means(text):
    condition = read_condition(text)
    assert [(a, d) for a, d in product(range(12), repeat=2) if condition(a, d) != MEANINGS[text](a, d)] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a, d, win or a number should come next"),
        ("a", "a comparison"),
        ("a < d or 3", "a comparison"),
        ("a < b", "in the place of 'b'"),
        ("a =< d", "in the place of '<'"),
        ("a < d; a", "in the place of ';'"),
        ("a < 1 2", "in the place of '2'"),
        ("a < 1e3", "in the place of 'e'"),
        ("(a < d", r"'\)' should come next"),
        ("a * d > 3", "not linear"),
        ("a / d < 1", "not linear"),
        ("a / (2 - 2) < 1", "divides by zero"),
        ("a < 3/2d", "two ways"),
        ("a ** 2 < d", r"in the place of '\*'"),
        ("a < \N{ARABIC-INDIC DIGIT THREE}", "in the place of"),
        ("__import__('os').getcwd() < d", "in the place of '__import__'"),
        ("(" * 400 + "a < d" + ")" * 400, "brackets"),
        ("a < " + "9" * 5000, "limit on characters"),
    ],
)
def test_what_cannot_be_read_says_why(text, cause):
    with pytest.raises(rx.RiskError, match=cause):
        read_condition(text)


@given(st.lists(st.sampled_from([*"ad012()+-*/<>=. ", " or ", " and ", "<="]), max_size=12).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert read_condition(text)(3, 2) in (True, False)
    except rx.RiskError as error:
        assert "cannot read the stop rule" in str(error)
