import sys

import oracle
import pytest
from helpers import fraction
from oracle import Game
from sympy import Rational

import riskexact as rx


def test_a_grid_has_attackers_down_and_defenders_across():
    frame = rx.to_pandas(rx.grid(3, 2))
    assert (frame.index.name, list(frame.index)) == ("attackers", [1, 2, 3])
    assert (frame.columns.name, list(frame.columns)) == ("defenders", [1, 2])


def test_cells_are_exact_even_in_a_large_grid():
    assert fraction(rx.to_pandas(rx.grid(40, 35)).loc[40, 33]) == oracle.win(Game(), 40, 33)


def test_a_distribution_has_a_row_for_each_outcome():
    rows = rx.to_pandas(rx.battle(1, 1).losses).to_dict("records")
    assert rows[0] == {"attacker_loses": 0, "defender_loses": 1, "probability": Rational(5, 12)}


def test_single_results_are_found_by_their_key():
    assert rx.to_pandas(rx.battle(1, 1)).loc["win", "value"] == Rational(5, 12)


def test_another_table_can_be_named():
    assert list(rx.to_pandas(rx.battle(1, 1), "outcomes")["result"]) == ["wins", "wiped out"]


def test_a_missing_pandas_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(rx.RiskError, match=r"needs pandas.*\.\[pandas\]"):
        rx.to_pandas(rx.roll())
