"""The joint law of one side's order statistics, as a descent through the faces.

Go down the faces from the highest. Of the m dice of one kind that are still unplaced, c show
the face f in C(m, c) w(f)^c ways. What happens below f depends only on which dice are left,
so the sorted throw is a Markov chain, and a path through it is one value of the joint law.

A bonus changes a die's value once its rank is known. Such a die waits in `pending` until the
descent reaches its new value, which is what sorts the throw again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, product
from math import comb, prod
from typing import NamedTuple

from riskexact.exact.laws import Law, Weight, numeric_law
from riskexact.model import limits
from riskexact.model.dice import AnyDie, sorted_throws
from riskexact.model.rules import Hand

Throw = tuple[int, ...]
Layer = dict[int, list[tuple[int, Weight]]]  # state -> its next states, with their weights
FEWER_DICE = "use fewer dice, faces or kinds of dice, or smaller bonuses"


@dataclass
class States:
    """Small numbers for one side's states, and how many compared dice each has shown. The start is 0."""

    shown: list[int] = field(default_factory=list)
    _numbers: dict[Hashable, int] = field(default_factory=dict)

    def number(self, state: Hashable, shown: int) -> int:
        if state not in self._numbers:
            self._numbers[state] = len(self.shown)
            self.shown.append(shown)
        return self._numbers[state]


class Descent(NamedTuple):
    layers: dict[int, Layer]  # by value, highest first
    shown: list[int]
    total: Weight


class _Place(NamedTuple):
    """Part of a throw."""

    shown: int
    next_face: int  # an index into the faces
    left: tuple[int, ...]  # unplaced dice of each kind
    pending: Throw


def placements(left: tuple[int, ...], weights: Sequence[Weight]) -> Iterator[tuple[tuple[int, ...], Weight]]:
    """Each choice of dice to show one face: the dice still left, and the ways."""
    choices = [
        [(m, 1), *((m - c, comb(m, c) * weight**c) for c in range(1, m + 1) if weight)]
        for m, weight in zip(left, weights)
    ]
    for choice in product(*choices):
        rest, ways = zip(*choice)
        yield rest, prod(ways)


def descent(hand: Hand, compared: int, law: Callable[[AnyDie], Law] = numeric_law) -> Descent:
    """The descent that shows the `compared` highest dice of a hand."""
    thrower = _Thrower(hand, compared, law)
    states, layers, edges = States(), {}, 0
    start = _Place(0, 0, thrower.counts, ())
    places = {start}
    states.number(start, 0)
    for value in thrower.values():
        layer: Layer = {}
        reached: set[_Place] = set()
        for place in places:
            steps: dict[_Place, Weight] = defaultdict(int)
            for after, ways in thrower.steps(place, value):
                steps[after] += ways
                edges += thrower.cost
                if edges > limits.PLACEMENTS.most:
                    raise limits.PLACEMENTS.passed(FEWER_DICE)
            reached.update(steps)
            layer[states.number(place, place.shown)] = [(states.number(p, p.shown), steps[p]) for p in steps]
        layers[value], places = layer, reached
    return Descent(layers, states.shown, thrower.total)


def descent_size(hand: Hand, compared: int, faces: Callable[[AnyDie], int]) -> tuple[int, int]:
    """About how many states one layer of the descent has, and how many edges all layers have."""
    kinds = Counter(hand.dice)
    edges = [1]  # by the number of dice already placed
    states = [1]
    for m in kinds.values():
        edges = _convolved(edges, [m - placed + 1 for placed in range(m + 1)])
        states = _convolved(states, [1] * (m + 1))
    return sum(states[:compared]) + 1, sum(edges[:compared]) * max(map(faces, kinds))


def _convolved(left: list[int], right: list[int]) -> list[int]:
    result = [0] * (len(left) + len(right) - 1)
    for (i, a), (j, b) in product(enumerate(left), enumerate(right)):
        result[i + j] += a * b
    return result


class _Thrower:
    """The steps of one hand's descent."""

    def __init__(self, hand: Hand, compared: int, law: Callable[[AnyDie], Law]) -> None:
        kinds = Counter(hand.dice)
        laws = [law(die) for die in kinds]
        self.hand, self.compared, self.counts = hand, compared, tuple(kinds.values())
        self.total = prod(each.total**count for each, count in zip(laws, self.counts))
        self.faces = sorted({face for each in laws for face in each.weights}, reverse=True)
        self.weights = [[each.weights.get(face, 0) for each in laws] for face in self.faces]
        upwards = [accumulate(reversed(column), initial=0) for column in zip(*self.weights)]
        self.at_most = list(zip(*upwards))[::-1]  # each kind's weight from a face down
        self.bonus = hand.bonus + (0,) * (len(hand.dice) - len(hand.bonus))
        self.cost = 3 if hand.bonus else 1  # a step that sorts again takes about three times as long

    def value(self, face: int, bonus: int) -> int:
        low, high = self.hand.bounds or (face + bonus, face + bonus)
        return min(max(face + bonus, low), high)

    def values(self) -> list[int]:
        return sorted({self.value(face, b) for face in self.faces for b in set(self.bonus)}, reverse=True)

    def steps(self, start: _Place, value: int) -> Iterator[tuple[_Place, Weight]]:
        """Place every die that could end at `value` or higher, then show those that do."""
        stack: list[tuple[_Place, Weight]] = [(start, 1)]
        while stack:
            place, ways = stack.pop()
            rank = len(self.bonus) - sum(place.left)
            if any(place.left) and self.value(self.faces[place.next_face], max(self.bonus[rank:])) >= value:
                stack.extend((after, ways * more) for after, more in self._at_next_face(place, rank))
                continue
            showing = place.pending.count(value)
            if place.shown + showing < self.compared:
                yield _Place(place.shown + showing, *place[1:3], place.pending[showing:]), ways
            else:  # the other dice no longer matter, so long as they are lower
                lower = (w**m for w, m in zip(self.at_most[place.next_face], place.left) if m)
                yield _Place(self.compared, 0, (), ()), ways * prod(lower)

    def _at_next_face(self, place: _Place, rank: int) -> Iterator[tuple[_Place, Weight]]:
        index = place.next_face
        values = [self.value(self.faces[index], bonus) for bonus in self.bonus[rank:]]
        exhausted = [kind for kind, weight in enumerate(self.at_most[index + 1]) if not weight]
        for left, ways in placements(place.left, self.weights[index]):
            if not any(left[kind] for kind in exhausted):
                pending = sorted([*place.pending, *values[: len(values) - sum(left)]], reverse=True)
                kept = tuple(pending[: self.compared - place.shown])
                yield _Place(place.shown, index + 1 if any(left) else 0, left, kept), ways


def throw_law(hand: Hand, compared: int) -> dict[Throw, int]:
    """The weight of each value of the `compared` highest dice, after bonuses, lowest throw first."""
    limits.THROWS.check(sorted_throws(hand.dice, compared), "use fewer dice or faces")
    down = descent(hand, compared)
    paths: dict[tuple[int, Throw], int] = {(0, ()): 1}
    finished: Counter[Throw] = Counter()
    for value, layer in down.layers.items():
        longer: Counter[tuple[int, Throw]] = Counter()
        for (state, throw), weight in paths.items():
            for after, ways in layer[state]:
                shown = throw + (value,) * (down.shown[after] - len(throw))
                if len(shown) == compared:
                    finished[shown] += weight * ways
                else:
                    longer[after, shown] += weight * ways
        paths = longer
    return dict(sorted(finished.items()))
