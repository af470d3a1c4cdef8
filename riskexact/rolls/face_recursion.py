"""Fast path, first half: one side's sorted throw as a Markov chain that runs down the faces.

Of the m dice of one kind that are still unplaced, c show the face f in C(m, c) w(f)^c ways. What
happens below f depends only on which dice are left, so partial throws with the same dice left can
be merged. A path through the chain is one value of the joint pmf that order_statistics.py defines.

A bonus changes a die's value once its rank is known. Such a die waits until the chain reaches its
new value, which is what sorts the throw again.

Fast path, second half: a roll as a recursion over the faces, without listing any throw.

The two sides' chains of partial throws go down the values together, and at equal values the side
that wins ties goes first. A side then wins the i-th pair exactly when it shows its i-th die first.
Each joint state carries a polynomial whose coefficient of z^w is the weight of having won w pairs.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from math import comb, prod
from typing import Any, NamedTuple

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.values import Weight, big
from riskexact.game.dice import AnyDie, Die, listed_weights
from riskexact.game.rules import Hand, Matchup
from riskexact.rolls.outcomes import Throw

FaceWeights = Callable[[AnyDie], Mapping[int, Weight]]
Layer = dict[int, dict[int, Weight]]  # at one value: the weight of going from one partial throw's id to another's


class PartialThrow(NamedTuple):
    """What matters of a throw whose higher dice have been placed."""

    shown: int  # compared dice whose values are final
    next_face: int  # an index into the faces, highest first
    unplaced: tuple[int, ...]  # of each kind of die
    waiting: Throw  # dice that have had their bonus, and whose values the chain has yet to reach


class Step(NamedTuple):
    value: int
    before: PartialThrow
    after: PartialThrow
    ways: Weight


@dataclass(frozen=True)
class ThrowChain:
    """The chain with an integer id for each partial throw. `shown[id]` counts its compared dice; 0 is the start."""

    layers: dict[int, Layer]  # by value, highest first
    shown: list[int]

    @classmethod
    def of(cls, steps: Iterable[Step]) -> "ThrowChain":
        ids: dict[PartialThrow, int] = {}
        layers: dict[int, Layer] = {}
        for value, before, after, ways in steps:
            row = layers.setdefault(value, {}).setdefault(ids.setdefault(before, len(ids)), {})
            target = ids.setdefault(after, len(ids))
            row[target] = row.get(target, 0) + ways
        return cls(layers, [partial.shown for partial in ids])

    def throws(self, compared: int) -> dict[Throw, int]:
        """The weight of each whole throw, from every path through the chain."""
        paths: dict[tuple[int, Throw], int] = {(0, ()): 1}
        finished: Counter[Throw] = Counter()
        for value, layer in self.layers.items():
            longer: Counter[tuple[int, Throw]] = Counter()
            for (state, throw), weight in paths.items():
                for after, ways in layer[state].items():
                    shown = throw + (value,) * (self.shown[after] - len(throw))
                    if len(shown) == compared:
                        finished[shown] += weight * ways
                    else:
                        longer[after, shown] += weight * ways
            paths = longer
        return finished


def placements(unplaced: tuple[int, ...], weights: Sequence[Weight]) -> Iterator[tuple[tuple[int, ...], Weight]]:
    """Each choice of dice to show one face: the dice of each kind that are still unplaced, and the ways."""
    choices = [
        [(m, 1), *((m - c, comb(m, c) * weight**c) for c in range(1, m + 1) if weight)]
        for m, weight in zip(unplaced, weights)
    ]
    for choice in product(*choices):
        rest, ways = zip(*choice)
        yield rest, prod(ways)


class ThrowSteps:
    """The steps of the chain that shows the `compared` highest dice of a hand, found as they are iterated over."""

    def __init__(self, hand: Hand, compared: int, weights_of: FaceWeights) -> None:
        kinds = Counter(hand.dice)
        by_kind = [weights_of(die) for die in kinds]
        self._hand, self._compared, self._counts = hand, compared, tuple(kinds.values())
        self._faces = sorted({face for weights in by_kind for face in weights}, reverse=True)
        self._weights = [[weights.get(face, 0) for weights in by_kind] for face in self._faces]
        upwards = [accumulate(reversed(column), initial=0) for column in zip(*self._weights)]
        self._at_most = list(zip(*upwards))[::-1]  # each kind's weight from a face down
        self._bonus = hand.bonus + (0,) * (len(hand.dice) - len(hand.bonus))

    def __iter__(self) -> Iterator[Step]:
        values = {self._hand.value(face, bonus) for face in self._faces for bonus in set(self._bonus)}
        current = {PartialThrow(0, 0, self._counts, ())}
        for value in sorted(values, reverse=True):
            reached = set()
            for before in current:
                for after, ways in self._down_to(value, before):
                    reached.add(after)
                    yield Step(value, before, after, ways)
            current = reached

    def _down_to(self, value: int, start: PartialThrow) -> Iterator[tuple[PartialThrow, Weight]]:
        """Place every die that could end at `value` or higher, then show those that do."""
        stack: list[tuple[PartialThrow, Weight]] = [(start, 1)]
        while stack:
            partial, ways = stack.pop()
            shown, next_face, unplaced, waiting = partial
            placed = len(self._bonus) - sum(unplaced)
            if any(unplaced) and self._hand.value(self._faces[next_face], max(self._bonus[placed:])) >= value:
                stack.extend((after, ways * more) for after, more in self._at_next_face(partial, placed))
                continue
            showing = waiting.count(value)
            if shown + showing < self._compared:
                yield PartialThrow(shown + showing, next_face, unplaced, waiting[showing:]), ways
            else:  # the other dice no longer matter, so long as they are lower
                lower = (weight**count for weight, count in zip(self._at_most[next_face], unplaced) if count)
                yield PartialThrow(self._compared, 0, (), ()), ways * prod(lower)

    def _at_next_face(self, partial: PartialThrow, placed: int) -> Iterator[tuple[PartialThrow, Weight]]:
        index = partial.next_face
        values = [self._hand.value(self._faces[index], bonus) for bonus in self._bonus[placed:]]
        without_lower_faces = [kind for kind, weight in enumerate(self._at_most[index + 1]) if not weight]
        for unplaced, ways in placements(partial.unplaced, self._weights[index]):
            if not any(unplaced[kind] for kind in without_lower_faces):
                waiting = sorted([*partial.waiting, *values[: len(values) - sum(unplaced)]], reverse=True)
                kept = tuple(waiting[: self._compared - partial.shown])
                yield PartialThrow(partial.shown, index + 1 if any(unplaced) else 0, unplaced, kept), ways


class ChainSize(NamedTuple):
    """The size of one side's chain of partial throws: its states at one face, and its steps at all faces."""

    states: int
    steps: int


def chain_size(hand: Hand, compared: int) -> ChainSize:
    """The size of the hand's chain, leaving out what a bonus adds to it."""
    kinds = Counter(hand.dice)
    states, steps = [1], [1]  # by the number of dice that are already placed
    for count in kinds.values():
        states = _convolved(states, [1] * (count + 1))
        steps = _convolved(steps, [count - placed + 1 for placed in range(count + 1)])
    faces = max(len(die.faces) if isinstance(die, Die) else len(listed_weights(die)) or 1 for die in kinds)
    return ChainSize(sum(states[:compared]) + 1, sum(steps[:compared]) * faces)


def joint_steps(attack: ChainSize, defend: ChainSize) -> int:
    """The steps of both chains together: each of one side's, for each state of the other."""
    return attack.states * defend.steps + defend.states * attack.steps


def _convolved(left: list[int], right: list[int]) -> list[int]:
    result = [0] * (len(left) + len(right) - 1)
    for (i, a), (j, b) in product(enumerate(left), enumerate(right)):
        result[i + j] += a * b
    return result


Joint = dict[int, dict[int, Weight]]  # the attacker's partial throw -> the defender's -> a polynomial in z
TimesZ = Callable[[Weight, int], Weight]  # multiplies a polynomial by a power of z


def weights_by_wins(matchup: Matchup, attack: ThrowChain, defend: ThrowChain) -> list[int]:
    """For numbered dice, the weight of the attacker winning 0, 1, ... pairs.

    Taking z as a large power of 2 packs the polynomial into one integer, which is quick to add.
    """
    bits = prod(die.total for die in matchup.attack.real_dice + matchup.defend.real_dice).bit_length()

    def times_z(weight: Any, power: int) -> Weight:
        return weight << bits * power

    packed: Any = wins_polynomial(attack, defend, matchup.attacker_wins_ties, big(1), times_z)
    return [int(packed >> bits * wins) % (1 << bits) for wins in range(matchup.pairs + 1)]


def wins_polynomial(
    attack: ThrowChain, defend: ThrowChain, attacker_wins_ties: bool, one: Weight, times_z: TimesZ
) -> Weight:
    """The polynomial in z of the whole roll."""
    turns = [(value, attacker_wins_ties, True) for value in attack.layers]
    turns += [(value, not attacker_wins_ties, False) for value in defend.layers]
    joint: Joint = {0: {0: one}}
    for value, _, is_attackers_turn in progress(sorted(turns, reverse=True), "roll"):
        if is_attackers_turn:
            joint = attack_step(joint, attack.layers[value], attack.shown, defend.shown, times_z)
        else:
            joint = defence_step(joint, defend.layers[value])
    return sum(weight for row in joint.values() for weight in row.values())


def attack_step(joint: Joint, layer: Layer, shown: list[int], defence_shown: list[int], times_z: TimesZ) -> Joint:
    """The attacker shows the dice of one value. Each wins its pair unless the defender's die is shown already."""
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        for after, ways in layer[state].items():
            target, before, now = stepped[after], shown[state], shown[after]
            for other, weight in row.items():
                wins = now - max(before, defence_shown[other])
                target[other] += times_z(weight * ways, wins) if wins > 0 else weight * ways
    return stepped


def defence_step(joint: Joint, layer: Layer) -> Joint:
    """The defender shows the dice of one value."""
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        target = stepped[state]
        for other, weight in row.items():
            for after, ways in layer[other].items():
                target[after] += weight * ways
    return stepped


def recursion_cost(matchup: Matchup, attack: ChainSize, defend: ChainSize) -> Cost:
    """The cost of running two chains of these sizes together."""
    return budget.steps(joint_steps(attack, defend), 2 * matchup.bits * matchup.pairs, overhead=0.4)
