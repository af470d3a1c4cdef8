"""Dice as frozen descriptions. They need no sympy, so the simulator can throw them without it."""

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

    faces: tuple[tuple[int, int], ...]  # (face, copies of it), lowest first
    reroll: tuple[int, ...] = ()
    once: bool = False  # whether the second throw stands, whatever it shows
    loaded: bool = False  # whether the copies are only weights, not sides of a solid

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
        if sides < 1:
            raise RiskError(f"a die needs at least one side, as in 3d6, not {sides}")
        limits.FACES.check(sides)
        return cls(tuple(zip(range(1, sides + 1), repeat(1))))

    @classmethod
    def with_faces(cls, faces: Iterable[int]) -> "Die":
        return cls(tuple(sorted(Counter(faces).items())))

    @cached_property
    def weights(self) -> dict[int, int]:
        """The relative chance of each face that can be left showing, re-rolls done."""
        rerolled = set(self.reroll)
        kept = {face: copies for face, copies in self.faces if face not in rerolled}
        if not self.once:
            return kept
        again = self.sides - sum(kept.values())
        return {face: self.sides * kept.get(face, 0) + again * copies for face, copies in self.faces}

    @cached_property
    def total(self) -> int:
        return sum(self.weights.values())

    @cached_property
    def reduced_weights(self) -> dict[int, int]:
        """The weights without their common factor."""
        shared = gcd(*self.weights.values())
        return {face: weight // shared for face, weight in self.weights.items()}

    @cached_property
    def sides(self) -> int:
        """The number of sides of the solid, counting repeated faces."""
        return sum(copies for _, copies in self.faces)

    @property
    def fits_a_byte(self) -> bool:
        """Whether one random byte can pick a side, and one byte can hold any face."""
        return self.sides <= 256 and all(0 <= face < 256 for face, _ in self.faces)

    @property
    def cases(self) -> int | None:
        """How many equally likely results the die has, if its results are equally likely."""
        return None if self.once or self.loaded else self.total

    @cached_property
    def is_plain(self) -> bool:
        """Whether the faces are 1 to n, once each."""
        return all(face == (index, 1) for index, face in enumerate(self.faces, 1))

    @cached_property
    def strength(self) -> tuple[Any, ...]:
        """A key that sorts dice: the better one has the higher mean, and then the higher faces."""
        mean = Fraction(sum(starmap(mul, self.weights.items())), self.total)
        return mean, sorted(self.weights, reverse=True), self.faces, self.reroll

    @cached_property
    def _hash(self) -> int:
        return hash((self.faces, self.reroll))

    def __hash__(self) -> int:
        return self._hash  # dice key the engine's caches, and may have thousands of faces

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

    chances: "tuple[tuple[int, Expr], ...]"  # (face, chance), lowest first

    def __str__(self) -> str:
        return "d{" + ", ".join(f"{face}: {chance}" for face, chance in self.chances) + "}"


AnyDie = Die | SymbolicDie | WeightedDie


def is_numeric(dice: Iterable[AnyDie]) -> bool:
    """Whether none of the dice has a symbol in it."""
    return all(isinstance(die, Die) for die in dice)


def symbolic_sides(dice: Iterable[AnyDie]) -> "list[Symbol]":
    """The symbols that give these dice's numbers of sides, in alphabetical order."""
    return sorted({die.sides for die in dice if isinstance(die, SymbolicDie)}, key=str)


def symbols_in(dice: Iterable[AnyDie]) -> "set[Any]":
    """Every symbol in these dice's sides or chances."""
    kinds = set(dice)
    chances = [chance for die in kinds if isinstance(die, WeightedDie) for _, chance in die.chances]
    return set(symbolic_sides(kinds)).union(*(chance.free_symbols for chance in chances))


def listed_weights(die: AnyDie) -> dict[int, Any]:
    """The relative chance of each face. A die with a symbol for its sides has no list of faces."""
    return die.weights if isinstance(die, Die) else dict(die.chances) if isinstance(die, WeightedDie) else {}


def breakpoints(dice: Iterable[AnyDie]) -> list[int]:
    """The numbers x for which some die gives x and x + 1 different chances, as far as they are known.

    >>> breakpoints([Die.with_sides(8), Die.with_sides(6)])
    [0, 6, 8]
    """
    kinds = set(dice)
    found = {0} if symbolic_sides(kinds) else set()
    for weights in map(listed_weights, kinds):
        found |= {x for face in weights for x in (face - 1, face) if weights.get(x) != weights.get(x + 1)}
    return sorted(found)


def faces_of(dice: Iterable[AnyDie]) -> set[int]:
    """Every face that these dice list. A die with a symbol for its sides lists none."""
    return {face for die in set(dice) for face in listed_weights(die)}


def count_throws(dice: Iterable[AnyDie], shown: int) -> int:
    """An upper bound on the number of different sorted throws of `shown` of these numeric dice."""
    return comb(len(faces_of(dice)) + shown - 1, shown)


@dataclass(frozen=True)
class Pool:
    """One side's dice: best first, where numbers settle which is best."""

    dice: tuple[AnyDie, ...]

    @classmethod
    def of(cls, dice: Iterable[AnyDie]) -> "Pool":
        given = list(dice)
        if not given:
            raise RiskError("a side needs at least one die, as in 3d6")
        limits.DICE.check(len(given))
        numeric = sorted((d for d in given if isinstance(d, Die)), key=lambda d: d.strength, reverse=True)
        return cls((*sorted((d for d in given if not isinstance(d, Die)), key=str), *numeric))

    @property
    def is_numeric(self) -> bool:
        return is_numeric(self.dice)

    @property
    def weakest(self) -> AnyDie:
        if not self.is_numeric and len(set(self.dice)) > 1:
            raise RiskError(
                f"no formula here: which of {self} is the best die depends on the letters. Battles, extra "
                "dice and bare counts need dice that are all alike or all numeric, such as 3dn or d8+2d6"
            )
        return self.dice[-1]

    def resized(self, count: int) -> "Pool":
        """The best `count` dice, filled up with dice like the weakest."""
        limits.DICE.check(count)
        if count == len(self):
            return self
        return Pool((*self.dice, *[self.weakest] * count)[:count])

    def __len__(self) -> int:
        return len(self.dice)

    def __str__(self) -> str:
        runs = [(len(list(run)), die) for die, run in groupby(self.dice)]
        return "+".join(f"{count if count > 1 or len(runs) == 1 else ''}{die}" for count, die in runs)

    def __repr__(self) -> str:
        return f"<Pool {self}>"


@dataclass(frozen=True, repr=False)
class AnyNumber(Pool):
    """Like dice, whose number is a letter. `dice` holds one of them."""

    count: "Expr"

    @property
    def is_numeric(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"{self.count if self.count.is_Symbol else f'({self.count})'}{self.dice[0]}"


def is_plain(die: AnyDie) -> bool:
    """Whether the die shows each of the faces 1 to n equally often, where n may be a letter."""
    return isinstance(die, SymbolicDie) or (isinstance(die, Die) and die.is_plain and not die.reroll)
