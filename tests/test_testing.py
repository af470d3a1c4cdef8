"""riskexact.testing, used on dice code as people write it."""

import contextlib
import itertools
import random
import secrets
import subprocess
import sys
import time
from collections import Counter
from fractions import Fraction
from functools import cache, partial
from random import choices, getrandbits, randint, seed, uniform

import numpy as np
import oracle
import pytest
from helpers import fractions
from oracle import Game

import riskexact as rx
from riskexact.testing import CannotProve, assert_exact, assert_matches, distribution_of


def losses(attack, defend, beats=lambda a, d: a > d, order=lambda dice: sorted(dice, reverse=True), pairs=9):
    wins = [beats(a, d) for a, d in zip(order(attack), order(defend))][:pairs]
    return wins.count(False), wins.count(True)


def roll(rng, attack=3, defend=2, low=1, high=6, **how):
    return losses(*([rng.randint(low, high) for _ in range(count)] for count in (attack, defend)), **how)


def battle(rng, a=6, d=5, home=0, **how):
    lost = won = 0
    while a - lost > home and won < d:
        i, j = roll(rng, min(3, a - lost - home), min(2, d - won), **how)
        lost, won = lost + i, won + j
    return lost, won


def shuffled_die():
    faces = [1, 2, 3]
    random.shuffle(faces)
    return faces[0]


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


@pytest.mark.parametrize("style", RIGHT)
def test_right_code_passes_in_every_style(style):
    assert_exact(RIGHT[style], rx.roll(3, 2))
    assert assert_matches(RIGHT[style], rx.roll(3, 2), trials=3000, seed=1).trials == 3000


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda: getrandbits(2) > 0, {False: Fraction(1, 4), True: Fraction(3, 4)}),
        (
            lambda rng: rng.getrandbits(1) + random.getrandbits(1),
            {0: Fraction(1, 4), 1: Fraction(1, 2), 2: Fraction(1, 4)},
        ),
        (shuffled_die, dict.fromkeys([1, 2, 3], Fraction(1, 3))),
        (lambda: 0 in random.sample(range(42), 2), {False: Fraction(20, 21), True: Fraction(1, 21)}),
        (
            lambda: sorted(random.sample("ab", 2, counts=[2, 1])),
            {("a", "a"): Fraction(1, 3), ("a", "b"): Fraction(2, 3)},
        ),
        (
            lambda: choices("abc", cum_weights=[Fraction(1, 3), Fraction(1, 3), 1])[0],
            {"a": Fraction(1, 3), "c": Fraction(2, 3)},
        ),
        (lambda: random.randrange(10, 0, -5), {5: Fraction(1, 2), 10: Fraction(1, 2)}),
        (lambda: 7, {7: 1}),
    ],
)
def test_every_kind_of_choice_is_followed(function, expected):
    assert fractions(distribution_of(function)) == expected


def test_a_small_battle_is_proved():
    found = distribution_of(lambda rng: battle(rng, 2, 1))
    assert fractions(found) == {(2 - a, 1 - d): p for (a, d), p in oracle.ends(Game(), 2, 1).items()}
    assert_exact(lambda rng: battle(rng, 2, 1), rx.battle(2, 1))


def test_one_case_in_7776_fails_a_proof():
    with pytest.raises(AssertionError, match="107/288"):
        assert_exact(lambda: choices([(0, 2), (1, 1), (2, 0)], [2889, 2612, 2275])[0], rx.roll(3, 2))


def independent(rng):
    won = sum(losses(*([sorted(rng.choices(range(6), k=n))[-rank]] for n in (3, 2)))[1] for rank in (1, 2))
    return 2 - won, won


MISTAKES = {
    "dice of 0 to 6": partial(roll, low=0),
    "dice of 1 to 5": partial(roll, high=5),
    "ties go to the attacker": partial(roll, beats=lambda a, d: a >= d),
    "the dice are compared unsorted": partial(roll, order=list),
    "the dice are sorted upwards": partial(roll, order=sorted),
    "the wrong number of dice: 2 against 2": partial(roll, attack=2),
    "the wrong number of dice: 3 against 3": partial(roll, defend=3, pairs=2),
    "the sides are swapped": lambda rng: roll(rng)[::-1],
    "the sides' dice are swapped": partial(roll, attack=2, defend=3),
    "only the top pair": partial(roll, pairs=1),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_proof_names_each_mistake(mistake):
    with pytest.raises(AssertionError, match=f"(?s)expected.*observed.*(Likely cause|fits too): {mistake}"):
        assert_exact(MISTAKES[mistake], rx.roll(3, 2))


@pytest.mark.parametrize("mistake", [*MISTAKES, "the pairs are treated as independent"])
def test_a_sample_names_each_mistake(mistake):
    trials = 60_000 if "dice of" in mistake else 6000
    with pytest.raises(AssertionError, match=f"(?s)expected.*observed.*(Likely cause|fits too): {mistake}"):
        assert_matches(MISTAKES.get(mistake, independent), rx.roll(3, 2), trials=trials, seed=1)


@pytest.mark.parametrize(
    ("fault", "keep", "cause"),
    [
        ({"home": 1}, 0, "the army at home is counted among"),
        ({}, 1, "the army at home is counted as one that fights"),
        ({"beats": lambda a, d: a >= d}, 0, "ties go to the attacker"),
        ({"order": list}, 0, "the dice are compared unsorted"),
        ({"order": sorted}, 0, "the dice are sorted upwards"),
        ({"pairs": 1}, 0, "only the top pair"),
    ],
)
def test_mistakes_in_a_battle(fault, keep, cause):
    with pytest.raises(AssertionError, match=f"Likely cause: {cause}"):
        assert_matches(partial(battle, **fault), rx.battle(6, 5, keep=keep).losses, trials=4000, seed=1)


def test_mistakes_are_named_in_the_callers_shape():
    def survivors(rng):
        lost, won = battle(rng, beats=lambda a, d: a >= d)
        return [6 - lost, 5 - won]

    with pytest.raises(AssertionError, match="ties go to the attacker"):
        assert_matches(survivors, rx.battle(6, 5).survivors.map(list), trials=1000, seed=1)
    with pytest.raises(AssertionError, match="unsorted"):
        assert_exact(lambda rng: np.bool_(roll(rng, order=list)[1] == 2), rx.roll(3, 2).map(lambda lost: lost[1] == 2))


def test_no_cause_is_invented():
    with pytest.raises(AssertionError, match="No known mistake"):
        assert_matches({(0, 2): 9000, (1, 1): 500, (2, 0): 500}, rx.roll(3, 2))


@pytest.mark.parametrize(("attack", "extra"), [("50d6", 0), ("3d6", 47)])
def test_a_failure_at_the_limit_on_dice_is_still_a_failure(attack, extra):
    with pytest.raises(AssertionError, match="do not match"):
        assert_matches({(0, 1): 500, (1, 0): 500}, rx.roll(attack, "1d6", rx.Rules(attack_extra=extra)))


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


OWN, NUMPY, TICKS = random.Random(1), np.random.default_rng(1), itertools.count()


def rerolling():
    while (face := randint(1, 6)) == 6:
        pass
    return face


def swallowing():
    try:
        return random.random() < 2
    except BaseException:
        return True


def retrying():
    while True:
        with contextlib.suppress(BaseException):
            return random.random() < 2


def rewinding():
    state, first = random.getstate(), randint(1, 6)
    random.setstate(state)
    return first == randint(1, 6)


UNPROVABLE = {
    "a float": lambda: int(random.random() * 6),
    "an imported float": lambda: int(uniform(1, 7)),
    "a float from the argument": lambda rng: rng.gauss(0, 1) > 0,
    "float weights": lambda: choices([0, 1], [0.1, 0.9])[0],
    "a swallowed refusal": swallowing,
    "its own generator, rarely felt": lambda: OWN.random() < 1e-9,
    "a new generator": lambda: random.Random().random() < 1e-9,
    "numpy's module, rarely felt": lambda: np.random.random() < 1e-9,
    "a numpy generator, rarely felt": lambda: NUMPY.random() < 1e-9,
    "a new numpy generator": lambda: np.random.default_rng().random() < 1e-9,
    "a seeded numpy generator": lambda: np.random.default_rng(int(time.time()) // 1000).integers(6),
    "a refusal swallowed in a loop": retrying,
    "secrets": lambda: secrets.randbelow(10**9) == 0,
    "a function bound as a default": lambda bits=random.getrandbits: bits(40) == 0,
    "seeding": lambda: seed(1) or randint(1, 6),
    "rewinding": rewinding,
    "a counter": lambda: (randint(1, 6) + next(TICKS)) % 6,
    "a cache": cache(lambda: randint(1, 6)),
    "the clock": lambda: time.perf_counter_ns(),
    "a loop that re-rolls": rerolling,
    "a whole battle": battle,
    "a huge range": lambda: random.getrandbits(64) % 6,
}


@pytest.mark.parametrize("kind", UNPROVABLE)
def test_what_cannot_be_followed_gets_no_verdict(kind):
    with pytest.raises(CannotProve, match="assert_matches") as caught:
        assert_exact(UNPROVABLE[kind], rx.roll(3, 2))
    assert not isinstance(caught.value, AssertionError)


@pytest.mark.parametrize("function", [shuffled_die, lambda: 1 / randint(0, 1), lambda: random.random()])
def test_the_random_module_is_left_as_it_was(function):
    def everything():
        return dict(vars(random)), dict(vars(random.Random)), dict(vars(random._inst)), random.getstate(), getrandbits

    before = everything()
    for check in (distribution_of, lambda f: assert_matches(f, {1: 1}, trials=5, seed=1)):
        with pytest.raises((ZeroDivisionError, CannotProve, AssertionError)):
            check(function)
            raise AssertionError
        assert everything() == before


def test_whatever_was_kept_from_a_proof_is_random_again():
    kept = {}
    distribution_of(lambda rng: bool(kept.update(choices=random.choices, rng=rng)))
    random.seed(1)
    assert len(set(kept["choices"](range(6), k=100))) == 6
    assert len({(kept["rng"].randint(1, 6), kept["rng"].random() < 0.5) for _ in range(300)}) == 12


def test_a_module_first_imported_during_a_proof_gets_the_real_functions(tmp_path, monkeypatch):
    (tmp_path / "late_dice.py").write_text("from random import getrandbits")
    monkeypatch.syspath_prepend(tmp_path)
    for _ in range(2):
        assert_exact(lambda: __import__("late_dice").getrandbits(1), {0: Fraction(1, 2), 1: Fraction(1, 2)})
    assert sys.modules.pop("late_dice").getrandbits is random.getrandbits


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
