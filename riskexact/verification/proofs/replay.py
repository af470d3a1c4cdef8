"""The exact distribution of a function, by running it along every sequence of choices that it can make."""

import inspect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import prod
from random import Random
from typing import Any, NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.outcomes import as_key
from riskexact.core.progress import progress
from riskexact.verification.proofs.chooser import Chooser, Fork, Refusal, width
from riskexact.verification.proofs.intercept import intercepted

_PROBES = 50
_FEWEST_REPEATS = 500  # a function with few paths is repeated more, since luck could hide its randomness
_NOT_REPEATABLE = (
    "it is not repeatable: given the same random choices it did something else, so it keeps state "
    "or uses randomness that a proof cannot see"
)


class CannotProve(RiskError):
    """The function's randomness cannot be followed. This says nothing about whether it is right."""


class _Run(NamedTuple):
    picks: tuple[int, ...]
    forks: tuple[Fork, ...]
    outcome: Hashable


def with_generator(function: Callable[..., Any]) -> Callable[[Random], Any]:
    """The function as one of a generator, whether it takes one or not."""
    if not callable(function):
        raise RiskError(f"a function is needed here, such as my_roll without brackets, not {quoted(function)}")
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # a built-in without a signature
        parameters = []
    required = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if len(required) > 1:
        raise RiskError("the function must take no argument, or one random.Random; wrap it in a lambda")
    taken = next(iter(required or [p for p in parameters if p.name == "rng"]), None)
    if taken is None:
        return lambda rng: function()
    return function if taken.kind is taken.POSITIONAL_ONLY else lambda rng: function(**{taken.name: rng})


def follow(function: Callable[..., Any]) -> dict[Hashable, Fraction]:
    call, draw = with_generator(function), Random(0)
    lots = [[draw.getrandbits(30) for _ in range(limits.PROOF_DRAWS.most)] for _ in range(_PROBES)]

    def run(script: Sequence[int]) -> _Run:
        chooser.begin(lambda depth, options: script[depth] % options if depth < len(script) else 0)
        outcome = as_key(call(chooser))
        if chooser.refusal:  # which a bare `except` swallowed
            raise Refusal
        return _Run(tuple(chooser.picks), tuple(chooser.forks), outcome)

    with intercepted() as (chooser, check_generators), suppress(Refusal):
        probes = _probe(run, lots, chooser)
        check_generators()
        runs = list(progress(_every_path(run, chooser), "paths"))
        _repeat(run, probes + runs, chooser)
        check_generators()
        return _chances(runs)
    raise CannotProve(f"cannot follow this function exactly: {chooser.refusal}. Test it with assert_matches instead")


def _probe(run: Callable[[Sequence[int]], _Run], lots: list[list[int]], chooser: Chooser) -> list[_Run]:
    """Find out early if there are too many paths, or the function is not repeatable.

    Always making the same choice finds a loop that re-rolls. The product of the options along a
    random path is an unbiased estimate of the number of paths (Knuth, 1975).
    """
    steady = [run([pick] * limits.PROOF_DRAWS.most) for pick in range(-1, 8)]
    sampled = list(map(run, lots))
    if sum(prod(map(width, each.forks)) for each in sampled) > limits.PROOF_PATHS.in_force * len(lots):
        chooser.refuse(str(limits.PROOF_PATHS.refusal("it has too many paths")))
    if any(run(each.picks) != each for each in sampled):
        chooser.refuse(_NOT_REPEATABLE)
    return steady + sampled


def _every_path(run: Callable[[Sequence[int]], _Run], chooser: Chooser) -> Iterator[_Run]:
    """Depth first: each script is the last path, with its last open choice moved on by one."""
    script: list[int] = []
    forks: tuple[Fork, ...] = ()
    for _ in range(limits.PROOF_PATHS.in_force):
        found = run(script)
        if found.forks[: len(script)] != forks[: len(script)]:
            chooser.refuse(_NOT_REPEATABLE)
        yield found
        script, forks = list(found.picks), found.forks
        while script and script[-1] + 1 == width(forks[len(script) - 1]):
            script.pop()
        if not script:
            return
        script[-1] += 1
    chooser.refuse(str(limits.PROOF_PATHS.refusal("it has too many paths")))


def _repeat(run: Callable[[Sequence[int]], _Run], runs: list[_Run], chooser: Chooser) -> None:
    """Run every path again, and refuse if one differs. Going backwards exposes a function that keeps state."""
    for earlier in progress(runs[::-1] * (1 + _FEWEST_REPEATS // len(runs)), "repeats"):
        if run(earlier.picks) != earlier:
            chooser.refuse(_NOT_REPEATABLE)


def _chances(runs: list[_Run]) -> dict[Hashable, Fraction]:
    alike: Counter[tuple[Hashable, int, Fraction | int]] = Counter()
    for picks, forks, outcome in runs:
        weighted: Fraction | int = prod(f[pick] for f, pick in zip(forks, picks) if not isinstance(f, int))
        alike[outcome, prod(fork for fork in forks if isinstance(fork, int)), weighted] += 1
    chances: dict[Hashable, Fraction] = defaultdict(Fraction)
    for (outcome, options, weight), paths in alike.items():
        chances[outcome] += Fraction(paths, options) * weight
    return dict(chances)
