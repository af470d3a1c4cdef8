"""Calling a function many times with really random dice."""

import random
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator
from contextlib import contextmanager
from itertools import islice

from riskexact.core import inputs
from riskexact.core.progress import progress
from riskexact.verification.proofs.intercept import ONE_AT_A_TIME
from riskexact.verification.proofs.prover import Call

_TRIALS_TO_TELL_MISTAKES_APART = 2_000


def read_seed(seed: object) -> int:
    """The seed that a user gave, or one from the `random` module, so that `random.seed` repeats a check too."""
    with ONE_AT_A_TIME:
        return inputs.seed(random.getrandbits(32) if seed is None else seed)


@contextmanager
def seeded(seed: int) -> Iterator[random.Random]:
    """Seed a generator and the `random` module, and leave the module as it was."""
    with ONE_AT_A_TIME:
        state, rng = random.getstate(), random.Random(seed)
        random.seed(rng.getrandbits(128))
        try:
            yield rng
        finally:
            random.setstate(state)


def sampled(
    call: Call, rng: random.Random, trials: int, possible: Container[Hashable], is_known: Callable[[Hashable], bool]
) -> Counter[Hashable]:
    """The counts of the outcomes. An impossible one ends the trials, after some more if it `is_known`."""
    function, read = call
    outcomes = (read(function(rng)) for _ in progress(range(trials), "trials"))
    counts: Counter[Hashable] = Counter()
    for outcome in outcomes:
        counts[outcome] += 1
        if counts[outcome] == 1 and outcome not in possible:
            if is_known(outcome):
                counts.update(islice(outcomes, _TRIALS_TO_TELL_MISTAKES_APART))
            break
    return counts
