"""Fast path for huge battles: the jump's walk along each edge, done as a product of matrices.

Read jump.py first. It explains the region, its two edges, the diagonals and the window. As there, a *full roll* is
one with all the dice, and removes k armies. A *weight* is the integer numerator of a chance: see markov/processes.py.

The problem. In a battle of A against D, the jump *walks* along each edge, moving the window on by one roll at a time.
That takes O(A + D) steps, but each step multiplies weights of O(A + D) digits by short integers. So the time is
quadratic, and at 100,000 a side the weights have over a million bits.

The idea. Near one edge, all that matters about the battle after n rolls fits in a short vector:

- the weights of the k states in the window;
- the weights of the few states that lie beyond the edge, and have not yet passed their chance on;
- the running totals of the sums over the battle's ends that the caller wants, such as the chance of a win.

Going from n to n + 1 is linear in this vector. It multiplies by a matrix M(n) of short integers, and divides by a
short integer q(n). So a whole block of rolls acts as the product of its matrices. Multiply them in pairs, then the
pairs in pairs, and so on, so that the two factors are always of like size. The long integers of the vector are then
multiplied once for each block, and not once for each roll. This is *binary splitting*. It pays only with gmpy2,
which multiplies two long integers in nearly linear time.

For every n to have a matrix of the same shape, the vector cannot be indexed by states. It is indexed by a `Place`:
a state's position relative to the diagonal that n full rolls have reached. Call the side that runs short of dice at
this edge its *own* side, and the opponent the *other* side. When n grows by 1, each place comes to stand for a new
state, in which the own side has the same armies as before and the other side has k fewer.

What can go wrong. This works only while the other side has armies for all its dice, since only then does a place
always make the same roll. So the walks along both edges stop at `Jump.last_roll`, just before the edges meet, and
the plain forward pass finishes the battle from the few states that are left. Also, the chances of the single ends
are never found, but only the sums over them. Each sum adds a row to every matrix, so the method suits only a few
sums. A list of all ends still comes from the plain jump.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import accumulate, chain, islice, repeat
from math import gcd
from operator import add, mul, sub
from typing import Any, NamedTuple

from riskexact.battles.fast.jump import Edge, Jump, JumpPass
from riskexact.battles.process import BattleProcess
from riskexact.core.progress import progress
from riskexact.core.values import Ratio, big
from riskexact.game.rules import State
from riskexact.markov.forward import HornerSum, Sums, Terms, carry_forward

# Each edge is walked in roughly this many blocks. With fewer, the products' entries grow longer. With more, the
# long integers of the vector are multiplied more often.
_BLOCKS = 32

_ROLLS = object()  # the key of the extra sum from which the expected number of rolls follows


class SplittingPass(JumpPass):
    """The solution of one battle, in which `sums` uses binary splitting. `chances` still uses the plain jump.

    Each call of `sums` makes a new run, even if `chances` has kept the ends.
    """

    chain: BattleProcess

    def sums(self, terms: Terms, remember: bool = True) -> Mapping[Any, Ratio]:
        battle, k = self.chain, self.jump.pairs
        counts_rolls = remember and self._expected_steps is None

        # The rolls inside the region are never seen, so they are counted indirectly. Each roll removes k armies,
        # less a shortfall if it compares fewer than k pairs, which happens only outside the region. Hence
        #     k E(rolls) = (armies at the start) - E(armies at the end) + E(sum of the shortfalls).
        def terms_of_any_state(state: State) -> Iterator[tuple[Hashable, int]]:
            roll = battle.roll(state)
            if roll is None:
                yield from terms(state)
            if counts_rolls:
                factor = -state.armies if roll is None else k - roll.drops[0]
                if factor:
                    yield _ROLLS, factor

        found = sums_by_splitting(battle, self.jump, terms_of_any_state)
        if counts_rolls:
            self._expected_steps = (battle.start.armies + found.pop(_ROLLS, Ratio(0))) / k
        return found


def sums_by_splitting(battle: BattleProcess, jump: Jump, terms: Terms) -> dict[Any, Ratio]:
    """Return, for each key, the sum of chance(state) * factor over all pairs (key, factor) in `terms(state)`.

    The sum runs over all the states outside the region, whether they are ends or not. A state's chance is
    that of ever reaching it.
    """
    walks = [_Walk(battle, jump, edge, terms) for edge in jump.edges]
    sums, last_level = Sums(jump.denominator), jump.armies_after(jump.last_roll)
    for walk in walks:
        walk.run()
        for key, running in walk.sums.items():
            sums.add(key, last_level, running.at(last_level))

    # The forward pass takes over. The two windows now hold the same few states of the region, so `inside` is a dict,
    # in which each of these states counts once.
    remaining = [each for walk in walks for each in walk.remaining_states()]
    inside = {state: weight for state, weight in remaining if jump.is_inside(state)}
    outside = [(state, weight) for state, weight in remaining if not jump.is_inside(state)]
    inflow = sorted([*inside.items(), *outside], key=lambda each: -each[0].armies)
    for state, level, weight, _ in carry_forward(battle, inflow):
        if not jump.is_inside(state):
            for key, factor in terms(state):
                sums.add(key, level, weight * factor)
    return sums.totals()


class Place(NamedTuple):
    """The coordinate of the vector that holds a state's weight. It locates the state relative to the diagonal."""

    depth: int  # the total armies of a state on the diagonal, minus the total armies of this state
    own: int  # the armies of the side that runs short of dice at this edge


class Sum(NamedTuple):
    """The coordinate of the vector that holds a running sum."""

    key: Hashable


Coordinate = Place | Sum


class _Walk:
    """The vector of one edge, moved from the first roll that can reach the window up to the jump's last roll."""

    def __init__(self, battle: BattleProcess, jump: Jump, edge: Edge, terms: Terms) -> None:
        self._battle, self._jump, self._edge, self._terms = battle, jump, edge, terms
        self._fewest_inside = battle.question.full_dice_corner[edge.side]  # A place with less `own` is outside.
        self._window = [Place(0, self._fewest_inside + back) for back in range(jump.pairs)]
        self._first_roll, weights = jump.first_window(edge)
        self._weights = dict(zip(self._window, weights))
        self.sums: dict[Hashable, HornerSum] = {}

    def run(self) -> None:
        """Walk along the edge block by block, and so fill `sums`."""
        if self._first_roll >= self._jump.last_roll:
            return
        flows = self._flows()
        for rolls in progress(list(_blocks(self._first_roll, self._jump.last_roll)), "battle"):
            # The sums enter the block as 0, so they come out as what this block adds.
            vector = dict(self._matrices(rolls, flows).product().times(self._weights))
            self._weights = {place: weight for place, weight in vector.items() if isinstance(place, Place)}
            level = self._jump.armies_after(rolls.stop)
            for coordinate, added in vector.items():
                if isinstance(coordinate, Sum):
                    running = self.sums.setdefault(coordinate.key, HornerSum(self._jump.denominator.base, level, 0))
                    running.value = running.at(level) + added

    def remaining_states(self) -> Iterator[tuple[State, int]]:
        """Yield the states that the vector holds after the run, with their weights.

        The last window may include states that lie beyond the other edge. These are left out, since the walk along
        the other edge counts them.
        """
        for place, weight in self._weights.items():
            state = self._state(place, self._jump.last_roll)
            if weight and (place.own < self._fewest_inside or self._jump.is_inside(state)):
                yield state, weight

    def _flows(self) -> dict[Place, dict[Place, int]]:
        """Return, for each place of the vector, where that place's chance goes when n grows by 1.

        `flows[source][place]` is the weight of going from the source to a place outside the region, in any number
        of rolls. A source outside the region goes to itself with the weight 1. The battle is followed until it is
        over, or has reached a depth of k or more. A place with a depth below k lies before the next diagonal, so
        it is finished with once it has added its terms to the sums. A deeper place belongs to the vector for n + 1,
        where its depth is k less.

        The flows are the same for every n, because the other side always has armies for all its dice.
        """
        k, flows, sources = self._jump.pairs, {}, list(self._window)
        for source in sources:  # The list grows during the loop.
            reached = Counter({source: 1})
            for depth in range(source.depth, k):
                for place in [place for place in reached if place.depth == depth]:
                    for after, weight in self._outcomes(place):
                        reached[after] += reached[place] * weight
            flows[source] = {place: weight for place, weight in reached.items() if place.own < self._fewest_inside}
            in_next_vector = (Place(place.depth - k, place.own) for place in flows[source] if place.depth >= k)
            sources += [place for place in in_next_vector if place not in sources]
        return flows

    def _outcomes(self, place: Place) -> Iterator[tuple[Place, int]]:
        """Yield each place to which one roll leads from this place, with its weight. An end has none."""
        state = self._state(place, self._first_roll)
        if not self._battle.question.is_over(state):
            roll = self._battle.lottery(state)
            for losses, weight in zip(roll.losses, roll.weights(self._battle.base)):
                yield Place(place.depth + sum(losses), place.own - losses[self._edge.side]), weight

    def _matrices(self, rolls: range, flows: dict[Place, dict[Place, int]]) -> "Matrices":
        """Return M(n) and q(n) for each n in `rolls`.

        The window's rows come from the jump's recurrence. The rows of the places outside the region, and those of
        the sums, come from the flows.
        """
        k, base = self._jump.pairs, self._battle.base
        entries, divisors = self._window_matrices(rolls)
        passed_through = {place for reached in flows.values() for place in reached if place.depth < k}
        factors = {place: self._factors(place, rolls) for place in passed_through}

        def add_to_entry(row: Coordinate, column: Coordinate, values: Iterable[int]) -> None:
            # Only the window's rows really need the division by q(n), so the other rows are multiplied to cancel it.
            line, scaled = entries.setdefault(row, {}), map(mul, values, divisors)
            line[column] = list(map(add, line[column], scaled) if column in line else scaled)

        for source, reached in flows.items():
            for place, weight in reached.items():
                if place.depth >= k:
                    add_to_entry(Place(place.depth - k, place.own), source, repeat(weight))
                else:  # The sums are kept at the level of the next diagonal, which is k - depth further down.
                    at_next_diagonal = weight * base ** (k - place.depth)
                    for key, values in factors[place].items():
                        add_to_entry(Sum(key), source, map(mul, values, repeat(at_next_diagonal)))
        for row in [row for row in entries if isinstance(row, Sum)]:
            add_to_entry(row, row, repeat(base**k))  # What a sum holds already moves down by k levels.
        return Matrices(entries, divisors)

    def _window_matrices(self, rolls: range) -> "Matrices":
        """Return the matrices that move the window alone, as `Edge.next_window` does, for each n in `rolls`.

        Applying `next_window` to q(n) times a unit vector gives one column. The entries and q(n) are polynomials in
        n of degree at most g, which is `Edge.degree`. So the first g + 1 matrices are found column by column, and
        the others by extrapolation.
        """
        edge, sample = self._edge, range(rolls.start, rolls.start + self._edge.degree + 1)
        divisors = [edge.divisor(n) for n in sample]
        samples: dict[tuple[Place, Place], list[int]] = defaultdict(list)
        for n, divisor in zip(sample, divisors):
            for column in self._window:
                unit = [divisor if place == column else 0 for place in self._window]
                for row, entry in zip(self._window, edge.next_window(unit, n, edge.weights)):
                    samples[row, column].append(entry)
        common_factor = gcd(*divisors, *chain.from_iterable(samples.values()))  # It would only lengthen the products.

        def extended(values: list[int]) -> list[int]:
            return list(islice(_extrapolated([big(value // common_factor) for value in values]), len(rolls)))

        entries: dict[Coordinate, dict[Coordinate, list[int]]]
        entries = {row: {column: extended(samples[row, column]) for column in self._window} for row in self._window}
        return Matrices(entries, extended(divisors))

    def _factors(self, place: Place, rolls: range) -> dict[Hashable, list[int]]:
        """Return for each sum the factor that `terms` gives to the place's state, as a list over the n in `rolls`."""
        found: dict[Hashable, list[int]] = defaultdict(lambda: [0] * len(rolls))
        for index, state in enumerate(self._states(place, rolls)):
            for key, factor in self._terms(state):
                found[key][index] += factor
        return found

    def _state(self, place: Place, n: int) -> State:
        """Return the state for which the place stands after n rolls."""
        return next(self._states(place, range(n, n + 1)))

    def _states(self, place: Place, rolls: range) -> Iterator[State]:
        """Return the state for which the place stands, for each n in `rolls`. The other side has k fewer each time."""
        k, first = self._jump.pairs, self._jump.armies_after(rolls.start) - place.depth - place.own
        own, other = repeat(place.own), range(first, first - k * len(rolls), -k)
        return map(State, own, other) if self._edge.side == 0 else map(State, other, own)


class Matrices(NamedTuple):
    """A sequence of sparse matrices that act one after another, each with its divisor.

    `entries[row][column]` lists that entry of the first matrix, of the second, and so on. With this layout, one
    `map` does the same multiplication for all the matrices.
    """

    entries: dict[Coordinate, dict[Coordinate, list[int]]]
    divisors: list[int]

    def product(self) -> "Matrices":
        """Return the single matrix that does what all of these do in turn. Their number must be a power of two."""
        matrices = self
        while len(matrices.divisors) > 1:
            matrices = matrices._multiplied_in_pairs()
        return matrices

    def _multiplied_in_pairs(self) -> "Matrices":
        """Return half as many matrices: the second times the first, the fourth times the third, and so on."""
        earlier = {row: {column: each[::2] for column, each in line.items()} for row, line in self.entries.items()}
        products: dict[Coordinate, dict[Coordinate, list[int]]] = {}
        for row, line in self.entries.items():
            sums: dict[Coordinate, Iterable[int]] = {}  # over `middle`, of later[row][middle] * earlier[middle][column]
            for middle, each in line.items():
                later = each[1::2]
                for column, first in earlier.get(middle, {}).items():
                    term = map(mul, later, first)
                    sums[column] = map(add, sums[column], term) if column in sums else term
            products[row] = {column: list(each) for column, each in sums.items()}
        return Matrices(products, list(map(mul, self.divisors[1::2], self.divisors[::2])))

    def times(self, vector: dict[Place, int]) -> Iterator[tuple[Coordinate, int]]:
        """Yield the nonzero entries of (matrix * vector) / divisor. The sequence must consist of a single matrix.

        The division is exact, because the results are weights again, and so whole numbers.
        """
        for row, line in self.entries.items():
            terms = [line[column][0] * weight for column, weight in vector.items() if column in line]
            if weight := sum(terms) // self.divisors[0]:
                yield row, weight


def _extrapolated(values: list[int]) -> Iterator[int]:
    """Return p(0), p(1), p(2), ... without end, where p is the polynomial of least degree that begins with `values`.

    The differences of p are a polynomial of one degree less, so p is their running sum.
    """
    if len(values) == 1:
        return repeat(values[0])
    return accumulate(_extrapolated(list(map(sub, values[1:], values))), initial=values[0])


def _blocks(start: int, stop: int) -> Iterator[range]:
    """Split range(start, stop) into consecutive blocks whose lengths are powers of two."""
    longest = max(1, (stop - start) // _BLOCKS * 3 // 2)
    while start < stop:
        length = 2 ** (min(longest, stop - start).bit_length() - 1)
        yield range(start, start + length)
        start += length
