"""Symbolic dice against a list of all throws, and against programs that try to tell them from numbers."""

import bisect
import builtins
import copy
import dataclasses
import functools
import itertools
import json
import math
import operator
import os
import pickle
import random
import statistics
import subprocess
import sys
from collections import Counter
from fractions import Fraction

import numpy as np
import oracle
import pytest
from helpers import fractions
from plain_programs import battle, roll

import riskexact as rx
from riskexact.core.values import as_key
from riskexact.programs.proofs.paths import Kind, Obstacle
from riskexact.programs.proofs.prover import Call, Prover
from riskexact.testing import CannotProve, assert_exact, distribution_of


def with_symbolic_dice(of_dice, draw=lambda: [random.randint(1, 6) for _ in range(3)]):
    def function(rng):
        return of_dice(*draw())

    proof = Prover(function, takes_rng=True).prove(Call(function, as_key), concrete_paths=1, symbolic_paths=5000)
    assert proof.is_symbolic
    return proof.chances


def by_listing(of_dice):
    counts = Counter(as_key(of_dice(*throw)) for throw in itertools.product(range(1, 7), repeat=3))
    return {outcome: Fraction(count, 216) for outcome, count in counts.items()}


@dataclasses.dataclass(frozen=True, order=True)
class Face:
    pips: int


USES = {
    "order": lambda a, b, c: (a < b, b <= c, c > a, a >= c, a == b, b != c),
    "constants": lambda a, b, c: (a > 3, a < b, b <= 5, 2 == c, c >= b, a < 0),  # noqa: SIM300
    "three sixes": lambda a, b, c: sorted([a, b, c]) == [6, 6, 6],
    "a die against itself": lambda a, b, c: (a < a, a == a, a + 1 > a, a - 2 < a, -a < a),
    "bonuses": lambda a, b, c: (a + 1 > b, b + 2 >= c, c - 1 == a, 1 + a < 4),
    "signs": lambda a, b, c: (-a < -b, 7 - b > c, -c > -4, 8 - a <= 7 - c, -a == -3),
    "sums": lambda a, b, c: a + b > 2 * c,
    "a difference": lambda a, b, c: (a - b > 0, abs(b - c), a % 2, 7 // c, divmod(a, 4), 2**b),
    "differences": lambda a, b, c: (a - b > 0, 1 <= c - b, -(a - c) + 1 == 0, a - b < c, b > c - a, a - b - c < 0),  # noqa: SIM300
    "floats": lambda a, b, c: (a > 3.5, b / 2 < c, math.floor(c), round(a), float(b) == 2),
    "truth": lambda a, b, c: (bool(a - 1), not b - 6, bool(c)),
    "a lookup table": lambda a, b, c: "xxyzzy"[a - 1] + [*"abcdefg"][max(b, c)],
    "dict keys": lambda a, b, c: (len({a: 0, b: 1, c: 2}), {6: "six"}.get(a), b in {1, 2}),
    "strings": lambda a, b, c: (f"{a}{b:02}" > str(c), repr(c), "%d" % a),  # noqa: UP031
    "membership": lambda a, b, c: (a in [b, c], [a, b, c].count(6), b in range(2, 4)),
    "the dice themselves": lambda a, b, c: [max(a, b), (c,), {"low": min(a, c)}],
    "methods": lambda a, b, c: (a.bit_length(), b.numerator, hasattr(c, "tolist"), hasattr(c, "__len__")),
    "copies": lambda a, b, c: (copy.deepcopy([a])[0] > copy.copy(b), pickle.loads(pickle.dumps(c)) == 6),
    "libraries": lambda a, b, c: (statistics.median([a, b, c]) > 3, bisect.bisect([2, 4], a)),
    "dataclasses": lambda a, b, c: max(Face(a), Face(b)),
    "arrays": lambda a, b, c: (np.sort([a, b, c])[1:] > np.array([2, 4]), np.max([a, b]) == c),
    "sorted": lambda a, b, c: sorted([a, b, c], reverse=True),
    "ties after sorting": lambda a, b, c: [x == y for x, y in itertools.pairwise(sorted((a, b, c)))],
    "two sorted against one": lambda a, b, c: [x > c for x in sorted([a, b])] + [sorted([c])[0] > 2],
    "sorted and as drawn": lambda a, b, c: (sorted([a, b, c])[1] > 3, a > b),
    "sorted, and a bonus that was added before": lambda a, b, c: (a + 1, sorted([a, b, c]))[0] > 4,
    "sorted twice": lambda a, b, c: (sorted(sorted([a, b, c]), reverse=True)[0] > 4, 1),
    "sorted in two ways": lambda a, b, c: (sorted([a, b])[0] > 2, sorted([b, c])[0] > 2),
    "sorted with other signs": lambda a, b, c: (sorted([-a, -b, -c])[0] < -4, 1),
    "sorted with unlike bonuses": lambda a, b, c: sorted([a + 1, b, c])[2] > 5,
    "sorted after a question": lambda a, b, c: (a > 2, b > 2, sorted([a, b])[0] > c),
    "sorted after a comparison": lambda a, b, c: (a > b, sorted([a, c])[0] > 3),
    "a die sorted with itself": lambda a, b, c: sorted([a, a, b])[1] > c,
    "sorted with a number": lambda a, b, c: sorted([a, 3, b])[1] > c,
    "sorted by a key": lambda a, b, c: sorted([a, b, c], key=lambda die: -die)[0] > 4,
    "a cache": functools.cache(lambda a, b, c: sorted([a, b, c])),
}


@pytest.mark.slow
@pytest.mark.parametrize("use", USES)
def test_symbolic_dice_give_the_chances_of_real_ones(use):
    assert with_symbolic_dice(USES[use]) == by_listing(USES[use])


@pytest.mark.parametrize("use", ["order", "constants", "bonuses", "signs", "sums", "differences", "dict keys"])
def test_so_do_numpys(use):
    assert with_symbolic_dice(USES[use], lambda: np.random.randint(1, 7, 3)) == by_listing(USES[use])


def test_a_comparison_is_one_fork():
    def function(rng):
        return rng.randint(1, 1000) > rng.randrange(1000) + 1

    proof = Prover(function, takes_rng=True).prove(Call(function, as_key), 1, 2)
    assert proof.chances == {False: Fraction(1001, 2000), True: Fraction(999, 2000)}


KIND, SIX = type, 6


def by_match(die):
    match die:
        case int():
            return True


def by_error(die):
    try:
        return int.__add__(die, 0) > 0
    except TypeError:
        return False


IS_REAL = {
    "isinstance": lambda die: isinstance(die, int),
    "type": lambda die: type(die) is int,
    "the name of the type": lambda die: type(die).__name__ == "int",
    "type as a function": lambda die: list(map(type, [die])) == [int],
    "type by another name": lambda die: KIND(die) == int,  # noqa: E721
    "type as a default": lambda die, kind=type: kind(die) == int,  # noqa: E721
    "type from its module": lambda die: builtins.type(die) == int,  # noqa: E721
    "the class": lambda die: die.__class__ is int,
    "match": by_match,
    "identity": lambda die: die is SIX,
    "identity as a function": lambda die: operator.is_(die, 6),
    "id": lambda die: id(die) == id(SIX),
    "a caught error": by_error,
    "json": lambda die: bool(json.dumps(die)),
    "an array's type": lambda die: np.array([die]).dtype != object,
}


@pytest.mark.parametrize("test", IS_REAL)
def test_a_program_that_can_tell_is_not_proved(test):
    is_real = IS_REAL[test]
    with pytest.raises(Obstacle) as caught:
        with_symbolic_dice(lambda a, b, c: bool(is_real(a)) and (a, b, c) == (6, 2, 5))
    assert caught.value.kind is Kind.INSPECTION


def test_a_test_that_no_watch_sees_is_found_by_concrete_dice():
    tools = {"kind": type}
    with pytest.raises(Obstacle, match="does not do the same"):
        with_symbolic_dice(lambda a, b, c: tools["kind"](a) == int and a == b == c == 6)  # noqa: E721


def test_a_die_that_is_kept_for_the_next_call_is_noticed():
    kept = []

    def hot_hand(a, b, c):
        kept.append(a)
        return len(kept) > 100 and kept[-2] == 6 and b == c == 6

    with pytest.raises(Obstacle, match="keeps state"):
        with_symbolic_dice(hot_hand)
    assert set(map(int, kept)) <= set(range(1, 7))


@pytest.mark.slow
def test_a_program_that_records_its_dice_is_left_with_numbers():
    history, last, tally = [], Face(0), Counter()

    def recording(a, b, c):
        history.append({"dice": [a, (b, (c,))], "top": Face(max(a, b))})
        object.__setattr__(last, "pips", a)
        tally[a] += 1
        return a > b

    assert with_symbolic_dice(recording) == by_listing(lambda a, b, c: a > b)
    assert json.dumps([history, vars(last), tally], default=vars)


def test_a_debugger_gets_its_place_back():
    before = sys.gettrace()
    sys.settrace(tracer := lambda *_: None)
    try:
        with_symbolic_dice(USES["order"])
        assert sys.gettrace() is tracer
    finally:
        sys.settrace(before)


@pytest.mark.slow
@pytest.mark.parametrize("core", ["ctrace", "pytrace"])
def test_coverage_goes_on_after_a_proof(tmp_path, core):
    (tmp_path / "calling.py").write_text(
        "from riskexact.testing import distribution_of\n"
        "def test():\n"
        "    found = distribution_of(lambda rng: rng.randint(1, 1000) > rng.randint(1, 1000))\n"
        "    after = len(found)\n"
        "    return after\n"
        "test()\n"
        "print('the end')\n"
    )
    coverage = [sys.executable, "-m", "coverage"]
    run = functools.partial(subprocess.run, cwd=tmp_path, capture_output=True, text=True)
    ran = run([*coverage, "run", "--include=calling.py", "calling.py"], env=os.environ | {"COVERAGE_CORE": core})
    assert (ran.stdout, ran.stderr) == ("the end\n", "")
    assert run([*coverage, "report", "--format=total"]).stdout == "100\n"


def test_a_whole_battle_is_proved():
    found = distribution_of(lambda rng: battle(rng, 3, 2))
    assert fractions(found) == {(3 - a, 2 - d): p for (a, d), p in oracle.ends(oracle.Game(), 3, 2).items()}


def test_large_dice_are_proved():
    assert_exact(functools.partial(roll, high=1000), rx.roll("3d1000", "2d1000"))
    with pytest.raises(AssertionError, match="ties go to the attacker"):
        assert_exact(functools.partial(roll, high=100, beats=operator.ge), rx.roll("3d100", "2d100"))


def test_concrete_dice_are_used_where_they_are_affordable():
    def typed(sides):
        return lambda rng: [type(die) is int and die == 6 for die in rng.choices(range(1, sides + 1), k=3)] == [1] * 3

    assert distribution_of(typed(6))[True] == Fraction(1, 216)
    with pytest.raises(CannotProve, match=r"type or identity of a die \(test_symbolic_dice.py, line \d+\)"):
        distribution_of(typed(100))


@pytest.mark.parametrize("sort", [lambda dice: sorted(dice), np.sort])
def test_sorting_takes_no_fork_and_concrete_dice_come_in_all_orders(sort):
    def function(rng):
        red, blue = (sort(np.random.randint(1, 7, count))[::-1] for count in (3, 2))
        won = int(sum(red[pair] > blue[pair] for pair in range(2)))
        return 2 - won, won

    real = builtins.sorted, np.ndarray.sort
    proof = Prover(function, takes_rng=False).prove(Call(function, as_key), concrete_paths=1, symbolic_paths=4)
    assert proof.chances == {(0, 2): Fraction(2890, 7776), (1, 1): Fraction(2611, 7776), (2, 0): Fraction(2275, 7776)}
    assert len({run.picks for run in proof.runs}) > 50
    assert len({tuple(np.argsort(run.picks[:3], kind="stable")) for run in proof.runs}) > 3
    assert (builtins.sorted, np.ndarray.sort) == real


def test_numpys_dice_give_numpys_truth_values():
    def uses(a, b, c):
        return int(~(a > b)), bool((a > 3) + (b > 3)), int((a == c) + (b != c)), int(~(2 <= c))  # noqa: SIM300

    listed = by_listing(lambda *dice: uses(*map(np.int64, dice)))
    assert with_symbolic_dice(uses, lambda: np.random.randint(1, 7, 3)) == listed
