"""The region where both sides roll full dice, collapsed to one jump.

There each roll removes the same number k of armies. If P(x) is the roll's polynomial, the
attacker has lost i after n rolls with the chance c(n, i) = [x^i] P(x)^n. Losses only grow, so
a state inside the region was reached without leaving it, and the battle can leave only from
the k states next to each edge. From P (P^n)' = n P' P^n,

    sum over t of  p(t) (j - (n + 1) t) c(n, j - t)  =  0,

which gives each coefficient from those just above it. So a window of k coefficients can walk
along each edge, at a cost that does not grow with the region's width.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul
from typing import NamedTuple

from riskexact.exact.arena import Arena, State
from riskexact.model.integers import big


class Jump(NamedTuple):
    arena: Arena

    @classmethod
    def of(cls, arena: Arena) -> "Jump | None":
        """The jump from the battle's start, if that lies in the region."""
        ground = arena.ground
        return cls(arena) if all(n >= least for n, least in zip(ground.start, ground.corner)) else None

    @property
    def pairs(self) -> int:
        return self.arena.odds(self.arena.ground.start).pairs

    @property
    def room(self) -> tuple[int, int]:
        """How many armies each side can lose and still roll full dice."""
        (a, d), (least_a, least_d) = self.arena.ground.start, self.arena.ground.corner
        return a - least_a, d - least_d

    @property
    def safe_rolls(self) -> int:
        """So many rolls cannot leave the region. They keep the roll's own, shorter denominator."""
        return min(self.room) // self.pairs

    def landings(self) -> Iterator[State]:
        """Every state in which the battle could leave the region."""
        (a, d), (room_a, room_d), k = self.arena.ground.start, self.room, self.pairs
        for beyond in range(1, k + 1):
            yield from ((a - room_a - beyond, d - n) for n in range(-(room_a + beyond) % k, room_d + k - beyond + 1, k))
            yield from ((a - n, d - room_d - beyond) for n in range(-(room_d + beyond) % k, room_a + 1, k))

    def flows(self) -> Iterator[tuple[State, int]]:
        """The weight with which each of those states is entered, roll by roll."""
        start, (room_a, room_d), k = self.arena.ground.start, self.room, self.pairs
        own, scaled = [0] * (k + 1), [0] * (k + 1)
        for (lost, _, weight), (_, _, more) in zip(self.arena.odds(start).outcomes, self.arena.moves(start)):
            own[lost], scaled[lost] = weight, more
        rolls = range(max(0, self.safe_rolls - 1), sum(self.room) // k + 1)  # earlier windows hold only zeros
        attack = _windows(own, scaled, self.safe_rolls, room_a, rolls)
        defence = _windows(own[::-1], scaled[::-1], self.safe_rolls, room_d, rolls)
        for n, attack_window, defence_window in zip(rolls, attack, defence):
            gone = k * (n + 1)
            for beyond in range(1, k + 1):
                # A place in a window counts only while the other side is inside the region too. Where
                # both sides leave at once, the attacker's edge counts it.
                if weight := _dot(attack_window[: room_a + room_d - k * n + 1], scaled[beyond:]):
                    yield (start[0] - room_a - beyond, start[1] - gone + room_a + beyond), weight
                if gone - room_d - beyond <= room_a and (weight := _dot(defence_window, scaled[k - beyond :: -1])):
                    yield (start[0] - gone + room_d + beyond, start[1] - room_d - beyond), weight


def _windows(own: list[int], scaled: list[int], safe_rolls: int, edge: int, rolls: range) -> Iterator[list[int]]:
    """For each n of `rolls`: the coefficients c(n, edge), c(n, edge - 1), ..., k of them."""
    k = len(own) - 1
    degree = max(t for t, weight in enumerate(own) if weight)
    leading = big(own[degree]) ** rolls.start  # c(n, n degree), where the recurrence would divide by zero
    window = [leading if edge - back == rolls.start * degree else 0 for back in range(k)]
    for n in rolls:
        yield window
        known = list(window)
        for i in range(edge - k, edge - k - degree, -1):
            if 0 <= i < n * degree:
                j = i + degree
                above = _dot(known[-degree:], [own[t] * (j - (n + 1) * t) for t in range(degree)])
                known.append(above // (own[degree] * (n * degree - i)))
            else:
                known.append(leading if i == n * degree else 0)
        roll = (own if n < safe_rolls else scaled)[: degree + 1]
        window = [_dot(known[back:], roll) for back in range(k)]
        if (n + 1) * degree <= edge:
            leading *= roll[degree]


def _dot(long: list[int], short: list[int]) -> int:
    """Like sum(map(mul, ...)), but without copying a long integer by adding it to 0."""
    result: int = reduce(add, map(mul, long, short))
    return result
