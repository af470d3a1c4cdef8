"""What a log's columns are taken to hold, and which of them stand in the way of a pass."""

import json
import random
import re
from collections import Counter

import pytest
from plain_programs import losses

import riskexact as rx

rng = random.Random(2)
THROWS = [([rng.randint(1, 6) for _ in range(3)], [rng.randint(1, 6) for _ in range(2)]) for _ in range(400)]
WORDS = {0: "Attacker", 1: "Draw", 2: "Defender"}


def log(header, row, throws=THROWS):
    """`row` is given the row's number, each side's dice as text, and the two losses."""
    lines = (
        row(n, " ".join(map(str, red)), " ".join(map(str, blue)), *losses(red, blue))
        for n, (red, blue) in enumerate(throws)
    )
    return "\n".join([header, *(",".join(map(str, line)) for line in lines)]).lstrip("\n") + "\n"


HARMLESS = {
    "timestamp": lambda n: 1766650000 + 7 * n + n % 3,
    "seed": lambda n: n * 7919 % 1009,
    "when": lambda n: f"2026-12-25T10:{n // 60:02}:{n % 60:02}",
    "x": lambda n: n * 7919 % 1009 / 1009,
    "who": lambda n: ("Red", "Blue")[n // 7 % 2],
    "army_count": lambda n: 30 - n % 17,
    "sides": lambda n: 6,
}


@pytest.mark.parametrize("name", HARMLESS)
@pytest.mark.parametrize("read", ["a_dice,d_dice", "a_lost,d_lost"])
def test_a_column_that_has_nothing_to_do_with_the_outcome_is_harmless(verify, name, read):
    content = log(f"{name},{read}", lambda n, *row: (HARMLESS[name](n), *(row[:2] if "dice" in read else row[2:])))
    status, trials, words = verify(content)
    assert (status, trials) == (0, 400)
    assert f"not read: '{name}'" in words


def armies_after(side):
    """One side's armies after each roll, in battles that begin again with 40."""
    armies = [40]
    for throw in THROWS:
        armies.append((armies[-1] if armies[-1] > 3 else 40) - losses(*throw)[side])
    return armies


ARMIES = armies_after(0)
FOLLOWING = {
    "numbers in a message": lambda n, lost, won: f"roll {n}: lost {lost} and won {won} at {n * 7919 % 1009}",
    "words in a message": lambda n, lost, won: f"{n}: {WORDS[lost]}",
    "the armies before the roll": lambda n, lost, won: ARMIES[n],
    "the armies after it": lambda n, lost, won: ARMIES[n + 1],
    "a running total": lambda n, lost, won: sum(losses(*throw)[1] for throw in THROWS[:n]),
    "armies in a message": lambda n, lost, won: f"turn {n}: {ARMIES[n]} v 9",
}


@pytest.mark.parametrize("rows", [40, 400])
@pytest.mark.parametrize("form", FOLLOWING)
def test_a_column_may_follow_the_outcome_in_any_form(verify, form, rows):
    content = log("a_dice,d_dice,z", lambda n, red, blue, *lost: (red, blue, FOLLOWING[form](n, *lost)), THROWS[:rows])
    status, _, words = verify(content, "--rolls")
    assert (status, "luck" in words, "--column" in words) == (2, False, False)
    status, _, words = verify(content, "--rolls " + re.search(r"--ignore \w+", words)[0])
    assert status == 0
    assert "luck, if each roll cost what the rules say" in words


def test_a_column_of_chance_numbers_seldom_stands_in_the_way(verify):
    noise = random.Random(3)
    for _ in range(30):
        content = log("a_dice,d_dice,z", lambda n, red, blue, *_: (red, blue, "/".join(noise.choices("12345", k=6))))
        assert verify(content)[0] == 0


IN_DOUBT = {
    "a code that follows the dice": log("a_dice,d_dice,z", lambda n, red, blue, lost, won: (red, blue, "pqr"[lost])),
    "one that mostly does": log("a_dice,d_dice,z", lambda n, red, blue, lost, won: (red, blue, lost if n % 4 else 0)),
    "a heading of results": log("a_dice,d_dice,z_result", lambda n, red, blue, lost, won: (red, blue, "ok")),
    "dice under another name": log("z,a_lost,d_lost", lambda n, red, blue, lost, won: (red, lost, won)),
    "words that disagree": log("a_lost,d_lost,winner", lambda n, red, blue, lost, won: (lost, won, WORDS[won])),
    "many batches": "a_lost,d_lost,z\n" + "".join(f"0,2,{60 + n % 5}\n1,1,26\n2,0,13\n" for n in range(40)),
    "sorted batches": "a_lost,d_lost,z\n" + "".join(f"{n // 40},{2 - n // 40},{61 - n // 3}\n" for n in range(120)),
    "a summary": "a_lost,d_lost,nr_of_games\n0,2,6184\n1,1,2556\n2,0,1260\n",
    "the same trials in each row": "a_lost,d_lost,trials,z\n0,2,100,90\n1,1,100,5\n2,0,100,5\n",
    "a second run": "a_lost,d_lost,count,count_2\n0,2,2890,6184\n1,1,2611,2556\n2,0,2275,1260\n",
    "the other side": log("a_lost,defenders_removed", lambda n, red, blue, lost, won: (lost, 0)),
    "results of their own": log("a_lost,d_lost,won", lambda n, red, blue, lost, won: (lost, won, n % 2 == 0)),
    "fractions": "a_lost,d_lost,z\n0,2,4816/7776\n1,1,1981/7776\n2,0,979/7776\n",
    "a count of something else": log("count,a_lost,d_lost", lambda n, r, b, lost, won: (n * n % 997, lost, won)),
}


@pytest.mark.parametrize("form", IN_DOUBT)
def test_a_doubt_shows_the_option_that_settles_it(verify, form):
    status, _, words = verify(IN_DOUBT[form])
    assert status == 2
    assert verify(IN_DOUBT[form], "--roll 3 2 " + re.search(r"--ignore \w+", words)[0])[0] == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("winner", lambda n, lost: WORDS[lost and 2]),
        ("attacker_won", lambda n, lost: lost == 0),
        ("result", lambda n, lost: "loss" if lost else "win"),
        ("total_losses", lambda n, lost: n + lost),
        ("roll", lambda n, lost: 1 + n % 3),
    ],
)
def test_a_column_that_restates_the_results_is_harmless(verify, name, value):
    content = log(f"a_lost,d_lost,{name}", lambda n, red, blue, lost, won: (lost, won, value(n, lost)))
    assert verify(content)[:2] == (0, 400)


def test_shares_beside_their_counts_are_harmless(verify):
    assert verify("a_lost,d_lost,count,percent\n0,2,2890,37.2\n1,1,2611,33.6\n2,0,2275,29.3\n")[:2] == (0, 7776)


def test_sides_that_hold_no_losses_are_not_called_wrong(verify):
    assert verify("attacker,defender\n3,0\n0,1\n2,0\n", "--battle 5 5")[0] == 2


def test_a_first_table_is_no_title(verify):
    content = "outcome,count\nAttacker,6184\nDraw,2556\nDefender,1260\n\na_lost,d_lost\n0,2\n"
    assert verify(content)[0] == 2


def test_a_column_that_the_user_names_is_held_to_the_others(verify):
    status, _, words = verify(IN_DOUBT["words that disagree"], "--roll 3 2 --column outcome=winner")
    assert status == 1
    assert "'winner' does not agree" in words


def test_a_doubt_comes_before_any_verdict_and_hides_no_fault(verify):
    content = IN_DOUBT["a heading of results"] + "7 7 7,1 1,ok\n"
    assert [verify(content, f"--roll 3 2 {option}")[0] for option in ("", "--ignore z_result")] == [2, 1]


def test_counted_throws_in_any_order_need_no_option(verify):
    counts = Counter(tuple(" ".join(map(str, sorted(dice))) for dice in throw) for throw in THROWS)
    rows = "".join(f"{red},{blue},{count}\n" for (red, blue), count in counts.items())
    assert verify("a_dice,d_dice,count\n" + rows)[:2] == (0, 400)


def test_a_count_that_only_some_json_lines_have_is_no_pass(verify):
    records = [dict(zip(("a_lost", "d_lost"), losses(*throw))) for throw in THROWS]
    records[7]["n"] = 900
    status, _, words = verify("\n".join(map(json.dumps, records)))
    assert (status, "--ignore n" in words) == (2, True)


PAIRS = log("", lambda n, red, blue, lost, won: (f"t{n}", won > 0, won > 1, lost, won, red, blue))


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("", "pairs_won=#2,#3"),
        ("", "losses=#4,#5"),
        ("", "defender_loses=#5 attacker_dice=#6 defender_dice=#7"),
        ("Nr,p,q,Verlust A,Verlust V,rot,blau\n", "pairs_won=#2 pairs_won=#3"),
        ("Wurf 2026\nNr,p,q,Verlust A,Verlust V,rot,blau\n", "attacker-loses=verlust_a"),
        ("Nr,p,q,defender_loses,attacker_loses,rot,blau\n", "attacker_loses=defender_loses defender_loses=#5"),
    ],
)
def test_the_user_says_what_a_column_holds(verify, header, columns):
    options = " ".join(f"--column {each}" for each in columns.split())
    options += "" if "dice" in columns else " --ignore '#6,#7'"
    assert verify(header + PAIRS, f"--roll 3 2 {options}")[:2] == (0, 400)
    assert verify(header + PAIRS, f"--roll 3 2 --ties attacker {options}")[:2] == (1, 400)


def test_a_broken_first_row_is_not_taken_for_a_header(verify):
    status, _, words = verify("1,x,y\n2,0,2\n", "--roll 3 2 --column losses=#2,#3")
    assert (status, words[:7]) == (2, "line 1:")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--column count=seen", "no column 'seen' for count; the columns are 'a_lost', 'd_lost', 'n', 'n'"),
        ("--column count=#9", "no column '#9'"),
        ("--column count=n", "several columns are headed 'n'"),
        ("--column count=#3 --ignore '#3'", "given twice"),
        ("--column count=#3,#4", "count is one column"),
    ],
)
def test_a_name_that_fits_no_one_column(verify, options, cause):
    status, _, words = verify("a_lost,d_lost,n,n\n0,2,5,5\n", f"--roll 3 2 {options}")
    assert status == 2
    assert cause in words


def test_a_cell_too_many_is_no_row_name(verify):
    assert verify("a_lost,d_lost\n0,2,6193\n1,1,2548\n2,0,1259\n")[0] == 2


def test_a_late_key_of_results_is_not_passed_over(verify):
    lines = [f'{{"a_lost": {lost}, "d_lost": {won}}}\n' for lost, won in (losses(*throw) for throw in THROWS)]
    assert verify("".join(lines) + '{"a_lost": 0, "d_lost": 2, "observed": 900}\n')[0] == 2


BATTLES = [(*lost, n) for lost, n in rx.simulate_battles(5, 4, trials=4000, seed=1).items()]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("attacker_losses", lambda lost, won: lost),
        ("defenders_left", lambda lost, won: 4 - won),
        ("winner", lambda lost, won: "attacker" if won == 4 else "defender"),
        ("a_lost,d_lost,attackers_left,winner", lambda a, d: f"{a},{d},{5 - a},{'attacker' if d == 4 else 'defender'}"),
    ],
)
def test_part_of_a_battles_result(verify, header, row):
    content = f"{header},count\n" + "".join(f"{row(lost, won)},{n}\n" for lost, won, n in BATTLES)
    assert verify(content, "--battle 5 4")[:2] == (0, 4000)
    assert verify(content, "--battle 5 4 --ties attacker")[0] == 1
