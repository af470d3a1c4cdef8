"""What results have in common: they show as mathematics in Jupyter, and many are mappings that cannot change."""

from collections.abc import Mapping
from typing import Self, TypeVar

from riskexact.core.values import Value

K = TypeVar("K")
V = TypeVar("V")


class Displayed:
    """A result that can be shown as a few equations."""

    __slots__ = ()

    def equations(self) -> list[tuple[str, Value]]:
        """The left side of each equation in LaTeX, and its exact right side."""
        raise NotImplementedError

    def _latex(self, printer: object) -> str:
        from riskexact.presentation.notebook import in_full

        return in_full(self.equations())

    def _repr_latex_(self) -> str | None:
        from riskexact.presentation.notebook import abbreviated

        return abbreviated(self.equations())


class FrozenMapping(Mapping[K, V]):
    """A mapping that never changes. It equals any mapping with the same items, and can be hashed."""

    def __hash__(self) -> int:
        return hash(frozenset(self))  # without the values, which may be costly to work out

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self
