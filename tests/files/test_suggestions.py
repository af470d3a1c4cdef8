"""An option that a message suggests must work, and a refusal must name the true cause."""

import csv
import json
import re
import shlex

import oracle
import pandas as pd
import pytest
from helpers import ROOT

CASES = ROOT / "tests" / "cases"
LISTED = list(csv.DictReader((CASES / "cases.csv").read_text().splitlines()))
OPTION = re.compile(r"--(?:column|ignore|of|places|trials|keep) (?:'[^']+'|[^\s,;]*[^\s,;.])|--transposed")
GAME = oracle.Game()


def said(ran):
    (verdict,) = json.loads(ran.out)["files"]
    return f"{verdict['summary']}\n{verdict['details']}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [case for case in LISTED if case["status"] != "0" and "class/" not in case["file"]], ids=lambda c: c["file"]
)
def test_every_option_that_is_suggested_settles_its_doubt(cli, monkeypatch, case):
    monkeypatch.chdir(CASES)
    line = f"verify {case['file']} {case['options']} --format json"
    message = said(ran := cli(line))
    assert str(ran.status) in case["status"]
    for option in OPTION.findall(message):
        if not re.search("NAME|ROLE", option):
            again = cli(line, *shlex.split(option))
            assert again.status < 2 or option not in said(again), option
            assert again.out, again.err


def grid(value, size=5):
    rows = [["", *range(1, size + 1)], *([a, *(value(a, d) for d in range(1, size + 1))] for a in range(1, size + 1))]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def win(a, d, **stops):
    return float(oracle.win(GAME, a, d, **stops))


def mean_lost(a, d):
    return float(sum(p * (d - left) for (_, left), p in oracle.ends(GAME, a, d).items()))


@pytest.mark.parametrize(
    ("content", "options", "option"),
    [
        ((CASES / "odds/single_precision.csv").read_text(), "--odds", "--places"),
        ((CASES / "odds/mean_losses.csv").read_text(), "--odds", "--of attacker-losses"),
        ((CASES / "odds/simulated.csv").read_text(), "--odds", "--trials"),
        ((CASES / "odds/defenders_down.txt").read_text(), "--odds --trials 20000", "--transposed"),
        ((CASES / "logs/shares_of_a_battle.csv").read_text(), "--battle 4 2", "--trials"),
        (grid(lambda a, d: f"{win(d, a):.4f}"), "--odds", "--transposed"),
        (grid(lambda a, d: f"{win(a, d, keep=1):.4f}"), "--odds", "--keep 1"),
        (grid(lambda a, d: f"{mean_lost(a, d):.3f}"), "--odds", "--of defender-losses"),
        (grid(lambda a, d: f"{float(oracle.expected_rolls(GAME, a, d)):.3f}"), "--odds", "--of rolls"),
        (grid(lambda a, d: f"{win(a, d):.4f}"), "--odds --of rolls", "--of win"),
    ],
    ids=range(10),
)
def test_a_file_that_would_pass_under_one_option_says_so(verify, content, options, option):
    status, _, message = verify(content, options)
    (suggestion,) = {found for found in OPTION.findall(message) if found.startswith(option)}
    assert status != 0
    assert verify(content, f"{options} {suggestion}")[0] == 0


@pytest.mark.parametrize("options", ["--transposed", "--places 3", "--trials 10000", "--of defender-losses"])
def test_no_option_lets_a_wrong_table_pass(verify, options):
    ties = oracle.Game(ties="attacker")
    assert verify(grid(lambda a, d: f"{float(oracle.win(ties, a, d)):.4f}"), f"--odds {options}")[0] != 0


def test_wrong_percentages_are_not_taken_for_means(verify):
    assert verify((CASES / "odds/defenders_down.txt").read_text(), "--odds")[0] == 1
    assert verify(grid(lambda a, d: f"{100 * win(d, a) * 0.9:.1f}"), "--odds")[0] == 1
    assert "--of defender-losses" in verify(grid(lambda a, d: f"{1.1 * mean_lost(a, d):.2f}"), "--odds")[2]


def test_one_wrong_mean_is_found(verify):
    table = grid(lambda a, d: f"{mean_lost(a, d) + 0.002 * ((a, d) == (4, 3)):.3f}")
    status, _, message = verify(table, "--odds --of defender-losses")
    assert (status, "1 of 25" in message, "4 v 3" in message) == (1, True, True)


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        ("odds/labels_from_zero.csv", "--odds", "start at 0"),
        ("logs/pandas_by_column.json", "--roll 3 2", 'orient="records"'),
        ("logs/labelled_lines.txt", "--roll 3 2", "prose"),
        ("logs/shares_row.csv", "--roll 3 2 --trials 100000", "1 to 5"),
        ("../../scripts/risk.py", "", "program"),
        ("../../scripts/risk.py", "--roll 3 2", "program"),
        ("../../scripts/risk.py", "--odds", "program"),
    ],
)
def test_the_true_cause_is_named(verify, file, options, cause):
    status, _, message = verify((CASES / file).read_bytes(), options)
    assert status != 0
    assert cause in message


@pytest.mark.parametrize(
    ("content", "options", "status"),
    [
        ("a_lost,d_lost,share\n0,2,0.37166\n1,1,0.33578\n2,0,0.29257\n", "", 0),
        ("a_lost,d_lost,share\n0,2,37.17%\n1,1,33.58%\n2,0,29.26%\n", "", 0),
        ("a_lost;d_lost;Share\n0;2;0,372\n1;1;0,336\n2;0;0,293\n", "", 0),
        ("a_lost,d_lost,x\n0,2,0.372\n1,1,0.336\n2,0,0.293\n", "--column share=x", 0),
        ("a_lost,d_lost,share\n0,2,0.37167\n1,1,0.33578\n2,0,0.29257\n", "", 1),
        ("a_lost,d_lost,share\n0,2,0.37166\n1,1,0.33578\n", "", 2),
        ("a_lost,d_lost,share\n0,2,0.3655\n1,1,0.3398\n2,0,0.2947\n", "--trials 10000", 0),
        ("a_lost,d_lost,share\n0,2,0.3655\n1,1,0.3398\n2,0,0.2947\n", "--trials 1000000", 1),
        ("a_lost,d_lost,share\n0,2,0.3655\n1,1,0.3398\n2,0,0.2947\n", "", 1),
        ("a_lost,d_lost,share\n0,2,0.3655\n1,1,0.3398\n", "--trials 10000", 2),
        ("a_lost,d_lost,share\n0,2,0.3655\n0,2,0.3398\n2,0,0.2947\n", "--trials 10000", 2),
        ("a_lost,d_lost\n0,2\n1,1\n", "--trials 10000", 2),
        ("a_lost\td_lost\tcount\n1\t0\t2\t3655\n2\t1\t1\t3398\n3\t2\t0\t2947\n", "", 0),  # R's, with row names
        ("Attacker,Draw,Defender\n3655,3398,2947\n", "", 0),
        ("Defender,Draw,Attacker\n0.3655,0.3398,0.2947\n", "--trials 10000", 1),
    ],
)
def test_shares_in_a_log(verify, content, options, status):
    assert verify(content, f"--roll 3 2 {options}")[0] == status


@pytest.mark.parametrize("slip", [0, 0.01])
@pytest.mark.parametrize("layout", ["long", "wide", "named axes"])
def test_what_pandas_saves_to_excel(cli, layout, slip):
    cells = [(a, d, round(win(a, d) + slip * ((a, d) == (3, 2)), 4)) for a in range(1, 5) for d in range(1, 4)]
    frame = pd.DataFrame(cells, columns=["attackers", "defenders", "win"]).set_index(["attackers", "defenders"])
    {"long": frame, "wide": frame["win"].unstack(), "named axes": frame.unstack()}[layout].to_excel("odds.xlsx")
    assert cli("verify odds.xlsx --odds").status == bool(slip)
