from itertools import count, cycle

import pytest

import riskexact as rx
from riskexact.programs import results
from riskexact.testing import assert_matches

FAIR = [(0, 1)] * 5 + [(1, 0)] * 7


class Endless:
    def __iter__(self):
        return cycle(FAIR)


@pytest.fixture(autouse=True)
def shorter_streams(monkeypatch):
    assert results.MOST_STREAMED == 10_000_000
    monkeypatch.setattr(results, "MOST_STREAMED", 2400)


@pytest.mark.parametrize("stream", [lambda: cycle(FAIR), Endless, lambda: map(list, cycle(FAIR))])
def test_an_endless_stream_is_cut_off_and_a_pass_says_so(stream):
    with pytest.warns(UserWarning, match="only the first 2,400 outcomes"):
        finding = assert_matches(stream(), rx.roll(1, 1))
    assert (finding.trials, "only the first 2,400" in finding.reason) == (2400, True)


def test_a_failure_says_so_too():
    with pytest.raises(AssertionError, match="only the first 2,400"):
        assert_matches(cycle([(0, 1)]), rx.roll(1, 1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("stream", [lambda: cycle(FAIR), Endless])
def test_trials_says_how_many_to_read(stream):
    assert assert_matches(stream(), rx.roll(1, 1), trials=3600).trials == 3600


def test_a_list_is_read_whole():
    with pytest.raises(AssertionError, match="impossible"):
        assert_matches([*FAIR * 300, (9, 9)], rx.roll(1, 1))


@pytest.mark.parametrize("stream", [count, lambda: range(10**30)])
def test_endless_impossible_outcomes_fail_early(stream):
    with pytest.raises(AssertionError, match="impossible"):
        assert_matches(stream(), rx.roll(1, 1).map(sum), trials=10**9)
