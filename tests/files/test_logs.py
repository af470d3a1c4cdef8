import gzip
import json
import random
import tracemalloc
from collections import Counter
from itertools import product

import pytest

import riskexact as rx


def result(attack, defend):
    wins = [a > d for a, d in zip(sorted(attack)[::-1], sorted(defend)[::-1])]
    return wins.count(False), wins.count(True)


rng = random.Random(1)


THROWS = [([rng.randint(1, 6) for _ in range(3)], [rng.randint(1, 6) for _ in range(2)]) for _ in range(600)]


RESULTS = [result(*throws) for throws in THROWS]


HEADER = "attacker_loses,defender_loses\n"


def rows(template, source=RESULTS):
    return "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(source, 1))


def dice_rows(template, source=THROWS):
    return rows(template, [(*attack, *defend, *result(attack, defend)) for attack, defend in source])


CLEAN = HEADER + rows("{0},{1}")


COUNTS = [(*losses, count) for losses, count in Counter(RESULTS).items()]


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "in a code fence": f"```csv\n{CLEAN}```",
    "a title that names both sides": "Risk, attacker, defender\n2026-12-25 10\nattacker rolls d6\n" + CLEAN,
    "from savetxt": "# attacker_losses defender_losses\n" + rows("{0}.000000e+00 {1}.000000e+00"),
    "prose and a date above": "Attacker against defender\n2026-12-25 10:30\n" + CLEAN,
    "cells that name both sides": "first,second," + HEADER + rows("attacker,defender,{0},{1}"),
    "kills": "attacker_kills,defender_kills\n" + rows("{1},{0}"),
    "rows numbered by a count": "count," + HEADER + rows("{n},{0},{1}"),
    "counts called n_trials": "n_trials," + HEADER + rows("{2},{0},{1}", COUNTS),
    "how many dice": "attacker_dice,defender_dice,num_attack_dice," + HEADER + rows("3,2,3,{0},{1}"),
    "dice beside bare losses": "a1,a2,a3,d1,d2,attacker,defender\n" + dice_rows("{0},{1},{2},{3},{4},{5},{6}"),
    "nested JSON": rows('{{"losses": {{"attacker": {0}, "defender": {1}}}}}'),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "semicolons and decimal commas": "sep=;\nAttacker Loses;Defender Loses\n" + rows("{0},0;{1},00"),
    "quoted decimal commas": HEADER + rows('"{0},0","{1},0"'),
    "floats": HEADER + rows("{0}.0,{1}.0"),
    "spaces and empty rows": " ATTACKER_LOSES , DEFENDER_LOSES \n\n,\n" + rows(" {0} , {1} \n  "),
    "only spaces between": "att_lost  def_lost\n" + rows("  {0}   {1}"),
    "a title": "Attacker against defender, é\n2026-12-25\n\n".encode("latin-1") + CLEAN.encode(),
    "extra and reordered": "n,defenderLosses,note,attackerLosses,\n" + rows('{n},{1},"a, b",{0},'),
    "players' names beside": "attacker,defender,losses_attacker,losses_defender\n" + rows("Red,Blue,{0},{1}"),
    "as our own tuples are named": "attacker,defender\n" + rows("{0},{1}"),
    "counts": "attacker_loses,defender_loses,count\n" + rows("{0},{1},{2}", COUNTS) + "5,5,0\n",
    "counts called n": "attacker_loses,defender_loses,n\n" + rows("{0},{1},{2}", COUNTS),
    "JSON Lines": rows('{{"id": {n}, "attacker_loses": {0}, "defender_loses": {1}.0}}') + "\n",
    "dice in columns": "a1,a2,a3,d1,d2\n" + dice_rows("{0},{1},{2},{3},{4}"),
    "dice in a cell": "attack,defend," + HEADER + dice_rows("{0} {1} {2},{3}-{4},{5},{6}"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "a JSON array": json.dumps([{"a_lost": lost, "d_lost": won} for lost, won in RESULTS], indent=2),
    "a JSON array in a code fence": "```json\n" + json.dumps([{"result": lost} for lost in RESULTS]) + "\n```\n",
    "from R": '"a_lost"\t"d_lost"\n' + rows('"{n}"\t{0}\t{1}'),
    "from R without quotes": "a_lost d_lost\n" + rows("{n} {0} {1}"),
    "a subset from R": "a_lost d_lost\n" + rows("{n}3 {0} {1}"),
    "a subset from R with commas": "a_lost,d_lost\n" + rows("{n}3,{0},{1}"),
    "a note of two lines": "note," + HEADER + rows('"well\nwell",{0},{1}'),
    "a note that first appears far down": rows('{{"a_lost": {0}, "d_lost": {1}}}')[:-2] + ', "note": "done"}',
    "one side": "Defender's losses\n" + rows("{1}"),
    "a pair": "Results of my dice\ntime;losses\n" + rows("10:{n};({0}, {1})"),
    "words": "outcome\n" + rows("{0}", [(("Attacker wins", "draw", "DEFENDER")[lost],) for lost, _ in RESULTS]),
    "dice run together": "attacker_dice,defender_dice\n" + dice_rows("{0}{1}{2},{3}{4}"),
    "dice in JSON": dice_rows('{{"attacker_dice": [{0}, {1}, {2}], "defender_dice": [{3}, {4}]}}'),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_log_gives_one_verdict_however_it_was_saved(verify, form):
    assert verify(SAVED_AS[form])[:2] == (0, 600)
    status, trials, words = verify(SAVED_AS[form], "--roll 3 2 --ties attacker")
    has_only_dice = form in ("dice in columns", "dice run together", "dice in JSON")  # which fit any tie rule
    assert (status, trials) == (0 if has_only_dice else 1, 600)
    assert has_only_dice or "ties go to the defender" in words


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER + "\n", "empty"),
        (rows("{0},{1}"), "line 1: no header"),
        ("0,2\n" + CLEAN, "line 1: no header"),
        ("x,y\nfoo,bar\n", "no header"),
        (HEADER + "0,2\n\n1,x\n", "line 4: defender_loses is 'x'"),
        (HEADER + "0,2\n1\n", "line 3: defender_loses is empty"),
        (HEADER + "0,2\n1.5,0.5\n", "line 3: attacker_loses is '1.5'"),
        (HEADER + "0,0,2,0\n", "line 2: the row has 4 cells"),
        ("note," + HEADER + ",,\nlost,,\n", "line 3: attacker_loses is empty"),
        ("note," + HEADER + '"open,0,2\n' + rows("x,{0},{1}"), "check its quotes"),
        ("trial," + HEADER + "1,0,2\n2,1,1\nTotal,1,3\n", "line 4: 'Total' starts a row of totals"),
        ("count,outcome\n37,Attacker\n33,Draw\n30,Defender\n100,Sum\n", "line 5: 'Sum' starts a row of totals"),
        ("outcome,share\nAttacker,0.372\nDraw,0.336\nDefender,0.293\nTotal,1\n", "line 5: 'Total' starts a row"),
        ("attacker_loses,a_lost,defender_loses\n0,0,2\n", "line 1: the columns"),
        ("count," + HEADER + "1.000,0,2\n", "could be 1 or 1000"),
        ("count," + HEADER + "-3,0,2\n", "line 2: count is -3"),
        ("seen," + HEADER + "61934,0,2\n25476,1,1\n", "'seen' may or may not count"),
        ("attackers,defenders\n1,1\n", "line 2: no header"),
        ("n," + HEADER + "5,0,2\n9,0,2\n", "may or may not count"),
        ('{"attacker_loses": 0, "defender_loses": 2}\n{"attacker_loses": 0\n', "line 2"),
        ('{"attacker_loses": 1, "defender_loses": 1}\n{"attacker_loses": true, "defender_loses": 1}\n', "line 2"),
        (
            '{"attacker_loses": 1, "defender_loses": 1}\n{"attacker_loses": 1, "defender_loses": 1, "count": 9}\n',
            "line 1: count is empty",
        ),
        ('{"attacker_loses": 0, "defender_loses": 2}' * 2, "line 1"),
        (CLEAN + "1," * 60_000 + "\n", "line 602 is longer"),
        ("Attacker,Draw,Defender\n\n3655,-1,2947\n", "line 3: count is -1"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_broken_log_is_unreadable_and_says_why(verify, content, cause):
    status, _, words = verify(content)
    assert status == 2
    assert cause in words


@pytest.mark.parametrize("header", ["attacker_loses,defender_loses,z", "x,y,z", "attacker_loses defender_loses z"])
def test_a_failed_first_row_is_no_title_when_columns_are_given_by_position(verify, header):
    body = rows("{0},{1},ok" if "," in header else "{0} {1} ok")
    assert verify(f"{header}\n{body}", "--roll 3 2 --column losses=#1,#2")[:2] == (0, 600)
    assert verify(f"{header}\nerror\n{body}", "--roll 3 2 --column losses=#1,#2")[0] == 2


def test_rounded_shares_from_savetxt_are_not_called_wrong(verify):
    assert verify("# Attacker Draw Defender\n" + " ".join(f"{p:.18e}" for p in (0.372, 0.336, 0.293)))[0] != 1


def test_a_verdict_says_what_it_did_not_read(verify):
    log = "a1,a2,a3,d1,d2,x,y\n" + dice_rows("{0},{1},{2},{3},{4},{5},{6}")
    status, _, words = verify(log, "--roll 3 2 --ignore x --ignore y")
    assert status == 0
    assert "no column gives losses" in words
    assert "not read: 'x', 'y'" in words


def test_dice_as_text_in_json_are_read(verify):
    line = '{"attack": ["6", "6", "6"], "defense": ["1", "1"], "result": ["1", "1"]}'
    assert "costs (0, 2)" in verify(line)[2]


def test_thousands_in_a_count(verify):
    assert verify("count;attacker_loses;defender_loses\n2.890;0;2\n2 611;1;1\n2,275E+03;2;0\n")[:2] == (0, 7776)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("6,6,6,1,1,1,1", "line 602: [6, 6, 6] against [1, 1] costs (0, 2), but the row says (1, 1)"),
        ("7,6,6,1,1,0,2", "line 602: the attacker's 3d6 cannot show [7, 6, 6]"),
    ],
)
def test_one_row_that_cannot_be_right(verify, row, cause):
    status, _, words = verify("a1,a2,a3,d1,d2," + HEADER + dice_rows("{0},{1},{2},{3},{4},{5},{6}") + row)
    assert status == 1
    assert cause in words


def test_loaded_dice_that_leave_the_losses_alone(verify):
    lowest_is_one = [([*sorted(attack)[1:], 1], defend) for attack, defend in THROWS]
    status, _, words = verify("a1,a2,a3,d1,d2\n" + dice_rows("{0},{1},{2},{3},{4}", lowest_is_one))
    assert status == 1
    assert "among the attacker's faces" in words


def test_sorted_mixed_dice(verify):
    throws = [(sorted(faces[:2]), faces[2:]) for faces in product(range(1, 9), range(1, 7), range(1, 7))]
    log = "a1,a2,d1\n" + rows("{0},{1},{2}", [(*attack, *defend) for attack, defend in throws] * 20)
    assert verify(log, "--roll d8+d6 1")[0] == 0
    assert "cannot show [8, 7]" in verify(log + "8,7,1\n", "--roll d8+d6 1")[2]


def test_a_battles_log(verify):
    counts = [(*losses, n) for losses, n in rx.simulate_battles(10, 10, keep=1, trials=3000, seed=1).items()]
    log = "attacker_loses,defender_loses,count\n" + rows("{0},{1},{2}", counts)
    left = "attackers_left,defenders_left,count\n" + rows("{0},{1},{2}", [(10 - a, 10 - d, n) for a, d, n in counts])
    for content in (log, left):
        assert verify(content, "--battle 10 10 --keep 1")[:2] == (0, 3000)
        assert "Likely cause: the army at home" in verify(content, "--battle 10 10")[2]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["csv", "gzip", "array"])
def test_memory_does_not_grow_with_the_log(form, tmp_path):
    def peak(repeats):
        trials = [{"trial": n, "a_lost": lost, "d_lost": won} for n, (lost, won) in enumerate(RESULTS * repeats)]
        text = json.dumps(trials) if form == "array" else "trial," + HEADER + rows("{n},{0},{1}", RESULTS * repeats)
        (tmp_path / "log").write_bytes(gzip.compress(text.encode()) if form == "gzip" else text.encode())
        tracemalloc.start()
        assert rx.verify(tmp_path / "log", roll=(3, 2), alpha=1e-300).verdicts[0].trials == 600 * repeats
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(100)[0] < peak(40)[0] + 100_000


def test_counts_survive_forgetting_the_rows_seen(verify, monkeypatch):
    monkeypatch.setattr("riskexact.files.tables._REMEMBERED_ROWS", 7)
    assert verify(SAVED_AS["dice in columns"])[:2] == (0, 600)
