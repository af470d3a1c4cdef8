"""One-line checks of dice code, for pytest, unittest or anything else. See docs/verifying.md.

>>> import random, riskexact as rx
>>> def duel():
...     return (0, 1) if random.randint(1, 6) > random.randint(1, 6) else (1, 0)
>>> assert_exact(duel, rx.roll(1, 1))
>>> assert_matches(duel, rx.roll(1, 1), trials=10_000, seed=1).trials
10000
"""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from riskexact.checks import diagnosis
from riskexact.model import inputs, limits
from riskexact.model.distribution import Distribution, plain, unreduced
from riskexact.model.errors import RiskError, quoted
from riskexact.model.progress import progress
from riskexact.model.values import Ratio, exact, ratio, total
from riskexact.trials.replay import CannotProve, follow, with_generator
from riskexact.trials.significance import Expectation, Finding, read_alpha

__all__ = ["CannotProve", "Finding", "assert_exact", "assert_matches", "distribution_of", "trials_needed"]

_DEFAULT_TRIALS = 100_000
_TRIALS_TO_TELL_MISTAKES_APART = 2_000


def distribution_of(function: Callable[..., Any]) -> Distribution[Any]:
    """The exact distribution of what a function returns, from every sequence of its random choices.

    The function takes no argument and uses the `random` module, or takes one `random.Random`.
    Raises CannotProve where its randomness cannot be followed.
    """
    chances = follow(function)
    try:
        order = sorted(chances)  # type: ignore[type-var]
    except TypeError:
        order = list(chances)
    return Distribution({outcome: Ratio(*chances[outcome].as_integer_ratio()) for outcome in order})


def assert_exact(function: Callable[..., Any], expected: Any) -> None:
    """Prove that the function's distribution is `expected`, or raise AssertionError. No tolerance."""
    __tracebackhide__ = True
    wanted = _distribution(expected)
    found = unreduced(distribution_of(function))
    if differing := _differing(found, unreduced(wanted)):
        causes = [name for name, chances in diagnosis.candidates(wanted) if not _differing(found, chances)]
        table = diagnosis.chances_table(found, unreduced(wanted), differing)
        advice = _advice(list(dict.fromkeys(causes)), found, wanted)
        raise AssertionError(f"the function's exact distribution is not the expected one\n\n{table}\n\n{advice}")


def assert_matches(
    sample: Any, expected: Any, *, trials: int | None = None, alpha: float = 1e-6, seed: int | None = None
) -> Finding:
    """Test a function, counts or a list of outcomes. Right dice fail with a chance of at most `alpha`.

    A function is called `trials` times (100,000 unless given). `seed` makes that repeatable.
    """
    __tracebackhide__ = True
    wanted, alpha = _distribution(expected), read_alpha(alpha)
    expectation, repeat = Expectation(unreduced(wanted)), ""
    if trials is not None:
        trials = inputs.whole(trials, "trials", 1, limits.TRIALS if callable(sample) else limits.COUNTED_TRIALS)
    if callable(sample):
        seed = inputs.seed(random.getrandbits(32) if seed is None else seed)  # so random.seed() repeats it too
        repeat = f", seed={seed}"
        with _seeded(seed) as rng:
            counts = _sampled(with_generator(sample), rng, trials or _DEFAULT_TRIALS, wanted)
    else:
        counts = _counted(sample, trials)
    finding = expectation.test(counts, alpha)
    if not finding.consistent:
        table = diagnosis.counts_table(counts, unreduced(wanted))
        advice = _advice(diagnosis.likely_causes(counts, wanted), counts, wanted)
        raise AssertionError(
            f"the dice do not match: {finding.reason} (alpha={alpha:g}{repeat})\n\n{table}\n\n{advice}"
        )
    return finding


def trials_needed(expected: Any, bias: object, *, alpha: float = 1e-6) -> int:
    """So many trials let `assert_matches` catch, 99 times in 100, a shift of `bias` in any outcome's chance.

    >>> import riskexact as rx
    >>> trials_needed(rx.roll(3, 2), bias=0.01)
    180606
    """
    shift = max(float(inputs.chance(bias, "the bias")), 1e-100)
    return Expectation(unreduced(_distribution(expected))).trials_needed(shift, read_alpha(alpha))


def _distribution(expected: Any) -> Distribution[Any]:
    """A roll, a battle (its losses), any distribution, or a mapping of exact chances."""
    given = getattr(expected, "losses", expected)
    if not isinstance(given, Mapping):
        raise RiskError(f"expected must be a distribution, such as rx.roll(3, 2), not {quoted(expected)}")
    chances = unreduced(given) if isinstance(given, Distribution) else given
    fractions = {outcome: fraction for outcome, chance in chances.items() if (fraction := ratio(chance))}
    if len(fractions) < len(chances):
        raise RiskError("the expected chances must be exact numbers, such as Fractions: no floats, no letters")
    if isinstance(given, Distribution):
        return given
    if any(top < 0 for top, _ in fractions.values()) or exact(total(fractions.values())) != 1:
        raise RiskError("the expected chances must not be negative, and must add up to 1")
    return Distribution({outcome: fraction for outcome, fraction in fractions.items() if fraction.numerator}).map(plain)


def _differing(found: diagnosis.Chances, wanted: diagnosis.Chances) -> list[Hashable]:
    def differs(outcome: Hashable) -> bool:
        (a, b), (c, d) = (ratio(chances.get(outcome, 0)) or Ratio(0, 1) for chances in (found, wanted))
        return a * d != b * c

    return list(filter(differs, dict.fromkeys([*wanted, *found])))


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
    """An impossible outcome ends the test. If known mistakes give it, a few more trials tell them apart."""
    outcomes = (plain(call(rng)) for _ in progress(range(trials), "trials"))
    counts: Counter[Hashable] = Counter()
    for outcome in outcomes:
        counts[outcome] += 1
        if outcome not in wanted:
            if any(outcome in chances for _, chances in diagnosis.candidates(wanted)):
                counts.update(islice(outcomes, _TRIALS_TO_TELL_MISTAKES_APART))
            break
    return counts


def _counted(sample: Any, trials: int | None) -> Counter[Hashable]:
    counts: Counter[Hashable] = Counter()
    if isinstance(sample, Mapping):
        for outcome, count in sample.items():
            counts[plain(outcome)] += inputs.whole(count, f"the count of {quoted(outcome)}")
    elif hasattr(sample, "iloc"):  # to iterate over a data frame gives its headings, and a series may be counts
        raise RiskError("give pandas data as .values.tolist() if it lists outcomes, or as .to_dict() if it counts them")
    elif isinstance(sample, Iterable) and not isinstance(sample, str | bytes | set | frozenset):
        counts.update(map(plain, islice(sample, trials) if isinstance(sample, Iterator) else sample))
    else:
        raise RiskError(f"give a function, counts or a list of outcomes to test, not {quoted(sample)}")
    if not counts.total():
        raise RiskError("there are no trials to test")
    limits.COUNTED_TRIALS.check(counts.total())
    if trials not in (None, counts.total()):
        raise RiskError(f"trials is {trials:,}, but {counts.total():,} were given; leave trials out")
    return counts
