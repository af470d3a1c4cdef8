"""The simulator, and the report that checks it."""

import ast
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import oracle
import pytest
from helpers import ROOT, games, rules_of, stops
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Game, d
from scipy.stats import binomtest

import riskexact as rx
from riskexact.exact.sweep import Odds
from riskexact.model.questions import RollQuestion
from riskexact.report import CheckFailed, make_report
from riskexact.trials import simulator


def assert_fits(counts, chances):
    """By SciPy, so that the simulator is not judged by this project's own statistics."""
    assert set(counts) <= set(chances)
    for outcome, chance in chances.items():
        assert binomtest(counts[outcome], counts.total(), float(chance)).pvalue > 1e-7


def test_the_report_is_four_lines_in_the_fixed_layout(cli):
    ran = cli("report --seed 1")
    row = r"0\.\d{5}   0\.\d{5}   0\.\d{5}"
    layout = (
        "                     Attacker  Draw      Defender\n"
        f"1000 experiments     {row}\n"
        f"1000000 experiments  {row}\n"
        r"Probability          0\.37166   0\.33578   0\.29257\n"
    )
    assert ran.status == 0
    assert re.fullmatch(layout, ran.out)
    assert len(ran.err.splitlines()) == 1
    assert all(part in ran.err for part in ("1445/3888", "2611/7776", "2275/7776", "7,776 cases", "seed 1"))


def test_the_printed_seed_repeats_the_report(cli):
    first = cli("report --trials 500,700")
    seed = re.search(r"seed (\d+)", first.err)[1]
    assert cli(f"report --trials 500,700 --seed {seed}") == first
    assert cli("report --trials 5000 --seed 1").out != cli("report --trials 5000 --seed 2").out


def test_other_dice_and_a_row_of_fractions(cli):
    header, _, probability, exact = cli("report --rules risiko --trials 100 --seed 1 --exact").out.splitlines()
    assert header.split() == ["Attacker", "2-1", "1-2", "Defender"]
    assert probability.split()[1:] == ["0.13760", "0.21470", "0.26466", "0.38304"]
    assert exact.split()[1:] == ["535/3888", "371/1728", "343/1296", "5957/15552"]
    assert cli("report 1 1 --trials 10 --seed 1").out.splitlines()[-1].split()[1:] == ["0.41667", "0.58333"]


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


def test_the_reports_bound_is_one_in_a_billion():
    def report_with_surplus(extra):
        counts = Counter({(0, 2): 371_656 + 2 * extra, (1, 1): 335_777 - extra, (2, 0): 292_567 - extra})
        return make_report(RollQuestion.read(3, 2, None), [10**6], 1, simulate=lambda *_: [counts])

    assert binomtest(371_656 + 2 * 1450, 10**6, 2890 / 7776).pvalue > 1e-9
    assert report_with_surplus(1450).cases == 7776
    assert binomtest(371_656 + 2 * 1600, 10**6, 2890 / 7776).pvalue > 1e-11
    with pytest.raises(CheckFailed):
        report_with_surplus(1600)


def test_a_simulator_with_the_wrong_tie_rule_gets_no_table(cli, monkeypatch):
    judge = simulator.judge
    monkeypatch.setattr(
        simulator, "judge", lambda each, *throws: judge(replace(each, attacker_wins_ties=True), *throws)
    )
    assert cli("report --seed 1 --trials 1000")[:2] == (1, "")


def test_an_engine_that_is_one_case_off_gets_no_table(cli, monkeypatch):
    monkeypatch.setattr("riskexact.exact.rolls.numeric_odds", lambda each: Odds.by_wins([2275, 2612, 2889]))
    ran = cli("report --seed 1 --trials 1000")
    assert (ran.status, ran.out) == (1, "")
    assert "7,776 cases" in ran.err


@settings(max_examples=60)
@given(games())
def test_simulated_rolls_fit_the_oracle(game):
    assert_fits(rx.simulate_rolls(rules=rules_of(game), trials=4000, seed=1), oracle.roll(game))


@settings(max_examples=60)
@given(games(chooses=True), st.integers(1, 7), st.integers(1, 5), stops)
def test_simulated_battles_fit_the_oracle(game, attackers, defenders, stops):
    counts = rx.simulate_battles(attackers, defenders, rules_of(game), **stops, trials=1000, seed=1)
    ends = oracle.ends(game, attackers, defenders, **stops)
    assert_fits(counts, {(attackers - a, defenders - n): chance for (a, n), chance in ends.items()})


@pytest.mark.parametrize(
    ("written", "die"),
    [
        ("d6r1r2", (3, 4, 5, 6)),
        ("d6ro1", tuple(again if first == 1 else first for first in d(6) for again in d(6))),
        ("d200", d(200)),
        ("d300", d(300)),
        ("d{-1,2,2,900}", (-1, 2, 2, 900)),
    ],
)
def test_every_kind_of_die_is_thrown_fairly(written, die):
    middle = sorted(die)[len(die) // 2 - 1]
    counts = rx.simulate_rolls(written, f"d{{{middle}}}", trials=40_000, seed=1)
    assert_fits(counts, oracle.roll(Game((die,), ((middle,),))))


def test_the_simulator_plays_a_given_policy():
    counts = rx.simulate_battles(5, 4, "dutch", trials=5000, seed=1, policy=lambda a, d, throw: 1)
    assert_fits(counts, {(5 - a, 4 - n): p for (a, n), p in oracle.ends(Game(defend=(d(6),)), 5, 4).items()})
    with pytest.raises(rx.RiskError, match="can roll 1 to 2"):
        rx.simulate_battles(5, 4, "dutch", policy=lambda a, d, throw: 3)


def test_simulation_is_seeded_and_needs_only_the_standard_library():
    code = (
        "import sys, riskexact as rx\n"
        "counts = rx.simulate_rolls('3d6', '2d6', trials=99, seed=1), rx.simulate_battles(4, 3, trials=99, seed=1)\n"
        "assert not {'sympy', 'networkx', 'numpy', 'riskexact.exact'} & set(sys.modules)\n"
        "print([{tuple(losses): n for losses, n in each.items()} for each in counts])"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    here = [rx.simulate_rolls("3d6", "2d6", trials=99, seed=1), rx.simulate_battles(4, 3, trials=99, seed=1)]
    assert list(map(Counter, ast.literal_eval(printed))) == here
