"""Outcomes of any shape: as keys, as text, and as numbers to add up."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import exact_expression


def as_key(outcome: Any) -> Hashable:
    """An outcome that can be counted: lists and arrays become tuples, and NumPy's numbers Python's."""
    if type(outcome) is int or type(outcome) is bool:
        return outcome
    if hasattr(outcome, "tolist") and not isinstance(outcome, type):
        outcome = outcome.tolist()
    if isinstance(outcome, list | tuple):
        key: Hashable = shaped_like(outcome, map(as_key, outcome))
        return key
    if isinstance(outcome, Mapping):
        return tuple(sorted(((name, as_key(item)) for name, item in outcome.items()), key=repr))
    if not isinstance(outcome, Hashable):
        raise RiskError(f"cannot count {quoted(outcome)} as an outcome; return a number, a bool or a tuple")
    return outcome


def label(outcome: object) -> str:
    """An outcome as short text."""
    return quoted(tuple(outcome) if isinstance(outcome, tuple) else outcome)


def shaped_like(example: object, parts: Iterable[Any]) -> Any:
    """The parts as a named tuple, a tuple or a single value, whichever the example is."""
    if hasattr(example, "_make"):
        return example._make(parts)
    return tuple(parts) if isinstance(example, list | tuple) else next(iter(parts))


def as_vectors(outcomes: Sequence[object], task: str) -> list[tuple[Any, ...]]:
    """Each outcome as a tuple of exact numbers or formulas. Raises RiskError unless all have the same shape."""
    vectors = [tuple(outcome) if isinstance(outcome, tuple) else (outcome,) for outcome in outcomes]
    if not vectors:
        raise RiskError(f"{task} needs at least one outcome")
    for outcome, vector in zip(outcomes, vectors):
        is_alike = len(vector) == len(vectors[0]) and isinstance(outcome, tuple) == isinstance(outcomes[0], tuple)
        if not is_alike or not all(map(_is_exact, vector)):
            raise RiskError(
                f"{task} needs outcomes that are all exact numbers, or all tuples of as many, "
                f"not {label(outcome)}; use .map(...) to make them so"
            )
    return vectors


def _is_exact(part: object) -> bool:
    try:
        return hasattr(part, "denominator") or exact_expression(part) is not None
    except RiskError:
        return False
