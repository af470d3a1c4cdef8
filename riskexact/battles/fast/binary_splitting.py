"""Fast path for huge battles: the jump's walk along each edge as a product of matrices.

Near one edge of the full-dice region, the battle after n rolls is a short vector: the jump's window,
the weights of the states just outside, and the running sums. One more roll acts on it as a small
integer matrix over a divisor. The plain jump applies those one by one, each to very long integers.
Here the matrices of a block of rolls are multiplied in pairs, then in pairs of pairs and so on, and
only their product meets the long integers. That pays only with gmpy2, whose multiplication is far
quicker than quadratic.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import accumulate, chain, islice, repeat
from math import gcd, inf
from operator import add, mul, sub
from typing import Any, NamedTuple

from riskexact.battles.fast.jump import Edge, Jump, JumpPass
from riskexact.battles.process import BattleProcess
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.values import Ratio, big
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import State
from riskexact.markov.forward import HornerSum, Sums, Terms, carry_forward

_FEWEST_ARMIES = 6_000  # in all, for which it can pay
_STEPS = object()  # the key of the sum that counts the rolls
_BLOCKS = 32  # to an edge. With fewer the products are longer, and with more they are applied more often


class Place(NamedTuple):
    """A state, seen from the anti-diagonal that full rolls have reached."""

    depth: int  # how many armies fewer it has in all
    own: int  # the armies of the side that runs short at this edge


class Sum(NamedTuple):
    """The coordinate that holds a running sum."""

    key: Hashable


Coordinate = Place | Sum


class SplittingPass(JumpPass):
    """The solution of one battle, whose few sums come from binary splitting."""

    chain: BattleProcess

    def sums(self, terms: Terms, is_all: bool = False) -> Mapping[Any, Ratio]:
        battle, pairs, counts_steps = self.chain, self.jump.pairs, self._steps is None and not is_all

        def of_any_state(state: State) -> Iterator[tuple[Hashable, int]]:
            # k E(rolls) = E(armies lost) + E(sum over the rolls of k - pairs compared). The region adds 0 to that sum.
            if (roll := battle.roll(state)) is None:
                yield from terms(state)
            if counts_steps and (factor := -state.armies if roll is None else pairs - roll.costs[0]):
                yield _STEPS, factor

        found = sums_by_splitting(battle, self.jump, of_any_state)
        if counts_steps:
            self._steps = (found.pop(_STEPS, Ratio(0)) + battle.start.armies) / pairs
        return found


def splitting_cost(question: BattleQuestion) -> Cost:
    """The cost of one run, which is infinite if there is no jump, or only a short one."""
    if question.start.armies < _FEWEST_ARMIES or not question.has_full_dice_region:
        return Cost(inf)
    pairs, microseconds = question.rules.most_pairs, 0.0
    room = question.start.losses_to(question.full_dice_corner)
    for length, dice in zip(reversed(room), question.rules.most_dice):
        size = pairs + dice + dice * (dice - 1) / 8  # of the matrices, roughly
        microseconds += length / pairs * (20 + size**3 * (0.2 + pairs * question.bits**0.5 / 4_000))
    return Cost(microseconds / 1e6)


def sums_by_splitting(battle: BattleProcess, jump: Jump, terms: Terms) -> dict[Any, Ratio]:
    """For each key, the sum of chance(state) * factor over `terms(state)`, for the states outside the region."""
    walks = [_Walk(battle, jump, edge, terms) for edge in jump.edges]
    for walk in walks:
        walk.run()
    # Where the edges meet, both windows show the same few states of the region. The plain chain does the rest.
    inside = {state: weight for walk in walks for state, weight in walk.states() if jump.is_inside(state)}
    outside = [(state, weight) for walk in walks for state, weight in walk.states() if not jump.is_inside(state)]
    inflow = sorted([*inside.items(), *outside], key=lambda arrival: -arrival[0].armies)
    sums, last = Sums[Hashable](jump.denominator), jump.armies_after(jump.last_roll)
    for key, running in chain.from_iterable(walk.sums.items() for walk in walks):
        sums.add(key, last, running.at(last))
    for state, level, weight, _ in carry_forward(battle, inflow):
        for key, factor in () if jump.is_inside(state) else terms(state):
            sums.add(key, level, weight * factor)
    return sums.totals()


class Matrices(NamedTuple):
    """A sequence of sparse matrices, each over a divisor. `entries[row][column]` lists that entry of each in turn."""

    entries: dict[Coordinate, dict[Coordinate, list[int]]]
    divisors: list[int]

    def product(self) -> "Matrices":
        """The one matrix that does what all do in turn. Their number must be a power of two."""
        matrices = self
        while len(matrices.divisors) > 1:
            matrices = matrices._in_pairs()
        return matrices

    def _in_pairs(self) -> "Matrices":
        """The second times the first, the fourth times the third, and so on."""
        earlier = {row: {column: each[::2] for column, each in line.items()} for row, line in self.entries.items()}
        products: dict[Coordinate, dict[Coordinate, list[int]]] = {}
        for row, line in self.entries.items():
            terms: dict[Coordinate, Iterable[int]] = {}
            for middle, each in line.items():
                later = each[1::2]
                for column, first in earlier.get(middle, {}).items():
                    term = map(mul, later, first)
                    terms[column] = map(add, terms[column], term) if column in terms else term
            products[row] = {column: list(term) for column, term in terms.items()}
        return Matrices(products, list(map(mul, self.divisors[1::2], self.divisors[::2])))

    def applied_to(self, vector: dict[Place, int]) -> Iterator[tuple[Coordinate, int]]:
        """The only matrix times the vector. The divisions are exact, since the result is again made of weights."""
        for row, line in self.entries.items():
            terms = [line[column][0] * weight for column, weight in vector.items() if column in line]
            if weight := sum(terms) // self.divisors[0]:
                yield row, weight


class _Walk:
    """The vector along one edge, from the first roll that can come near it up to the jump's last roll."""

    def __init__(self, battle: BattleProcess, jump: Jump, edge: Edge, terms: Terms) -> None:
        self._battle, self._jump, self._edge, self._terms = battle, jump, edge, terms
        self._corner = battle.question.full_dice_corner[edge.side]
        self._window = [Place(0, self._corner + back) for back in range(jump.pairs)]
        self._first, weights = jump.first_window(edge)
        self._vector = dict(zip(self._window, weights))
        self.sums: dict[Hashable, HornerSum] = {}

    def run(self) -> None:
        if self._first >= self._jump.last_roll:
            return
        flows = self._flows()
        for rolls in progress(list(_blocks(self._first, self._jump.last_roll)), "battle"):
            after = dict(self._matrices(rolls, flows).product().applied_to(self._vector))
            self._vector = {place: weight for place, weight in after.items() if isinstance(place, Place)}
            armies = self._jump.armies_after(rolls.stop)
            for row, weight in after.items():
                if isinstance(row, Sum):
                    running = self.sums.setdefault(row.key, HornerSum(self._jump.denominator.base, armies, 0))
                    running.value = running.at(armies) + weight

    def states(self) -> Iterator[tuple[State, int]]:
        """The vector after the run. Of the window, only the states that lie in the region count."""
        for place, weight in self._vector.items():
            state = self._state(place, self._jump.last_roll)
            if weight and (place.own < self._corner or self._jump.is_inside(state)):
                yield state, weight

    def _state(self, place: Place, rolls: int) -> State:
        return next(self._states(place, range(rolls, rolls + 1)))

    def _states(self, place: Place, rolls: range) -> Iterator[State]:
        """The place's state after each of these numbers of rolls. Each roll takes k armies from the other side."""
        first = self._jump.armies_after(rolls.start) - place.depth - place.own
        armies = repeat(place.own), range(first, first - self._jump.pairs * len(rolls), -self._jump.pairs)
        return map(State, *(armies[::-1] if self._edge.side else armies))

    def _flows(self) -> dict[Place, dict[Place, int]]:
        """From each place of the vector, the weight of each place outside the region until k more armies are gone.

        This is the same for every roll, because the other side has armies enough for all its dice.
        """
        k, flows, waiting = self._jump.pairs, {}, list(self._window)
        for source in waiting:
            reached = Counter({source: 1})
            for depth in range(source.depth, k):
                for place in [place for place in reached if place.depth == depth]:
                    if self._battle.question.is_over(state := self._state(place, self._first)):
                        continue
                    roll = self._battle.lottery(state)
                    for losses, weight in zip(roll.losses, roll.weights(self._battle.base)):
                        reached[Place(depth + sum(losses), place.own - losses[self._edge.side])] += (
                            reached[place] * weight
                        )
            flows[source] = {place: weight for place, weight in reached.items() if place.own < self._corner}
            onward = (Place(place.depth - k, place.own) for place in flows[source] if place.depth >= k)
            waiting += [place for place in onward if place not in waiting]
        return flows

    def _matrices(self, rolls: range, flows: dict[Place, dict[Place, int]]) -> Matrices:
        """The matrix of each of these rolls."""
        k, base = self._jump.pairs, self._battle.base
        entries, divisors = self._window_matrices(rolls)
        passed = {place for reached in flows.values() for place in reached if place.depth < k}
        factors = {place: self._factors(place, rolls) for place in passed}

        def enter(row: Coordinate, column: Coordinate, values: Iterable[int]) -> None:
            line, scaled = entries.setdefault(row, {}), map(mul, values, divisors)
            line[column] = list(map(add, line[column], scaled) if column in line else scaled)

        for source, reached in flows.items():
            for place, weight in reached.items():
                if place.depth >= k:
                    enter(Place(place.depth - k, place.own), source, repeat(weight))
                for key, values in factors.get(place, {}).items():
                    enter(Sum(key), source, map(mul, values, repeat(weight * base ** (k - place.depth))))
        for row in [row for row in entries if isinstance(row, Sum)]:
            enter(row, row, repeat(base**k))
        return Matrices(entries, divisors)

    def _factors(self, place: Place, rolls: range) -> dict[Hashable, list[int]]:
        """The factor of the place's state in each sum, roll by roll."""
        found: dict[Hashable, list[int]] = defaultdict(lambda: [0] * len(rolls))
        for index, state in enumerate(self._states(place, rolls)):
            for key, factor in self._terms(state):
                found[key][index] += factor
        return found

    def _window_matrices(self, rolls: range) -> Matrices:
        """The jump's own step. Its entries are polynomials in n, so a few values give all the others."""
        edge, sample = self._edge, range(rolls.start, rolls.start + self._edge.degree + 1)
        divisors = [edge.divisor(n) for n in sample]
        samples: dict[tuple[Place, Place], list[int]] = defaultdict(list)
        for n, divisor in zip(sample, divisors):
            for column in self._window:
                unit = [divisor * (place == column) for place in self._window]
                for row, entry in zip(self._window, edge.next_window(unit, n, edge.weights)):
                    samples[row, column].append(entry)
        shared = gcd(*divisors, *chain.from_iterable(samples.values()))

        def continued(values: list[int]) -> list[int]:
            return list(islice(_polynomial_through([big(value // shared) for value in values]), len(rolls)))

        entries: dict[Coordinate, dict[Coordinate, list[int]]]
        entries = {row: {column: continued(samples[row, column]) for column in self._window} for row in self._window}
        return Matrices(entries, continued(divisors))


def _polynomial_through(values: list[int]) -> Iterator[int]:
    """The values at 0, 1, 2, ... of the polynomial of least degree that begins with these, by forward differences."""
    if len(values) == 1:
        return repeat(values[0])
    return accumulate(_polynomial_through(list(map(sub, values[1:], values))), initial=values[0])


def _blocks(first: int, last: int) -> Iterator[range]:
    """The rolls from the first to just before the last, in blocks whose lengths are powers of two."""
    longest = max(1, (last - first) // _BLOCKS * 3 // 2)
    while first < last:
        length = 1 << min(longest, last - first).bit_length() - 1
        yield range(first, first + length)
        first += length
