from concurrent.futures import ThreadPoolExecutor

import oracle
import pytest
from helpers import at
from oracle import Game, d
from sympy.abc import n

import riskexact as rx
from riskexact.core import limits


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(limits, "WORK", limits.Limit("estimated work in seconds", 0.01))


def test_unlimited_answers_what_was_refused():
    with rx.unlimited():
        assert at(rx.roll("13dn", "1dn"), {n: 2}) == oracle.roll(Game((d(2),) * 13, (d(2),)))


def test_a_refusal_says_how_to_lift_it():
    with pytest.raises(rx.RiskError, match=r"--unlimited.*rx\.unlimited\(\)"):
        rx.roll("13dn", "1dn")


def test_the_limits_are_back_after_an_error_in_the_block():
    with pytest.raises(ZeroDivisionError), rx.unlimited():
        _ = 1 / 0
    with pytest.raises(rx.RiskError):
        rx.roll("13dn", "1dn")


def test_another_thread_keeps_its_limits():
    with rx.unlimited(), ThreadPoolExecutor() as pool:
        assert isinstance(pool.submit(rx.roll, "13dn", "1dn").exception(), rx.RiskError)


@pytest.mark.slow
@pytest.mark.parametrize("line", ["roll 13dn 1dn", "chain 22 21 --format tikz", "battle 100001 0"])
def test_the_flag_lifts_a_limit(cli, line):
    assert (cli(line).status, cli(f"{line} --unlimited").status) == (2, 0)


@pytest.mark.parametrize("line", ["roll 51d6 2", "roll 3 2 --digits 1001", "battle 1" + "0" * 90 + " 2"])
def test_what_cannot_be_lifted_stays_and_offers_no_flag(cli, line):
    ran = cli(f"{line} --unlimited")
    assert (ran.status, "--unlimited" in ran.err) == (2, False)
