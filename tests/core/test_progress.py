import sys

import pytest

import riskexact as rx


@pytest.fixture
def bars(cli, monkeypatch):
    """The labels of the bars that are made, with standard error taken for a terminal."""
    labels = []
    monkeypatch.setattr("tqdm.tqdm", lambda steps, desc, **_: labels.append(desc) or steps)
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda stream: True)
    return labels


def test_a_terminal_gets_bars(bars):
    rx.simulate_rolls(trials=10)
    assert bars == ["simulation"]


def test_no_progress_turns_them_off(bars):
    with rx.no_progress():
        rx.simulate_rolls(trials=10)
    assert bars == []


def test_the_flag_turns_them_off(cli, bars):
    assert (cli("report --trials 10 --no-progress").status, bars) == (0, [])
