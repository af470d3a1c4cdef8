"""The rates at which right and wrong simulations lose the point, from tables drawn with NumPy."""

import numpy as np
import pytest

import riskexact as rx
from riskexact.marking.criteria import Exercise, judge_simulated_rows, read_printout

CHANCES = np.array([2890, 2611, 2275]) / 7776
EXERCISE = Exercise(rx.roll(3, 2))


def failures(million, students, alpha, runs=3, places=5):
    rng = np.random.default_rng(1)

    def printout():
        rows = {"1000": rng.multinomial(1000, CHANCES) / 1000, "1000000": million(rng)}
        lines = (f"{n} experiments " + "   ".join(f"{x:.{places}f}" for x in row) for n, row in rows.items())
        text = "\n".join(["Attacker Draw Defender", *lines])
        return read_printout(text.encode(), EXERCISE.columns, list(EXERCISE.chances.values()))

    verdicts = (judge_simulated_rows([printout() for _ in range(runs)], EXERCISE, alpha) for _ in range(students))
    return sum(verdict.is_met is not True for verdict in verdicts)


def of_trials(trials):
    return lambda rng: rng.multinomial(trials, CHANCES) / trials


@pytest.mark.slow
@pytest.mark.parametrize(("runs", "places"), [(1, 5), (2, 5), (3, 5), (3, 3), (3, 2)])
def test_right_programs_fail_at_most_at_the_rate_alpha(runs, places):
    assert failures(of_trials(10**6), students=100, alpha=0.2, runs=runs, places=places) <= 20


def test_too_few_trials_and_too_little_noise_fail():
    assert failures(of_trials(10_000), students=100, alpha=1e-6) >= 98
    assert failures(of_trials(10**8), students=20, alpha=1e-6, runs=6) == 20
