"""Dice and pools of dice, as immutable descriptions.

There are three kinds of die. A `Die` is numeric: its faces and chances are numbers. A `SymbolicDie` has a symbol for
its number of sides, and a `WeightedDie` has formulas for its chances. A `Pool` is the dice of one side in a battle.

This module does not import sympy, so the simulator can throw numeric dice without it.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import groupby, repeat, starmap
from math import comb, gcd
from operator import mul
from typing import TYPE_CHECKING, Any

from riskexact.core import limits
from riskexact.core.errors import RiskError

if TYPE_CHECKING:
    from sympy import Expr, Symbol


@dataclass(frozen=True)
class Die:
    """A die whose faces and chances are numbers."""

    faces: tuple[tuple[int, int], ...]  # each face, and the number of sides that show it, lowest face first
    reroll: tuple[int, ...] = ()  # the faces on which the die is thrown again
    once: bool = False  # if true, a second throw is final; if false, the die is thrown until it is not in `reroll`
    loaded: bool = False  # whether the numbers in `faces` are only relative chances, and not counts of sides

    def __post_init__(self) -> None:
        limits.FACES.check(len(self.faces))
        limits.FACE_VALUE.check(max(-self.faces[0][0], self.faces[-1][0]))
        if self.reroll and (missing := set(self.reroll) - dict(self.faces).keys()):
            raise RiskError(f"the die has no {min(missing)} to re-roll; 3d6r1 re-rolls the ones of 3d6")
        if not self.weights:
            raise RiskError("a die that re-rolls every face never stops; 3d6r1 re-rolls only the ones")

    @classmethod
    @lru_cache(maxsize=64)
    def with_sides(cls, sides: int) -> "Die":
        """Return the fair die with the faces 1 to `sides`."""
        if sides < 1:
            raise RiskError(f"a die needs at least one side, as in 3d6, not {sides}")
        limits.FACES.check(sides)
        return cls(tuple(zip(range(1, sides + 1), repeat(1))))

    @classmethod
    def with_faces(cls, faces: Iterable[int]) -> "Die":
        """Return the die that has one side for each listed face. A face may be listed several times."""
        return cls(tuple(sorted(Counter(faces).items())))

    @cached_property
    def weights(self) -> dict[int, int]:
        """The relative chance of each face that the die can be left showing after any re-rolls."""
        rerolled = set(self.reroll)
        kept = {face: copies for face, copies in self.faces if face not in rerolled}
        if not self.once:
            return kept
        # Count the pairs of throws that end on each face: the first stands, or it is re-rolled and the second stands.
        again = self.sides - sum(kept.values())
        return {face: self.sides * kept.get(face, 0) + again * copies for face, copies in self.faces}

    @cached_property
    def total(self) -> int:
        """The sum of the weights, so that a face's chance is its weight over this total."""
        return sum(self.weights.values())

    @cached_property
    def reduced_weights(self) -> dict[int, int]:
        """The weights, divided by their greatest common divisor."""
        shared = gcd(*self.weights.values())
        return {face: weight // shared for face, weight in self.weights.items()}

    @cached_property
    def sides(self) -> int:
        """The number of sides, counting a repeated face as often as it occurs."""
        return sum(copies for _, copies in self.faces)

    @property
    def cases(self) -> int | None:
        """The number of equally likely ways in which the die can land, or None if it is loaded or re-rolled once."""
        return None if self.once or self.loaded else self.total

    @cached_property
    def is_plain(self) -> bool:
        """Whether the faces are 1 to n, once each. Unlike the function `is_plain`, this ignores re-rolls."""
        return all(face == (index, 1) for index, face in enumerate(self.faces, 1))

    @cached_property
    def strength(self) -> tuple[Any, ...]:
        """A key that sorts dice from worst to best: by their mean, and then by their highest faces."""
        mean = Fraction(sum(starmap(mul, self.weights.items())), self.total)
        return mean, sorted(self.weights, reverse=True), self.faces, self.reroll

    @cached_property
    def _hash(self) -> int:
        return hash((self.faces, self.reroll))

    def __hash__(self) -> int:
        return self._hash  # cached, since dice are the keys of many caches and may have thousands of faces

    def __str__(self) -> str:
        if self.loaded:
            return "d{" + ", ".join(f"{face}: {Fraction(w, self.total)}" for face, w in self.faces) + "}"
        listed = ",".join(str(face) for face, copies in self.faces for _ in range(copies))
        rerolls = "".join(f"{'ro' if self.once else 'r'}{face}" for face in self.reroll)
        return (f"d{len(self.faces)}" if self.is_plain else f"d{{{listed}}}") + rerolls


@dataclass(frozen=True)
class SymbolicDie:
    """A fair die whose number of sides is a sympy Symbol."""

    sides: "Symbol"

    def __post_init__(self) -> None:
        if self.sides.is_positive is False or self.sides.is_integer is False:
            raise RiskError(f"the symbol {self.sides} cannot be a number of sides; use Symbol('{self.sides}')")

    def __str__(self) -> str:
        return f"d{self.sides}"


@dataclass(frozen=True)
class WeightedDie:
    """A die with numbered faces whose chances are sympy expressions."""

    chances: "tuple[tuple[int, Expr], ...]"  # each face and its chance, lowest face first

    def __str__(self) -> str:
        return "d{" + ", ".join(f"{face}: {chance}" for face, chance in self.chances) + "}"


AnyDie = Die | SymbolicDie | WeightedDie


@dataclass(frozen=True)
class Pool:
    """The dice of one side. Numeric dice are ordered from best to worst, after any dice with symbols."""

    dice: tuple[AnyDie, ...]

    @classmethod
    def of(cls, dice: Iterable[AnyDie]) -> "Pool":
        """Return the pool of these dice, put in order. Raises RiskError if there are none or too many."""
        given = list(dice)
        if not given:
            raise RiskError("a side needs at least one die, as in 3d6")
        limits.DICE.check(len(given))
        numeric = sorted((d for d in given if isinstance(d, Die)), key=lambda d: d.strength, reverse=True)
        return cls((*sorted((d for d in given if not isinstance(d, Die)), key=str), *numeric))

    @property
    def is_numeric(self) -> bool:
        """Whether the pool has no symbol in it."""
        return is_numeric(self.dice)

    @property
    def weakest(self) -> AnyDie:
        """The worst die. Raises RiskError if the dice differ and symbols leave their order open."""
        if not self.is_numeric and len(set(self.dice)) > 1:
            raise RiskError(
                f"no formula here: which of {self} is the best die depends on the symbols. Battles, extra "
                "dice and bare counts need dice that are all alike or all numeric, such as 3dn or d8+2d6"
            )
        return self.dice[-1]

    def resized(self, count: int) -> "Pool":
        """Return the pool of the best `count` dice. If more are needed, they are copies of the weakest."""
        limits.DICE.check(count)
        if count == len(self):
            return self
        return Pool((*self.dice, *[self.weakest] * count)[:count])

    def __len__(self) -> int:
        return len(self.dice)

    def __str__(self) -> str:
        runs = [(len(list(run)), die) for die, run in groupby(self.dice)]
        return "+".join(f"{count}{die}" if count > 1 or len(runs) == 1 else str(die) for count, die in runs)

    def __repr__(self) -> str:
        return f"<Pool {self}>"


@dataclass(frozen=True, repr=False)
class AnyNumber(Pool):
    """A pool of identical dice whose number is a symbol, as in kd6, or a formula such as k + 1.

    `dice` holds just one of the dice.
    """

    count: "Expr"

    @property
    def is_numeric(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"{self.count}{self.dice[0]}" if self.count.is_Symbol else f"({self.count}){self.dice[0]}"


def is_numeric(dice: Iterable[AnyDie]) -> bool:
    """Return whether none of the dice has a symbol in it."""
    return all(isinstance(die, Die) for die in dice)


def is_plain(die: AnyDie) -> bool:
    """Return whether the die shows the faces 1 to n equally often and has no re-rolls. Here n may be a symbol."""
    return isinstance(die, SymbolicDie) or (isinstance(die, Die) and die.is_plain and not die.reroll)


def symbolic_sides(dice: Iterable[AnyDie]) -> "list[Symbol]":
    """Return the symbols that stand for these dice's numbers of sides, in alphabetical order."""
    return sorted({die.sides for die in dice if isinstance(die, SymbolicDie)}, key=str)


def symbols_in(dice: Iterable[AnyDie]) -> "set[Any]":
    """Return every symbol in these dice's sides or chances."""
    kinds = set(dice)
    chances = [chance for die in kinds if isinstance(die, WeightedDie) for _, chance in die.chances]
    return set(symbolic_sides(kinds)).union(*(chance.free_symbols for chance in chances))


def listed_weights(die: AnyDie) -> dict[int, Any]:
    """Return the relative chance of each face. A die with a symbol for its sides lists no faces, and gives {}."""
    if isinstance(die, Die):
        return die.weights
    return dict(die.chances) if isinstance(die, WeightedDie) else {}


def faces_of(dice: Iterable[AnyDie]) -> set[int]:
    """Return every face that these dice can show. A die with a symbol for its sides contributes none."""
    return {face for die in set(dice) for face in listed_weights(die)}


def breakpoints(dice: Iterable[AnyDie]) -> list[int]:
    """Return the sorted numbers x for which some die gives x and x + 1 different chances.

    A die with a symbol n for its sides contributes 0. Its other breakpoint, n, is not a number and is left out.

    >>> breakpoints([Die.with_sides(8), Die.with_sides(6)])
    [0, 6, 8]
    """
    kinds = set(dice)
    found = {0} if symbolic_sides(kinds) else set()
    for weights in map(listed_weights, kinds):
        found |= {x for face in weights for x in (face - 1, face) if weights.get(x) != weights.get(x + 1)}
    return sorted(found)


def count_throws(dice: Iterable[AnyDie], shown: int) -> int:
    """Return an upper bound on the number of different multisets of `shown` faces that these numeric dice can give."""
    return comb(len(faces_of(dice)) + shown - 1, shown)
