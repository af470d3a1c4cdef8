from functools import partial

import numpy as np
import pytest
from plain_programs import battle, losses, roll

import riskexact as rx
from riskexact.testing import assert_exact, assert_matches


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


def named(mistake):
    """The lowest two of three dice fare against two as two dice do against three, so those two are only listed."""
    has_a_twin = mistake in ("the dice are sorted upwards", "the sides' dice are swapped")
    return f"cannot tell.*- {mistake}" if has_a_twin else f"Likely cause: {mistake}"


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_proof_names_each_mistake(mistake):
    with pytest.raises(AssertionError, match=f"(?s)expected.*observed.*{named(mistake)}"):
        assert_exact(MISTAKES[mistake], rx.roll(3, 2))


@pytest.mark.slow
@pytest.mark.parametrize("mistake", [*MISTAKES, "the pairs are treated as independent"])
def test_a_sample_names_each_mistake(mistake):
    trials = 60_000 if "dice of" in mistake else 6000
    with pytest.raises(AssertionError, match=f"(?s)expected.*observed.*{named(mistake)}"):
        assert_matches(MISTAKES.get(mistake, independent), rx.roll(3, 2), trials=trials, seed=1)


@pytest.mark.slow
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


def test_one_number_names_no_cause():
    wins = rx.battle(10, 10).survivors.map(lambda end: end.defenders == 0)
    with pytest.raises(AssertionError, match=r"No known mistake is singled out by these figures\.$"):
        assert_matches({True: 57843, False: 42157}, wins)


def test_counts_that_only_just_fail_name_no_cause():
    # Within a standard deviation of dice of 0 to 6, which give 937, 796 and 668 of 2401; many other faults do too.
    with pytest.raises(AssertionError, match="No known mistake"):
        assert_matches({(0, 2): 937 * 15, (1, 1): 796 * 15, (2, 0): 668 * 15}, rx.roll(3, 2))
    with pytest.raises(AssertionError, match="Likely cause: dice of 0 to 6"):
        assert_matches({(0, 2): 937 * 99, (1, 1): 796 * 99, (2, 0): 668 * 99}, rx.roll(3, 2))


def test_mistakes_with_the_same_chances_are_not_told_apart():
    with pytest.raises(
        AssertionError, match=r"cannot tell .*\n- ties go to the attacker\n- the sides are swapped"
    ) as e:
        assert_exact(partial(roll, attack=1, defend=1, beats=lambda a, d: a >= d), rx.roll(1, 1))
    assert "Likely" not in str(e.value)


def test_the_published_figures_of_top_dice_with_a_draw():
    with pytest.raises(AssertionError, match="Likely cause: the top dice alone are compared, and a tie is a draw"):
        assert_matches({(0, 2): 3667, (1, 1): 1926, (2, 0): 2183}, rx.roll(3, 2))


@pytest.mark.parametrize("sorted_side", [0, 1])
def test_dice_that_only_one_side_sorts(sorted_side):
    def half_sorted(rng):
        dice = [[rng.randint(1, 6) for _ in range(n)] for n in (3, 2)]
        dice[sorted_side].sort(reverse=True)
        return losses(*dice, order=list)

    with pytest.raises(AssertionError, match="Likely cause: the dice are compared unsorted"):
        assert_exact(half_sorted, rx.roll(3, 2))
