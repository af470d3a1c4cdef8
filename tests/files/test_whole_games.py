"""Logs of mixed match-ups, of only the compared dice, and of all cases."""

import json
import random
from itertools import product

import pytest
from plain_programs import losses

FAIR = [1, 2, 3, 4, 5, 6]


def game(rolls=600, red=FAIR, blue=FAIR, **how):
    rng = random.Random(1)
    throws = [(rng.choices(red, k=rng.randint(1, 3)), rng.choices(blue, k=rng.randint(1, 2))) for _ in range(rolls)]
    return [(attack, defend, *losses(attack, defend, **how)) for attack, defend in throws]


def written(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def padded(gap):
    return lambda rolls: written(
        "a1,a2,a3,d1,d2,a_lost,d_lost", ([*[*a, gap, gap][:3], *[*d, gap][:2], *lost] for a, d, *lost in rolls)
    )


FORMS = {
    "lists": lambda rolls: written("attack,defend,result", ([f'"{a}"', f'"{d}"', f"{i}-{j}"] for a, d, i, j in rolls)),
    "run together": lambda rolls: written(
        "a_dice,d_dice,a_lost", (["".join(map(str, a)), "".join(map(str, d)), lost] for a, d, lost, _ in rolls)
    ),
    "empty cells": padded(""),
    "NA": padded("NA"),
    "zeros": padded(0),
    "how many dice": lambda rolls: written("a_dice,d_dice,a_lost,d_lost", ([len(a), len(d), *r] for a, d, *r in rolls)),
    "JSON": lambda rolls: json.dumps([{"attack": a, "defense": d, "losses": lost} for a, d, *lost in rolls]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_whole_game(verify, form):
    assert verify(FORMS[form](game()), "--rolls")[:2] == (0, 600)
    assert verify(FORMS[form](game(beats=lambda a, d: a >= d)), "--rolls")[0] == 1
    assert verify(FORMS[form](game()), "--roll 3 2")[0] == (1 if form == "zeros" else 2)  # there a 0 is a face


def test_each_sides_faces_get_a_verdict(verify):
    status, _, words = verify(FORMS["lists"](game(blue=[*FAIR, 6])), "--rolls")
    assert status == 1
    assert "the attacker's faces: consistent" in words
    assert "the defender's faces: inconsistent" in words


def test_luck_is_armies_lost_against_armies_expected(verify):
    # From Mander's figures: 21/36 + (2 * 581 + 420)/1296 = 1.804.
    words = verify("attack,defend\n6,1\n6 6,1 1\n", "--rolls")[2]
    assert "the attacker lost 0 armies where 1.8 were expected, and the defender 3 where 1.2 were" in words
    assert "in the attacker's favour" in words


def test_a_roll_that_the_rules_do_not_have(verify):
    content = FORMS["lists"]([*game(), ([6, 5, 4], [3, 2, 1], 0, 3)])
    assert "line 602: the rules have no roll of 3 dice against 3" in verify(content, "--rolls")[2]
    assert verify(content, "--rolls --rules risiko")[0] == 0


def test_a_defender_who_chooses_is_not_blamed_for_it(verify):
    rng = random.Random(1)
    throws = [sorted(rng.choices(FAIR, k=3)) for _ in range(2000)]
    rolls = [(red, blue := rng.choices(FAIR, k=1 + (red[1] <= 3)), *losses(red, blue)) for red in throws]
    assert [verify(FORMS["lists"](rolls), f"--rolls {rules}")[0] for rules in ("--rules dutch", "")] == [0, 1]


def test_a_whole_game_needs_its_dice(verify):
    assert "each row needs its dice" in verify("a_lost,d_lost\n0,1\n", "--rolls")[2]


ALL = list(product(FAIR, repeat=5))


def test_the_compared_dice_follow_their_order_statistics_exactly(verify):
    highest = written("a1,a2,d1,d2", ([*sorted(throw[:3])[1:], *throw[3:]] for throw in ALL))
    first = written("a1,a2,d1,d2", ([*throw[:2], *throw[3:]] for throw in ALL))
    assert [verify(content, "--roll 3 2 --exact")[0] for content in (highest, first)] == [0, 1]


def test_one_case_too_few_is_not_exact(verify):
    assert [verify(written("a1,a2,a3,d1,d2", cases), "--roll 3 2 --exact")[0] for cases in (ALL, ALL[1:])] == [0, 1]
    assert verify("a_lost,count\n0,2889\n1,2612\n2,2275\n", "--roll 3 2 --exact")[0] == 1
