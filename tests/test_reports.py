import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from helpers import ROOT
from scipy.stats import binomtest
from sympy import Rational

import riskexact as rx
from riskexact.rolls import methods, outcomes
from riskexact.simulation import simulator


def test_the_printed_seed_repeats_the_report(cli):
    first = cli("report --trials 500,700")
    seed = re.search(r"seed (\d+)", first.err)[1]
    assert cli(f"report --trials 500,700 --seed {seed}") == first
    assert cli("report --trials 5000 --seed 1").out != cli("report --trials 5000 --seed 2").out


def test_the_script_is_the_same_job(cli):
    words = ["--seed", "3", "--trials", "100"]
    script = subprocess.run([sys.executable, ROOT / "scripts" / "risk.py", *words], capture_output=True, text=True)
    assert (script.returncode, script.stdout, script.stderr) == cli("report", *words)


def test_a_biased_simulator_gets_no_table(cli, monkeypatch, tmp_path):
    fair = simulator._byte_tables
    # Each attack die shows a 1 for the four bytes that should have been dropped.
    calls = iter(range(10**6))
    slip = (bytes(byte % 6 + 1 for byte in range(252)) + b"\1\1\1\1", b"")
    monkeypatch.setattr(simulator, "_byte_tables", lambda die: slip if next(calls) % 5 < 3 else fair(die))
    ran = cli("report --seed 1 --output table.txt")
    assert (ran.status, ran.out) == (1, "")
    assert "1,000,000 rolls" in ran.err
    assert not list(tmp_path.iterdir())


def test_a_simulator_with_the_wrong_tie_rule_gets_no_table(cli, monkeypatch):
    judge = simulator.judge
    monkeypatch.setattr(
        simulator, "judge", lambda each, *throws: judge(replace(each, attacker_wins_ties=True), *throws)
    )
    assert cli("report --seed 1 --trials 1000")[:2] == (1, "")


def test_the_report_is_four_lines_in_the_fixed_layout(cli):
    row = r"0\.\d{5}   0\.\d{5}   0\.\d{5}"
    layout = (
        "                     Attacker  Draw      Defender\n"
        f"1000 experiments     {row}\n"
        f"1000000 experiments  {row}\n"
        r"Probability          0\.37166   0\.33578   0\.29257\n"
    )
    ran = cli("report --seed 1")
    assert (ran.status, bool(re.fullmatch(layout, ran.out))) == (0, True)


def test_one_line_says_what_was_checked(cli):
    (line,) = cli("report --seed 1 --trials 10").err.splitlines()
    assert all(part in line for part in ("1445/3888", "2611/7776", "2275/7776", "7,776 cases", "seed 1"))


def test_str_of_a_report_is_the_table(cli):
    assert str(rx.report(seed=1, trials=(10, 20))) == cli("report --seed 1 --trials 10,20").out


def test_three_pairs_and_a_row_of_fractions(cli):
    header, _, probability, exact = cli("report --rules risiko --trials 100 --seed 1 --exact").out.splitlines()
    assert [header.split(), probability.split()[1:], exact.split()[1:]] == [
        ["Attacker", "2-1", "1-2", "Defender"],
        ["0.13760", "0.21470", "0.26466", "0.38304"],
        ["535/3888", "371/1728", "343/1296", "5957/15552"],
    ]


def test_one_pair_has_two_columns(cli):
    assert cli("report 1 1 --trials 10 --seed 1").out.splitlines()[-1].split()[1:] == ["0.41667", "0.58333"]


def test_the_reports_bound_is_one_in_a_billion(monkeypatch):
    def report_with_surplus(extra):
        counts = Counter({(0, 2): 371_656 + 2 * extra, (1, 1): 335_777 - extra, (2, 0): 292_567 - extra})
        monkeypatch.setattr(simulator, "running_tallies", lambda *_: [counts])
        return rx.report(seed=1, trials=10**6)

    assert binomtest(371_656 + 2 * 1450, 10**6, 2890 / 7776).pvalue > 1e-9
    assert report_with_surplus(1450).cases == 7776
    assert binomtest(371_656 + 2 * 1600, 10**6, 2890 / 7776).pvalue > 1e-11
    with pytest.raises(AssertionError, match="does not fit"):
        report_with_surplus(1600)


def test_a_fault_in_the_joint_pmf_gets_no_table(cli, monkeypatch):
    """One case in 216 moves from the throw 6, 6 to 6, 5. So the exact row does come from the order statistics."""
    joint_pmf, shift = outcomes.joint_pmf, {(6, 6): Rational(-1, 216), (6, 5): Rational(1, 216)}
    monkeypatch.setattr(outcomes, "joint_pmf", lambda dice, t: joint_pmf(dice, t) + shift.get(t, 0) * (len(dice) - 2))
    monkeypatch.setattr(outcomes, "throws", outcomes.throws.__wrapped__)  # without the caches
    monkeypatch.setattr(methods, "by_definition", methods.by_definition.__wrapped__)
    ran = cli("report --seed 1 --trials 1000")
    assert (ran.status, ran.out, "7,776 cases" in ran.err) == (1, "", True)
