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
        return sum(self.arena.moves(self.arena.ground.start)[0][:2])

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
        attack = _windows(own, scaled, self.safe_rolls, room_a)
        defence = _windows(own[::-1], scaled[::-1], self.safe_rolls, room_d)
        for n, attack_window, defence_window in zip(range(sum(self.room) // k + 1), attack, defence):
            rim = {room_a - back: weight for back, weight in enumerate(attack_window)}
            rim |= {k * n - room_d + back: weight for back, weight in enumerate(defence_window)}
            leaving: dict[int, int] = {}
            for lost, weight in rim.items():
                if weight and lost <= room_a and k * n - lost <= room_d:
                    for after, ways in enumerate(scaled, lost):
                        if ways and (after > room_a or k * (n + 1) - after > room_d):
                            leaving[after] = leaving[after] + weight * ways if after in leaving else weight * ways
            for lost, weight in leaving.items():
                yield (start[0] - lost, start[1] - (k * (n + 1) - lost)), weight


def _windows(own: list[int], scaled: list[int], safe_rolls: int, edge: int) -> Iterator[list[int]]:
    """For n = 0, 1, ...: the coefficients c(n, edge), c(n, edge - 1), ..., k of them."""
    k = len(own) - 1
    degree = max(t for t, weight in enumerate(own) if weight)
    leading = big(1)  # c(n, n degree), where the recurrence would divide by zero
    window = [leading if edge == back else 0 for back in range(k)]
    n = 0
    while True:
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
        n += 1
        if n * degree <= edge:
            leading *= roll[degree]


def _dot(long: list[int], short: list[int]) -> int:
    """Like sum(map(mul, ...)), but without copying a long integer by adding it to 0."""
    result = long[0] * short[0]
    for a, b in zip(long[1:], short[1:]):
        result += a * b
    return result
