"""What several test files share."""

import csv
import os
import shutil
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import strategies as st
from oracle import Game

import riskexact as rx

ROOT = Path(__file__).parent.parent


def reference(name):
    with open(ROOT / "tests" / "reference" / name, newline="") as file:
        return list(csv.DictReader(file))


def fraction(value):
    assert isinstance(value, sympy.Rational), f"{value!r} is not exact"
    return Fraction(int(value.p), int(value.q))


def fractions(distribution):
    return {outcome: fraction(chance) for outcome, chance in distribution.items()}


def notation(pool):
    return "+".join("d{" + ",".join(map(str, die)) + "}" for die in pool)


def rules_of(game):
    return rx.Rules(**asdict(game) | {"attack": notation(game.attack), "defend": notation(game.defend)})


def program(name):
    """The path of a program that the test needs. Without it the test skips, except in CI."""
    if not shutil.which(name) and not os.environ.get("RISKEXACT_REQUIRE_TOOLS"):
        pytest.skip(f"{name} is not installed (Debian: texlive-latex-recommended texlive-pictures graphviz)")
    return name


dice = st.one_of(
    st.integers(1, 4).map(lambda sides: tuple(range(1, sides + 1))),
    st.lists(st.integers(-1, 6), min_size=1, max_size=4).map(lambda faces: tuple(sorted(faces))),
)


@st.composite
def pools(draw, most):
    kinds = draw(st.lists(dice, min_size=1, max_size=2, unique_by=lambda die: Fraction(sum(die), len(die))))
    pool = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=most))
    return tuple(sorted(pool, key=lambda die: -Fraction(sum(die), len(die))))


def games(chooses=False, most=3):
    """Any mix of every rule field."""
    bonus = st.just(()) | st.lists(st.integers(-3, 3), max_size=4).map(tuple)
    return st.builds(
        Game,
        attack=pools(most),
        defend=pools(most),
        pairs=st.none() | st.integers(1, 3),
        ties=st.sampled_from(["defender", "attacker"]),
        attack_extra=st.sampled_from([0, 0, 1]),
        defend_extra=st.sampled_from([0, 0, 1]),
        attack_bonus=bonus,
        defend_bonus=bonus,
        clamp=st.booleans(),
        defender_chooses=st.booleans() if chooses else st.just(False),
    )


stops = st.fixed_dictionaries({name: st.sampled_from([0, 0, 0, 1, 2, 3, 7]) for name in ("keep", "stop_at")})
