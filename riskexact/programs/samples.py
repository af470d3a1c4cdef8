"""Calling a function many times with really random dice.

The counts of a sample that a user gave as counts, as shares, as a list of outcomes, or as a stream of them.
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack, contextmanager
from itertools import islice
from threading import get_ident
from typing import Any, NamedTuple

from riskexact.core import inputs, limits
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.core.values import as_key, label
from riskexact.evidence.significance import Share
from riskexact.programs.proofs.director import set_state, state_of
from riskexact.programs.proofs.interception import ONE_AT_A_TIME
from riskexact.programs.proofs.prover import Call
from riskexact.programs.results import FRACTION, OF_OUTCOMES, WHOLE, as_shares, require_shape, shape_of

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


MOST_STREAMED = 10_000_000  # outcomes that are read from a stream of unknown length
_MOST_STRAYS = 1_000  # different impossible outcomes; the verdict is long settled, and more would only fill memory


class Sample(NamedTuple):
    counts: Counter[Hashable]
    may_go_on: bool = False  # whether reading stopped before the stream did, without the user asking for that


def read_shares(given: Any, trials: int | None, expected: Distribution[Any]) -> dict[Hashable, Share] | None:
    """The share of each outcome, if that is what was given: as a dict, or in the order of the expected outcomes."""
    if isinstance(given, Mapping):
        outcomes, values = list(map(as_key, given)), list(given.values())
    elif (isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1) and len(given) == len(expected):
        outcomes, values = list(expected), [] if hasattr(given, "iloc") else list(given)
    else:
        return None
    shapes = {shape_of(as_key(value)) for value in values}
    are_outcomes = not isinstance(given, Mapping) and all(as_key(value) in expected for value in values)
    if FRACTION not in shapes or not shapes <= {FRACTION, WHOLE} or are_outcomes:
        return None
    if not all(0 <= value <= 1 for value in values):
        raise RiskError(f"shares are from 0 to 1, and {quoted(given)} are not; divide percentages by 100")
    if trials is None:
        raise RiskError("these are shares, so give the trials behind them: assert_matches(shares, expected, trials=N)")
    if set(map(shape_of, outcomes)).isdisjoint(map(shape_of, expected)):
        raise RiskError(
            f"the shares are of {label(outcomes[0])}, but an outcome is like {label(next(iter(expected)))}; give them "
            f"as a list in the order {', '.join(map(label, islice(expected, 6)))}, or use expected.map(...)"
        )
    return dict(zip(outcomes, as_shares(values)))


def read_sample(given: Any, trials: int | None, possible: Collection[Hashable]) -> Sample:
    """Count the outcomes. A stream gives `trials` of them; counts and lists must have just that many."""
    if isinstance(given, Mapping):
        sample = Sample(Counter())
        for outcome, count in given.items():
            sample.counts[as_key(outcome)] += inputs.whole(count, f"the count of {quoted(outcome)}")
    elif hasattr(given, "iloc"):  # to iterate over a data frame gives its headings, and a series may be counts
        raise RiskError("give pandas data as .values.tolist() if it lists outcomes, or as .to_dict() if it counts them")
    elif not isinstance(given, Iterable) or isinstance(given, str | bytes | set | frozenset):
        raise RiskError(f"give a function, counts, shares or a list of outcomes to test, not {quoted(given)}")
    elif _is_in_memory(given):
        sample = Sample(Counter(map(as_key, given)))
    else:
        sample = _streamed(given, trials, possible)
    found = sample.counts.total()
    if not found:
        raise RiskError("there are no trials to test")
    limits.COUNTED_TRIALS.check(found)
    require_shape(+sample.counts, possible, OF_OUTCOMES)
    if trials not in (None, found) and not sample.may_go_on:
        raise RiskError(f"trials is {trials:,}, but {found:,} were given; leave trials out")
    return sample


def _is_in_memory(outcomes: Iterable[Any]) -> bool:
    """Whether this is a list or the like, and so has an end. A wrapper such as a progress bar may have no length."""
    try:
        return isinstance(outcomes, Sized) and not isinstance(outcomes, Iterator | range) and len(outcomes) >= 0
    except (TypeError, OverflowError):
        return False


def _streamed(outcomes: Iterable[Any], trials: int | None, possible: Container[Hashable]) -> Sample:
    counts: Counter[Hashable] = Counter()
    strays = 0
    for outcome in islice(outcomes, trials or MOST_STREAMED):
        try:
            key = outcome if outcome in counts else as_key(outcome)  # most have been seen, in this very form
        except TypeError:
            key = as_key(outcome)
        if key not in counts and key not in possible and (strays := strays + 1) > _MOST_STRAYS:
            return Sample(counts, may_go_on=True)
        counts[key] += 1
    return Sample(counts, may_go_on=trials is None and counts.total() == MOST_STREAMED)
