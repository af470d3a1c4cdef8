import gc
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from helpers import fractions
from plain_programs import roll

import riskexact as rx
from riskexact.testing import CannotProve, assert_exact, assert_matches, assert_rolls, distribution_of

COIN = {0: Fraction(1, 2), 1: Fraction(1, 2)}


@pytest.mark.slow
def test_checks_in_several_threads_are_safe():
    before, expected = dict(vars(random.Random)), rx.roll(2, 1)
    checks = [
        lambda: assert_exact(lambda: roll(random, 2, 1), expected),
        lambda: assert_exact(lambda rng: roll(rng, 2, 1), expected),
        lambda: assert_matches(lambda: roll(random, 2, 1), expected, trials=2000),
        lambda: assert_exact(lambda: np.random.randint(2), COIN),
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda check: check(), checks * 2))
    assert dict(vars(random.Random)) == before


def test_another_thread_gets_real_dice_during_a_proof():
    seen, is_done = set(), threading.Event()

    def bystander():
        while not is_done.wait(0.0005):
            seen.add(random.randint(1, 10**12))

    thread = threading.Thread(target=bystander)
    thread.start()
    try:
        assert_exact(lambda: roll(random), rx.roll(3, 2))
    finally:
        is_done.set()
        thread.join()
    assert len(seen) > 5
    assert min(seen) > 1000


def test_a_thread_that_the_function_starts_is_followed():
    def in_a_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(random.randint, 0, 1).result()

    assert fractions(distribution_of(in_a_thread)) == COIN


def test_a_worker_that_was_already_running_prevents_a_proof():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with pytest.raises(CannotProve, match="another thread"):
            distribution_of(lambda: pool.submit(random.randint, 0, 10**9).result() == 0)


def test_a_function_of_its_generator_needs_no_search_of_the_heap(monkeypatch):
    monkeypatch.delattr(gc, "get_objects")
    monkeypatch.delattr(gc, "get_referrers")
    assert_exact(lambda rng: np.array(roll(rng, 2, 1)), rx.roll(2, 1))
    assert len(assert_rolls(lambda a, d, rng: roll(rng, a, d), up_to=(2, 1)).proved) == 2


class Holder:
    draws = (random.Random(1).random, np.random.default_rng(1).random, random.random, np.random.random_sample)


@pytest.mark.parametrize("source", range(4))
def test_but_a_generator_that_it_can_reach_is_still_watched(source):
    with pytest.raises(CannotProve, match="in a way that a proof cannot see"):
        distribution_of(lambda rng: rng.randint(0, 1) + (Holder.draws[source]() < 1e-12))
