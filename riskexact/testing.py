"""One-line checks of dice code, for pytest, unittest or anything else. See docs/verifying.md.

>>> import random, riskexact as rx
>>> def duel():
...     return (0, 1) if random.randint(1, 6) > random.randint(1, 6) else (1, 0)
>>> assert_exact(duel, rx.roll(1, 1))
>>> assert_matches(duel, rx.roll(1, 1), trials=10_000, seed=1).trials
10000
"""

import random
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from riskexact.core import inputs, limits
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.outcomes import as_key
from riskexact.core.progress import progress
from riskexact.core.values import as_ratio, ratio, total
from riskexact.core.writing import digits
from riskexact.verification import diagnosis
from riskexact.verification.proofs.replay import CannotProve, follow, with_generator
from riskexact.verification.samples import read_sample
from riskexact.verification.significance import Expectation, Finding, read_alpha

__all__ = ["CannotProve", "Finding", "assert_exact", "assert_matches", "distribution_of", "trials_needed"]

_DEFAULT_TRIALS = 100_000
_TRIALS_TO_TELL_MISTAKES_APART = 2_000


def distribution_of(function: Callable[..., Any]) -> Distribution[Any]:
    """The exact distribution of what a function returns, from every sequence of its random choices.

    Parameters
    ----------
    function : callable
        It takes no argument and uses the `random` module, or takes one `random.Random`.

    Returns
    -------
    Distribution

    Raises
    ------
    CannotProve
        If its randomness cannot be followed.

    Examples
    --------
    >>> distribution_of(lambda rng: rng.randint(1, 6) > 4)
    {False: 2/3, True: 1/3}
    """
    chances = follow(function)
    try:
        order = sorted(chances)  # type: ignore[type-var]
    except TypeError:
        order = list(chances)
    return Distribution({outcome: chances[outcome] for outcome in order})


def assert_exact(function: Callable[..., Any], expected: Any) -> None:
    """Prove that a function has the expected distribution, with no tolerance.

    Parameters
    ----------
    function : callable
        As `distribution_of` takes it.
    expected : roll, battle, distribution or mapping
        A battle stands for its losses. A mapping gives exact chances.

    Returns
    -------
    None

    Raises
    ------
    AssertionError
        If the distributions differ. The message names a known mistake if one gives the same.
    CannotProve
        If the function's randomness cannot be followed.

    Examples
    --------
    >>> import riskexact as rx
    >>> assert_exact(lambda rng: rng.randint(1, 6), rx.order_statistic("1d6").distribution)
    """
    __tracebackhide__ = True
    wanted = _distribution(expected)
    found = distribution_of(function).unreduced
    if differing := _differing(found, wanted.unreduced):
        causes = [name for name, chances in diagnosis.candidates(wanted) if not _differing(found, chances)]
        table = diagnosis.chances_table(found, wanted.unreduced, differing)
        advice = _advice(list(dict.fromkeys(causes)), found, wanted)
        raise AssertionError(f"the function's exact distribution is not the expected one\n\n{table}\n\n{advice}")


def assert_matches(
    sample: Any, expected: Any, *, trials: int | None = None, alpha: float = 1e-6, seed: int | None = None
) -> Finding:
    """Test a function, counts or a list of outcomes against exact chances.

    Parameters
    ----------
    sample : callable, mapping or iterable
        A function as `distribution_of` takes it, the count of each outcome, or the outcomes themselves.
    expected
        As `assert_exact` takes it.
    trials : int, optional
        How often a function is called: 100,000 times unless given. From a generator or other
        stream, how many outcomes to read: unless given, at most 10,000,000, with a warning if it has that many.
    alpha : float
        Right dice fail with at most this chance.
    seed : int, optional
        Makes the calls of a function repeatable.

    Returns
    -------
    Finding
        It says how small a bias the test would have caught.

    Raises
    ------
    AssertionError
        If the sample does not fit.
    RiskError
        If an argument cannot be read.

    Examples
    --------
    >>> import riskexact as rx
    >>> assert_matches({(0, 1): 420, (1, 0): 580}, rx.roll(1, 1)).consistent
    True
    """
    __tracebackhide__ = True
    wanted, alpha = _distribution(expected), read_alpha(alpha)
    expectation, repeat, may_go_on = Expectation(wanted.unreduced), "", False
    if trials is not None:
        trials = inputs.whole(trials, "trials", 1, limits.TRIALS if callable(sample) else limits.COUNTED_TRIALS)
    if callable(sample):
        seed = inputs.seed(random.getrandbits(32) if seed is None else seed)  # so random.seed() repeats it too
        repeat = f", seed={digits(seed)}"
        with _seeded(seed) as rng:
            counts = _sampled(with_generator(sample), rng, trials or _DEFAULT_TRIALS, wanted)
    else:
        counts, may_go_on = read_sample(sample, trials, wanted)
    finding = expectation.test(counts, alpha)
    if may_go_on:
        note = f"only the first {finding.trials:,} outcomes were read"
        finding = replace(finding, reason=f"{finding.reason}; {note}")
        if finding.consistent:
            warnings.warn(f"assert_matches passed, but {note}; give trials to say how many to read", stacklevel=2)
    if not finding.consistent:
        table = diagnosis.counts_table(counts, wanted.unreduced)
        advice = _advice(diagnosis.likely_causes(counts, wanted), counts, wanted)
        raise AssertionError(
            f"the dice do not match: {finding.reason} (alpha={alpha:g}{repeat})\n\n{table}\n\n{advice}"
        )
    return finding


def trials_needed(expected: Any, bias: object, *, alpha: float = 1e-6) -> int:
    """The trials with which `assert_matches` catches a bias at least 99 times in 100.

    Parameters
    ----------
    expected, alpha
        As `assert_matches` takes them.
    bias : str, fraction or float
        The shift in any one outcome's chance, such as 0.01.

    Returns
    -------
    int

    Raises
    ------
    RiskError
        If an argument cannot be read.

    Examples
    --------
    >>> import riskexact as rx
    >>> trials_needed(rx.roll(3, 2), bias=0.01)
    180606
    """
    shift = max(float(inputs.chance(bias, "the bias")), 1e-100)
    return Expectation(_distribution(expected).unreduced).trials_needed(shift, read_alpha(alpha))


def _distribution(expected: Any) -> Distribution[Any]:
    """A roll, a battle (its losses), any distribution, or a mapping of exact chances."""
    given = getattr(expected, "losses", expected)
    if not isinstance(given, Mapping):
        raise RiskError(f"expected must be a distribution, such as rx.roll(3, 2), not {quoted(expected)}")
    chances = given.unreduced if isinstance(given, Distribution) else given
    if any(as_ratio(chance) is None for chance in chances.values()):
        raise RiskError("the expected chances must be exact numbers, such as Fractions: no floats, no letters")
    if isinstance(given, Distribution):
        return given
    fractions = {outcome: ratio(chance) for outcome, chance in chances.items()}
    if any(fraction < 0 for fraction in fractions.values()) or total(fractions.values()) != 1:
        raise RiskError("the expected chances must not be negative, and must add up to 1")
    return Distribution({outcome: fraction for outcome, fraction in fractions.items() if fraction}).map(as_key)


def _differing(found: diagnosis.Chances, wanted: diagnosis.Chances) -> list[Hashable]:
    outcomes = dict.fromkeys([*wanted, *found])
    return [outcome for outcome in outcomes if ratio(found.get(outcome, 0)) != ratio(wanted.get(outcome, 0))]


def _advice(causes: list[str], seen: Iterable[Hashable], wanted: Distribution[Any]) -> str:
    if not causes and not any(outcome in wanted for outcome in seen):
        return "None of these outcomes is expected. If they have another shape, use expected.map(...) to match it."
    return diagnosis.causes_in_words(causes)


@contextmanager
def _seeded(seed: int) -> Iterator[random.Random]:
    """Seed a generator and the `random` module, and leave the module as it was."""
    state, rng = random.getstate(), random.Random(seed)
    random.seed(rng.getrandbits(128))
    try:
        yield rng
    finally:
        random.setstate(state)


def _sampled(
    call: Callable[[random.Random], Any], rng: random.Random, trials: int, wanted: Distribution[Any]
) -> Counter[Hashable]:
    """The counts of the function's outcomes. An impossible one ends the trials, after enough more to name its cause."""
    outcomes = (as_key(call(rng)) for _ in progress(range(trials), "trials"))
    counts: Counter[Hashable] = Counter()
    for outcome in outcomes:
        counts[outcome] += 1
        if outcome not in wanted:
            if any(outcome in chances for _, chances in diagnosis.candidates(wanted)):
                counts.update(islice(outcomes, _TRIALS_TO_TELL_MISTAKES_APART))
            break
    return counts
