"""`roll --cases`, as a fixture for programs in other languages."""

import subprocess
from collections import Counter
from fractions import Fraction
from itertools import product
from pathlib import Path

import oracle
import pytest
from helpers import ROOT, program
from oracle import Game, d
from plain_programs import losses


def test_every_ordered_throw_is_listed_once_with_its_losses(cli):
    rows = cli("roll 3 2 --cases --format json").json["cases"]
    listed = {
        (*row["attacker_dice"], *row["defender_dice"]): (row["attacker_loses"], row["defender_loses"]) for row in rows
    }
    assert len(rows) == 7776
    assert listed == {dice: losses(dice[:3], dice[3:]) for dice in product(range(1, 7), repeat=5)}


@pytest.mark.parametrize(
    ("line", "game"),
    [
        ("d8+d4 2d3 --ties attacker", Game((d(8), d(4)), (d(3),) * 2, ties="attacker")),
        ("2d{1,1,4} 1d4 --attack-bonus 1", Game(((1, 1, 4),) * 2, (d(4),), attack_bonus=(1,))),
    ],
)
def test_the_cases_add_up_to_the_roll_under_other_rules(cli, line, game):
    counts = Counter()
    for row in cli(f"roll {line} --cases --format json").json["cases"]:
        counts[row["attacker_loses"], row["defender_loses"]] += row.get("count", 1)
    assert {lost: Fraction(count, counts.total()) for lost, count in counts.items()} == oracle.roll(game)
    assert cli(f"roll {line} --cases --output cases.csv").status == 0
    assert cli(f"verify cases.csv --exact --roll {line}").status == 0


@pytest.mark.parametrize("line", ["3dn 2dn", "20 20"])
def test_cases_that_cannot_be_listed_are_refused(cli, line):
    assert cli(f"roll {line} --cases").status == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planted", "status", "words"),
    [
        (("", ""), 0, "consistent"),
        (("> blue", ">= blue"), 1, "Likely cause: ties go to the attacker"),
        (("y - x", "x - y"), 1, "the dice are sorted upwards"),
    ],
)
def test_the_manuals_node_program_makes_the_round_trip(cli, planted, status, words):
    source = (ROOT / "docs" / "verifying.md").read_text().partition("$ cat answers.js\n")[2].partition("$ ")[0]
    Path("answers.js").write_text(source.replace(*planted))
    assert cli("roll 3 2 --cases --output cases.json").status == 0
    Path("answers.jsonl").write_bytes(subprocess.check_output([program("node"), "answers.js"]))
    ran = cli("verify answers.jsonl --roll 3 2 --exact")
    assert (ran.status, words in ran.out) == (status, True), ran.out
