"""Where to put the labels of a drawn graph's edges, so that they cover nothing. Points are complex centimetres."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

RADIUS = 0.5  # of a state
_ARROW = 0.22  # the length of an arrow's head, and the least line that must show at its tail
_STEP = 0.08  # between the points that stand for an edge
_ENOUGH = 0.14  # a gap that needs no widening
_ALONG = [share / 50 for share in range(8, 43)]


class Dimensions(NamedTuple):
    width: float
    height: float


class Arrow(NamedTuple):
    """A cubic Bezier curve from the rim of one state to the rim of another."""

    start: complex
    first: complex
    second: complex
    end: complex
    is_bent: bool

    def at(self, t: float) -> complex:
        start, first, second, end, _ = self
        return (1 - t) ** 3 * start + 3 * (1 - t) ** 2 * t * first + 3 * (1 - t) * t**2 * second + t**3 * end


class _Obstacle(NamedTuple):
    """A box with rounded corners. It belongs to an edge if it is a point on that edge's line."""

    centre: complex
    size: Dimensions
    radius: float
    edge: int | None = None


def curve(tail: complex, head: complex, is_bent: bool) -> Arrow:
    """The edge between two states' centres. A bent one bulges upwards or to the left, away from the later states."""
    line = head - tail
    bulge = 0.22 * line * (-1j if abs(line.real) >= abs(line.imag) else 1j) * is_bent
    first, second = tail + line / 3 + bulge, head - line / 3 + bulge
    start, end = (z + RADIUS * (to - z) / abs(to - z) if line else z for z, to in ((tail, first), (head, second)))
    return Arrow(start, first, second, end, is_bent)


def label_places(states: Sequence[complex], edges: Sequence[Arrow], sizes: Sequence[Dimensions]) -> list[complex]:
    """For each edge, the point on it nearest to its middle where its label is clear of all else, or is clearest."""
    cell = max((max(size) for size in sizes), default=0) + RADIUS + _ENOUGH
    near: dict[tuple[int, int], list[_Obstacle]] = defaultdict(list)

    def add(obstacle: _Obstacle) -> None:
        near[round(obstacle.centre.real / cell), round(obstacle.centre.imag / cell)].append(obstacle)

    def gap(index: int, centre: complex) -> float:
        column, row = round(centre.real / cell), round(centre.imag / cell)
        around = (each for x, y in product((-1, 0, 1), repeat=2) for each in near[column + x, row + y])
        return min([_ENOUGH, *(_distance(centre, sizes[index], each) for each in around if each.edge != index)])

    for obstacle in _obstacles(states, edges):
        add(obstacle)
    places = []
    for index, edge in enumerate(edges):
        best, widest = edge.at(0.5), float("-inf")
        for centre in map(edge.at, sorted(_ALONG, key=lambda t: abs(t - 0.5))):
            if (room := gap(index, centre)) > widest:
                best, widest = centre, room
            if widest >= _ENOUGH:
                break
        places.append(best)
        add(_Obstacle(best, sizes[index], 0))
    return places


def _obstacles(states: Sequence[complex], edges: Sequence[Arrow]) -> Iterator[_Obstacle]:
    point = Dimensions(0, 0)
    yield from (_Obstacle(state, point, RADIUS) for state in states)
    for index, edge in enumerate(edges):
        steps = min(100, max(1, round(abs(edge.end - edge.start) / _STEP)))
        for place in (edge.at(step / steps) for step in range(steps + 1)):
            is_an_end = min(abs(place - edge.start), abs(place - edge.end)) < _ARROW
            yield _Obstacle(place, point, 0, None if is_an_end else index)


def _distance(centre: complex, size: Dimensions, obstacle: _Obstacle) -> float:
    """How far a box is from the obstacle. It is negative if they overlap."""
    across = abs((centre - obstacle.centre).real) - (size.width + obstacle.size.width) / 2
    down = abs((centre - obstacle.centre).imag) - (size.height + obstacle.size.height) / 2
    return (abs(complex(across, down)) if min(across, down) > 0 else max(across, down)) - obstacle.radius
