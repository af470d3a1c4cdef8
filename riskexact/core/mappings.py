"""The base of the results that are mappings."""

from collections.abc import Mapping
from typing import Self, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class FrozenMapping(Mapping[K, V]):
    """A mapping that never changes. It equals any mapping with the same items, and can be hashed."""

    def __hash__(self) -> int:
        return hash(frozenset(self))  # without the values, which may be costly to work out

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self
