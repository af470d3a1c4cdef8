import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from random import choices, randint

import numpy as np
import pytest
from programs import battle, losses, roll

import riskexact as rx
from riskexact.testing import assert_exact, assert_matches, assert_rolls

RIGHT = {
    "a generator": roll,
    "the module": lambda: roll(random),
    "an optional generator": lambda rng=None: roll(rng or random.Random()),
    "imported randint": lambda: losses([randint(1, 6) for _ in range(3)], [randint(1, 6) for _ in range(2)]),
    "imported choices": lambda: list(losses(choices(range(6), k=3), choices(range(6), [0.1] * 6, k=2))),
    "choice": lambda: losses(*([random.choice("abcdef") for _ in range(n)] for n in (3, 2))),
    "one big draw": lambda r: (lambda n: losses([n % 6, n // 6 % 6, n // 36 % 6], divmod(n // 216, 6)))(
        r.randrange(7776)
    ),
    "numpy results": lambda rng: np.array(roll(rng)),
    "a table of weights": lambda: random.choices([(0, 2), (1, 1), (2, 0)], [2890, 2611, 2275])[0],
}


@pytest.mark.slow
@pytest.mark.parametrize("style", RIGHT)
def test_right_code_passes_in_every_style(style):
    assert_exact(RIGHT[style], rx.roll(3, 2))
    assert assert_matches(RIGHT[style], rx.roll(3, 2), trials=3000, seed=1).trials == 3000


def test_tans_figures_are_rejected():
    with pytest.raises(AssertionError):
        assert_matches({(0, 2): 259, (1, 1): 504, (2, 0): 237}, rx.roll(3, 2))


def test_one_impossible_outcome_fails_at_once():
    calls = []
    with pytest.raises(AssertionError, match=r"\(3, 3\) is impossible"):
        assert_matches(lambda: calls.append(1) or (3, 3), rx.roll(3, 2))
    assert len(calls) == 1
    with pytest.raises(AssertionError, match="impossible"):
        assert_matches({(0, 2): 2890, (1, 1): 2611, (2, 0): 2275, (1, 0): 1}, rx.roll(3, 2))


def test_counts_lists_and_arrays_are_the_same_sample():
    rng = random.Random(1)
    outcomes = [battle(rng) for _ in range(500)]
    samples = [Counter(outcomes), list(map(list, outcomes)), np.array(outcomes), iter(outcomes)]
    first, *others = (assert_matches(sample, rx.battle(6, 5)) for sample in samples)
    assert first.trials == 500
    assert others == [first] * 3


@pytest.mark.parametrize(
    "call",
    [
        lambda: assert_matches(type("DataFrame", (list,), {"iloc": None})([(0, 2)]), rx.roll(3, 2)),
        lambda: assert_matches([], rx.roll(3, 2)),
        lambda: assert_matches({(0, 2): 0.37}, rx.roll(3, 2)),
        lambda: assert_matches([(0, 2)], rx.roll(3, 2), trials=2),
        lambda: assert_matches(roll, rx.roll(3, 2), alpha=0),
        lambda: assert_matches(roll, rx.roll("3dn", "2dn")),
        lambda: assert_matches(roll, {(0, 2): 0.5, (2, 0): 0.5}),
        lambda: assert_matches(roll, {(0, 2): Fraction(1, 2)}),
        lambda: assert_exact((0, 2), rx.roll(3, 2)),
        lambda: assert_exact(losses, rx.roll(3, 2)),
    ],
)
def test_a_misused_check_is_an_error_and_no_verdict(call):
    with pytest.raises(rx.RiskError):
        call()


def test_it_works_under_unittest_and_imports_no_framework():
    code = """if True:
        import random, sys
        import riskexact as rx
        from riskexact.testing import assert_exact
        assert not {"pytest", "unittest", "scipy"} & set(sys.modules)
        import unittest
        class Dice(unittest.TestCase):
            def test(self):
                wins = rx.roll(1, 1).map(lambda losses: losses.defender > 0)
                assert_exact(lambda: random.randint(1, 6) >= random.randint(1, 6), wins)
        unittest.main()
    """
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "FAILED (failures=1)" in ran.stderr
    assert "ties go to the attacker" in ran.stderr


@pytest.mark.parametrize(
    "made", [lambda rng: rng or np.random.default_rng(), np.random.default_rng], ids=["or", "seed"]
)
def test_an_optional_generator_that_must_be_numpys(made):
    def duel(attackers=1, defenders=1, rng=None, beats=np.greater):
        won = int(beats(*made(rng).integers(1, 7, size=2)))
        return 1 - won, won

    assert assert_rolls(duel, up_to=(1, 1)).proved == [(1, 1)]
    assert_exact(duel, {(0, 1): Fraction(15, 36), (1, 0): Fraction(21, 36)})
    assert assert_matches(duel, rx.roll(1, 1), trials=200, alpha=1e-12).trials == 200
    with pytest.raises(AssertionError):
        assert_rolls(lambda a, d, rng=None: duel(a, d, rng, np.greater_equal), up_to=(1, 1))
    with pytest.raises(TypeError):
        assert_rolls(lambda a, d, rng=None: duel(a, d, rng, None), up_to=(1, 1))


def test_an_optional_generator_before_numpy_has_loaded_its_own():
    code = (
        "import numpy as np; from riskexact.testing import assert_matches\n"
        "print(assert_matches(lambda rng=None: (rng or np.random.default_rng(1)).integers(1), {0: 1}, trials=9).trials)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "9\n"
