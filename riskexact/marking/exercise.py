"""The exercise: its columns, their right chances, and the chances that students' mistakes give."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from riskexact.core.ratios import to_fraction
from riskexact.core.values import Value, ratio
from riskexact.evidence import causes
from riskexact.evidence.layout import headings
from riskexact.evidence.mistakes import NEGATED, SWAPPED
from riskexact.rolls.roll import Roll


class Judgement(NamedTuple):
    """One criterion: whether it is met, or None if it could not be judged. No text gives a right figure away."""

    is_met: bool | None
    reason: str = ""
    cause: str = ""  # the mistake that would explain it


@dataclass(frozen=True)
class Exercise:
    roll: Roll

    @cached_property
    def columns(self) -> list[str]:
        return list(headings(self.roll.pairs).values())

    @cached_property
    def chances(self) -> dict[str, Fraction]:
        return self._by_column(self.roll.unreduced)

    @cached_property
    def mistakes(self) -> list[tuple[str, dict[str, Fraction]]]:
        """Each known mistake, and the table that it gives, if that is another one."""
        found = [*self._swaps()]
        for mistake, chances in causes.predictions(self.roll):
            if mistake not in (NEGATED, SWAPPED):
                hint = " (range(1, n) stops before n)" if mistake.endswith("one face too few") else ""
                found.append((mistake + hint, self._by_column(chances)))
        return [(mistake, chances) for mistake, chances in found if chances != self.chances and "" not in chances]

    def _swaps(self) -> Iterator[tuple[str, dict[str, Fraction]]]:
        right = self.chances
        for one, other in combinations(self.columns, 2):
            yield f"{one} and {other} are swapped", right | {one: right[other], other: right[one]}

    def _by_column(self, chances: Mapping[Any, Value]) -> dict[str, Fraction]:
        """A mistake may give losses that have no column. A student then counts them for the side that lost less."""
        named = headings(self.roll.pairs)
        found = defaultdict(Fraction, dict.fromkeys(self.columns, Fraction(0)))
        for losses, chance in chances.items():
            lost, won = losses
            side = "Attacker" if lost < won else "Defender" if lost > won else "Draw"
            found[named.get(losses) or (side if side in found else "")] += to_fraction(ratio(chance))
        return dict(found)
