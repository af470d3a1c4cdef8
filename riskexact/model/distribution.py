"""The immutable distribution that rolls, battles and proofs return."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from riskexact.model.errors import RiskError, quoted
from riskexact.model.questions import Question
from riskexact.model.values import Expr, Value, exact, total
from riskexact.model.writing import as_mathematics, in_short

K = TypeVar("K", bound=Hashable)


class Losses(NamedTuple):
    """Armies that each side lost. A plain tuple works in its place."""

    attacker: Any
    defender: Any

    def __repr__(self) -> str:
        return f"Losses(attacker={in_short(self.attacker)}, defender={in_short(self.defender)})"

    def _repr_latex_(self) -> str:
        return as_mathematics([(rf"\text{{{side}}}", value) for side, value in zip(self._fields, self)])


class Survivors(NamedTuple):
    """Armies that each side has left. A plain tuple works in its place."""

    attackers: int
    defenders: int


@dataclass(frozen=True)
class Origin:
    """Where a distribution came from, so that a failed check can try the same with other rules."""

    question: Question
    reshape: Callable[[Losses], Any] = lambda losses: losses


class Distribution(Mapping[K, Expr], Generic[K]):
    """The exact chance of each outcome that can happen."""

    def __init__(self, chances: Mapping[K, Value], origin: Origin | None = None) -> None:
        self._chances = dict(chances)
        self._origin = origin

    def __getitem__(self, outcome: K | tuple[int, int]) -> Expr:
        chances: dict[Any, Value] = self._chances
        return exact(chances[outcome])

    def __contains__(self, outcome: object) -> bool:
        return outcome in self._chances

    def __iter__(self) -> Iterator[K]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    def map(self, reshape: Callable[[K], Any]) -> "Distribution[Any]":
        """The distribution of `reshape(outcome)`.

        >>> import riskexact as rx
        >>> rx.roll(3, 2).map(lambda losses: losses.defender > 0)
        {True: 5501/7776, False: 2275/7776}
        """
        if not callable(reshape):
            raise RiskError(f"map needs a function, such as lambda losses: losses[0], not {quoted(reshape)}")
        groups: dict[Hashable, list[Value]] = {}
        for outcome, chance in self._chances.items():
            groups.setdefault(plain(reshape(outcome)), []).append(chance)
        old = self._origin
        origin = old and Origin(old.question, lambda losses: plain(reshape(old.reshape(losses))))
        return Distribution({outcome: total(chances) for outcome, chances in groups.items()}, origin)

    def __reduce__(self) -> tuple[Any, ...]:
        return Distribution, (self._chances,)  # the origin may hold a lambda, which cannot be pickled

    def __repr__(self) -> str:
        shown = [f"{label(key)}: {in_short(self[key])}" for key in islice(self, 6)]
        rest = [f"... {len(self) - 6:,} more"] if len(self) > 6 else []
        return "{" + ", ".join(shown + rest) + "}"

    def _repr_latex_(self) -> str | None:
        labels = {key: label(key) for key in islice(self, 41)}
        if len(self) > 40 or not all(set(text) <= set("0123456789(), -") for text in labels.values()):
            return None  # Jupyter falls back on the repr
        return as_mathematics([(f"P({text.strip('()')})", self[key]) for key, text in labels.items()])


def unreduced(distribution: Distribution[K]) -> Mapping[K, Value]:
    """The chances as the engine found them, for work that needs no lowest terms."""
    return distribution._chances


def origin_of(distribution: Distribution[K]) -> Origin | None:
    return distribution._origin


def label(outcome: object) -> str:
    """An outcome as short text."""
    return quoted(tuple(outcome) if isinstance(outcome, tuple) else outcome)


def plain(outcome: Any) -> Hashable:
    """An outcome as a key: lists and arrays become tuples, and NumPy's numbers Python's."""
    if type(outcome) is int or type(outcome) is bool:
        return outcome
    if hasattr(outcome, "tolist"):
        outcome = outcome.tolist()
    if isinstance(outcome, list | tuple):
        items = [plain(item) for item in outcome]
        return outcome._make(items) if hasattr(outcome, "_make") else tuple(items)
    if isinstance(outcome, Mapping):
        return tuple(sorted(((key, plain(item)) for key, item in outcome.items()), key=repr))
    if not isinstance(outcome, Hashable):
        raise RiskError(f"cannot count {quoted(outcome)} as an outcome; return a number, a bool or a tuple")
    return outcome
