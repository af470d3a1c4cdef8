"""The win chance from every start at once, by working backwards through the chain."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import ceil, log2

from riskexact.exact.arena import Arena, Ground
from riskexact.exact.arenas import arena_seconds, numeric_arena
from riskexact.exact.course import Course
from riskexact.exact.sweep import Odds
from riskexact.model import limits
from riskexact.model.collector import without_collection
from riskexact.model.integers import big
from riskexact.model.progress import progress
from riskexact.model.questions import BattleQuestion
from riskexact.model.rules import require_numeric
from riskexact.model.values import Bounds, Ratio, Value

SMALLER_TABLE = "ask for a smaller table"


def backward_rows(arena: Arena, prize: Callable[[int], int]) -> Iterator[list[int]]:
    """For a = 0, 1, ...: the expected prize from (a, 0), (a, 1), ..., each times base^(a + d).

    `prize(a)` is what a win with a armies is worth, times base^a.
    """
    attackers, defenders = arena.ground.start
    rows: dict[int, list[int]] = {}
    for a in progress(range(attackers + 1), "table"):
        rows.pop(a - arena.ground.most_pairs - 1, None)
        row = rows[a] = [prize(a)]
        for d in range(1, defenders + 1):
            row.append(sum(weight * rows[a - i][d - j] for i, j, weight in arena.moves((a, d))))
        yield row


def exact_chances(arena: Arena) -> list[list[Ratio]]:
    """The win chance from (a, d), for a and d from 0."""
    powers = [big(1)]
    for _ in range(sum(arena.ground.start)):
        powers.append(powers[-1] * arena.base)
    rows = backward_rows(arena, powers.__getitem__)
    return [[Ratio(weight, powers[a + d]) for d, weight in enumerate(row)] for a, row in enumerate(rows)]


@without_collection()
def win_grid(question: BattleQuestion, digits: int | None) -> list[list[Value]]:
    """The win chance from (a, d), for a and d from 1: exact, or bounded closely enough for `digits` places."""
    require_numeric(question.rules, "a table of battles")
    ground, cells = Ground(question), question.attackers * question.defenders
    limits.TABLE_CELLS.check(cells, SMALLER_TABLE)
    bits = ground.bits() / 2 + 4 * (digits or 0)
    if digits is None:
        limits.check_fractions(cells, bits)
    limits.MEMORY.check(limits.megabytes(cells, bits + 2_000), SMALLER_TABLE)
    work = limits.seconds(cells * (ground.most_pairs + 4), bits, overhead=2)
    limits.WORK.check(work + arena_seconds(ground), SMALLER_TABLE)
    arena = numeric_arena(ground)
    rows = exact_chances(arena) if digits is None else _bounded_chances(arena, digits)
    return [list(row[1:]) for row in rows[1:]]


def _bounded_chances(arena: Arena, digits: int) -> list[list[Bounds]]:
    """The same recurrence in fixed point, rounded down, so a cell is short by under one unit a roll.

    The unit is far below the least chance that is not 0. So a cell that comes out as 0 or as 1
    is exactly that, and any other tells how far from them it is.
    """
    ground = arena.ground
    attackers, defenders = ground.start
    rolls = {a: [arena.odds((a, d)) for d in range(1, defenders + 1)] for a in range(ground.floor + 1, attackers + 1)}
    distinct: set[Odds] = set().union(*rolls.values())
    rarest = max((log2(o.total) - log2(w)) / (i + j) for o in distinct for i, j, w in o.outcomes) if distinct else 0
    slack = attackers + defenders
    one = 1 << ceil(rarest * slack) + 4 * digits + 80
    rows = [[one] + [0] * defenders for _ in range(attackers + 1)]
    for a in progress(rolls, "table"):
        row = rows[a]
        for d, odds in enumerate(rolls[a], 1):
            weight = 0
            for i, j, ways in odds.outcomes:
                weight += ways * rows[a - i][d - j]
            row[d] = weight // odds.total
    return [
        [Bounds(low, slack if 0 < low < one else 0, one, partial(_exactly, arena, a, d)) for d, low in enumerate(row)]
        for a, row in enumerate(rows)
    ]


def _exactly(arena: Arena, attackers: int, defenders: int) -> Ratio:
    question = replace(arena.ground.question, attackers=attackers, defenders=defenders)
    return Course.shortest(replace(arena, ground=Ground(question))).win_ratio()
