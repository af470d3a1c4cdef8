"""Calling a function many times with really random dice."""

import random
import sys
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from threading import get_ident
from typing import Any

from riskexact.core import inputs
from riskexact.core.progress import progress
from riskexact.programs.proofs.generators import set_state, state_of
from riskexact.programs.proofs.intercept import ONE_AT_A_TIME
from riskexact.programs.proofs.prover import Call

_TRIALS_TO_TELL_MISTAKES_APART = 2_000


def read_seed(seed: object) -> int:
    """Return the seed that a user gave, or else one that follows from the state of the `random` module.

    So `random.seed` repeats a check too. The number is drawn from a copy, which leaves the module as it was.
    """
    if seed is not None:
        return inputs.seed(seed)
    copy = random.Random(0)
    with ONE_AT_A_TIME:
        copy.setstate(random.getstate())
    return copy.getrandbits(32)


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


@contextmanager
def seeding(generators: Sequence[Any] | None, rng: random.Random) -> Iterator[None]:
    """Seed these generators from `rng`, and any that this thread makes without a seed. None leaves all alone.

    So a check's seed repeats its samples even where a function falls back on a generator of its own.
    """
    with ONE_AT_A_TIME, ExitStack() as undo:
        if generators is not None:
            _seed_new_generators(random.Random(rng.getrandbits(128)), undo)
        for generator in generators or ():
            if isinstance(generator, random.SystemRandom):
                continue
            source, seed = getattr(generator, "_bit_generator", generator), rng.getrandbits(128)
            undo.callback(set_state, source, state_of(source))
            set_state(source, state_of((random.Random if isinstance(source, random.Random) else type(source))(seed)))
        yield


def _seed_new_generators(seeds: random.Random, undo: ExitStack) -> None:
    thread, real_seed = get_ident(), random.Random.seed

    def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
        real_seed(generator, seeds.getrandbits(128) if a is None and get_ident() == thread else a, version)

    undo.callback(setattr, random.Random, "seed", real_seed)
    random.Random.seed = seed  # type: ignore[method-assign, assignment]
    if numpy := sys.modules.get("numpy.random.bit_generator"):
        real_bits = numpy.randbits
        undo.callback(setattr, numpy, "randbits", real_bits)
        vars(numpy)["randbits"] = lambda bits: (seeds.getrandbits if get_ident() == thread else real_bits)(bits)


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
