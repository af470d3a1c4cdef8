"""The fast path for a roll: a recursion over the faces, which lists no throw.

The definition in outcomes.py sums over all pairs of sorted throws, and twelve d100 have far too
many. This module finds the same chances by going down the faces from the highest, and deciding at
each face which dice land on it. To decide a die's face is called *placing* the die. All sums are of
weights, which are chances times a common denominator.

One side. Of m identical unplaced dice, c land on the face v in

    C(m, c) w(v)^c

ways, where w(v) is the face's weight. What can happen below v depends only on which dice are still
unplaced. So all partial throws with the same unplaced dice are merged into one state, and the
sorted throw becomes a Markov chain with few states, which takes one step at each value.

Bonuses. A die's *value* is its face plus its bonus. A bonus belongs to a rank, such as the highest
die, and can change the order of the dice. So a die is first placed, which settles its rank and thus
its value. The die then waits until the chain has come down to that value, and only then is it *shown*,
which means that it takes its place in the comparison with the other side. Dice are therefore always
shown in the order of their values. Without bonuses, a die is shown as soon as it is placed.

Both sides. The two chains go down the values together, and at each value the side that wins ties
goes first. A side then wins the i-th pair exactly when it shows its i-th die before the other side
does. Each pair of states carries a polynomial in z, in which the coefficient of z^j is the weight
of reaching these states with j pairs won by the attacker. The last polynomial gives the outcomes.

A symbol for the sides. The faces then fall into runs on which all weights are constant, as
symbolic_sides.py explains. Let T be the linear map that is the step at one face of a run, and
U = T - 1 the part of it that places at least one die. A run of L faces is

    T^L = sum over j of C(L, j) U^j.

U^j is 0 once j exceeds the number of dice, so the sum is a polynomial in L, and L may be a symbol.
This needs the same step at every face of a run, which is why such dice cannot have a bonus.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, product
from math import comb, factorial, prod
from typing import Any, NamedTuple

import sympy
from sympy.polys.rings import PolyElement

from riskexact.core.progress import progress
from riskexact.core.symbolic import RationalFunction
from riskexact.core.values import Weight, big
from riskexact.game.dice import AnyDie, symbolic_sides
from riskexact.game.rules import Hand, Matchup
from riskexact.rolls.outcomes import Throw
from riskexact.rolls.symbolic_sides import Case, DiceRing, FaceRun, cases_of

# A state of one side's chain is known by an integer id, and the start has the id 0.
Layer = dict[int, dict[int, Weight]]  # the steps at one value: layer[before][after] is the weight of a step
Joint = dict[int, dict[int, Weight]]  # joint[attacker's state][defender's state] is a polynomial in z
TimesZ = Callable[[Weight, int], Weight]  # a function that multiplies a polynomial by a given power of z


# One side: the chain of partial throws.


class PartialThrow(NamedTuple):
    """A state of one side's chain: all that the lower faces need to know about the dice placed so far."""

    shown: int  # how many of the compared dice have been shown
    next_face: int  # the highest face that an unplaced die may have, as an index into the faces, highest first
    unplaced: tuple[int, ...]  # how many dice of each kind are unplaced
    waiting: Throw  # the values of the dice that are placed but not yet shown, highest first


class Step(NamedTuple):
    """A step of the chain at one value, from one state to another, with its weight."""

    value: int
    before: PartialThrow
    after: PartialThrow
    ways: Weight


@dataclass(frozen=True)
class ThrowChain:
    """One side's whole chain, with an id in the place of each partial throw."""

    layers: dict[int, Layer]  # the steps at each value, highest value first
    shown: list[int]  # how many of the compared dice each state has shown

    @classmethod
    def of(cls, steps: Iterable[Step]) -> "ThrowChain":
        """Return the chain that has these steps. The weights of steps between the same two states are added."""
        ids: dict[PartialThrow, int] = {}
        layers: dict[int, Layer] = {}
        for value, before, after, ways in steps:
            source = ids.setdefault(before, len(ids))
            target = ids.setdefault(after, len(ids))
            row = layers.setdefault(value, {}).setdefault(source, {})
            row[target] = row.get(target, 0) + ways
        return cls(layers, [state.shown for state in ids])

    def throws(self, compared: int) -> dict[Throw, int]:
        """Return the weight of each throw of the `compared` highest dice, by following every path of the chain."""
        paths: dict[tuple[int, Throw], int] = {(0, ()): 1}  # by the state reached and the values shown on the way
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


class ThrowSteps:
    """The steps of the chain that shows the `compared` highest dice of a hand.

    `weights_of(die)` gives the weight of each of the die's faces.

    The steps are found one by one during iteration, so a caller can give up if there are too many.
    """

    def __init__(self, hand: Hand, compared: int, weights_of: Callable[[AnyDie], Mapping[int, Weight]]) -> None:
        kinds = Counter(hand.dice)
        by_kind = [weights_of(die) for die in kinds]
        self._hand, self._compared, self._counts = hand, compared, tuple(kinds.values())
        self._faces = sorted({face for weights in by_kind for face in weights}, reverse=True)
        # _weights[i][kind] is the weight of the i-th highest face, and _at_most[i][kind] the weight of that face and
        # all lower ones. _at_most has one more row, of zeros.
        self._weights = [[weights.get(face, 0) for weights in by_kind] for face in self._faces]
        upwards = [accumulate(reversed(column), initial=0) for column in zip(*self._weights)]
        self._at_most = list(zip(*upwards))[::-1]
        self._bonus = hand.bonus + (0,) * (len(hand.dice) - len(hand.bonus))  # for every rank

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
        """Yield each state that the step at `value` can lead to from `start`, with the weight of getting there.

        Dice are placed face by face, until no unplaced die could reach `value` even with a bonus.
        Then the waiting dice that have this value are shown.
        """
        stack: list[tuple[PartialThrow, Weight]] = [(start, 1)]
        while stack:
            state, ways = stack.pop()
            shown, next_face, unplaced, waiting = state
            placed = len(self._bonus) - sum(unplaced)
            if any(unplaced) and self._hand.value(self._faces[next_face], max(self._bonus[placed:])) >= value:
                stack.extend((after, ways * more) for after, more in self._at_next_face(state, placed))
                continue
            showing = waiting.count(value)
            if shown + showing < self._compared:
                yield PartialThrow(shown + showing, next_face, unplaced, waiting[showing:]), ways
            else:  # all compared dice are shown, so the unplaced dice may have any of the remaining faces
                lower = (weight**count for weight, count in zip(self._at_most[next_face], unplaced) if count)
                yield PartialThrow(self._compared, 0, (), ()), ways * prod(lower)

    def _at_next_face(self, state: PartialThrow, placed: int) -> Iterator[tuple[PartialThrow, Weight]]:
        """Yield the new state and the weight for each choice of dice to place on the state's next face.

        `placed` is the number of dice that the state has placed already.
        """
        index = state.next_face
        # What this face is worth at each rank that is still free.
        values = [self._hand.value(self._faces[index], bonus) for bonus in self._bonus[placed:]]
        without_lower_faces = [kind for kind, weight in enumerate(self._at_most[index + 1]) if not weight]
        for unplaced, ways in _placements(state.unplaced, self._weights[index]):
            if not any(unplaced[kind] for kind in without_lower_faces):  # otherwise a die is left with no face
                waiting = sorted([*state.waiting, *values[: len(values) - sum(unplaced)]], reverse=True)
                # Forget what cannot matter, so that more states merge: the waiting dice that will not be compared,
                # and the next face once all dice are placed.
                kept = tuple(waiting[: self._compared - state.shown])
                yield PartialThrow(state.shown, index + 1 if any(unplaced) else 0, unplaced, kept), ways


def _placements(unplaced: tuple[int, ...], weights: Sequence[Weight]) -> Iterator[tuple[tuple[int, ...], Weight]]:
    """Yield each choice of dice to place on one face, as the dice of each kind that stay unplaced and the weight.

    `weights` gives that face's weight for each kind of die.
    """
    choices = [
        [(m, 1), *((m - c, comb(m, c) * weight**c) for c in range(1, m + 1) if weight)]
        for m, weight in zip(unplaced, weights)
    ]
    for choice in product(*choices):
        rest, ways = zip(*choice)
        yield rest, prod(ways)


# Both sides: the two chains together.


def weights_by_wins(matchup: Matchup, attack: ThrowChain, defend: ThrowChain) -> list[int]:
    """Return the weights with which the attacker wins 0, 1, ... pairs, for numbered dice.

    Here z is a power of 2 that exceeds the weight of all throws together. A polynomial is then one
    long integer, which is quick to add, and its coefficients are the digits in base z.
    """
    bits = prod(die.total for die in matchup.attack.numeric_dice + matchup.defend.numeric_dice).bit_length()

    def times_z(weight: Any, power: int) -> Weight:
        return weight << bits * power

    packed: Any = _wins_polynomial(attack, defend, matchup.attacker_wins_ties, big(1), times_z)
    return [int(packed >> bits * wins) % (1 << bits) for wins in range(matchup.pairs + 1)]


def _wins_polynomial(
    attack: ThrowChain, defend: ThrowChain, attacker_wins_ties: bool, one: Weight, times_z: TimesZ
) -> Weight:
    """Return the polynomial in z of the whole roll. `one` and `times_z` fix how polynomials are represented."""
    # A turn is (value, whether the side wins ties, whether it is the attacker), so falling order is the order of play.
    turns = [(value, attacker_wins_ties, True) for value in attack.layers]
    turns += [(value, not attacker_wins_ties, False) for value in defend.layers]
    joint: Joint = {0: {0: one}}
    for value, _, is_attackers_turn in progress(sorted(turns, reverse=True), "roll"):
        if is_attackers_turn:
            joint = _attack_step(joint, attack.layers[value], attack.shown, defend.shown, times_z)
        else:
            joint = _defence_step(joint, defend.layers[value])
    return sum(weight for row in joint.values() for weight in row.values())


def _attack_step(joint: Joint, layer: Layer, shown: list[int], defence_shown: list[int], times_z: TimesZ) -> Joint:
    """Return the joint states after the attacker's step at one value.

    Each die that the attacker now shows wins its pair, unless the defender has already shown the die of that rank.
    """
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        for after, ways in layer[state].items():
            target, before, now = stepped[after], shown[state], shown[after]
            for other, weight in row.items():
                wins = now - max(before, defence_shown[other])
                target[other] += times_z(weight * ways, wins) if wins > 0 else weight * ways
    return stepped


def _defence_step(joint: Joint, layer: Layer) -> Joint:
    """Return the joint states after the defender's step at one value, in which the attacker wins no pair."""
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        target = stepped[state]
        for other, weight in row.items():
            for after, ways in layer[other].items():
                target[after] += weight * ways
    return stepped


# Dice with symbols: the same recursion, with polynomials for weights.


def chances_by_wins(matchup: Matchup) -> list[RationalFunction]:
    """Return the chances that the attacker wins 0, 1, ... pairs, for dice with symbols in their sides or chances."""
    ring = DiceRing(matchup.dice)

    def times_z(weight: Weight, power: int) -> Weight:
        return weight * ring.z**power

    if symbolic_sides(matchup.dice):
        cases = {case.condition: _through_runs(matchup, case, ring, times_z) for case in cases_of(matchup.dice, ring)}
    else:
        hands = matchup.attack, matchup.defend
        attack, defend = (ThrowChain.of(ThrowSteps(hand, matchup.pairs, ring.weights)) for hand in hands)
        whole = _wins_polynomial(attack, defend, matchup.attacker_wins_ties, ring.ring.one, times_z)
        cases = {sympy.true: ring.ring(whole)}
    field = ring.ring.drop(ring.z).to_field()
    by_case = []
    for polynomial in cases.values():
        weights = [field(polynomial.coeff_wrt(ring.z, wins).drop(ring.z)) for wins in range(matchup.pairs + 1)]
        by_case.append([weight / sum(weights) for weight in weights])
    return [RationalFunction(pieces, tuple(cases)) for pieces in zip(*by_case)]


def _through_runs(matchup: Matchup, case: Case, ring: DiceRing, times_z: TimesZ) -> PolyElement:
    """Return a constant multiple of the roll's polynomial in z, by going down the runs of faces of one case."""
    attack, defend = (_RunChain(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))

    def one_face(attack_layer: Layer, defence_layer: Layer, joint: Joint) -> Joint:
        """Return the joint states after both sides' steps at one face. This is the map T."""
        if matchup.attacker_wins_ties:
            return _defence_step(_attack_step(joint, attack_layer, attack.shown, defend.shown, times_z), defence_layer)
        return _attack_step(_defence_step(joint, defence_layer), attack_layer, attack.shown, defend.shown, times_z)

    joint: Joint = {0: {0: ring.ring.one}}
    for run in reversed(case.runs):
        step = partial(one_face, attack.layer(run), defend.layer(run))
        joint = _repeated(step, joint, ring.ring(run.high - run.low), len(matchup.dice))
    return ring.ring(joint[attack.all_placed][defend.all_placed])


class _RunChain:
    """One side's chain for runs of faces. There are no bonuses, so a state is just the unplaced dice of each kind."""

    def __init__(self, hand: Hand, pairs: int) -> None:
        self._kinds = Counter(hand.dice)
        states = list(product(*(range(count, -1, -1) for count in self._kinds.values())))
        self._ids = {unplaced: index for index, unplaced in enumerate(states)}
        self.shown = [min(pairs, len(hand.dice) - sum(unplaced)) for unplaced in states]
        self.all_placed = len(states) - 1  # the id of the last state

    def layer(self, run: FaceRun) -> Layer:
        """Return the steps at one face of the run. They are the same at all its faces."""
        weights = [run.weights[die] for die in self._kinds]
        return {
            index: {self._ids[rest]: ways for rest, ways in _placements(unplaced, weights)}
            for unplaced, index in self._ids.items()
        }


def _repeated(step: Callable[[Joint], Joint], joint: Joint, length: PolyElement, dice: int) -> Joint:
    """Return the joint states after `length` steps, by the binomial sum for T^L in the module's docstring.

    The result is multiplied by the factorial of `dice`, the number of dice in the roll. That keeps the
    coefficients of C(L, j) whole, and the factor cancels when the weights are divided by their sum.
    """
    result: Joint = defaultdict(lambda: defaultdict(int))
    falling = length.ring.one  # L (L - 1) ... (L - j + 1)
    for j in progress(range(dice + 1), "formula"):
        # `joint` is now U^j of the given states. Add its term to the result, and go on to U^(j + 1) = T U^j - U^j.
        binomial = falling * (factorial(dice) // factorial(j))
        stepped = step(joint)
        for state, row in joint.items():
            for other, weight in row.items():
                result[state][other] += weight * binomial
                stepped[state][other] -= weight
        joint = {state: {other: w for other, w in row.items() if w} for state, row in stepped.items()}
        falling *= length - j
        if not falling:  # L is the number j, so all later terms are 0
            break
    return result
