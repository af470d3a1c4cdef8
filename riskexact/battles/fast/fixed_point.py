"""Fast path for large grids of decimals: backward induction in fixed point, with a bound on its error.

The exact values of a large grid have thousands of digits, and most users want five. So this module runs
the same induction as `exact_values`, but holds each value as a whole number of tiny units, rounding down.

A step loses less than one unit when it rounds the mean of the next states, and less than one when it rounds
the reward. Taking a mean does not enlarge earlier errors. So a value falls short by less than two units for each
roll that can still follow, and there are no more rolls than armies. Each cell is therefore known to lie between
two close bounds. If both round alike, that is the correctly rounded value. If not, that one cell is found exactly.

The grid is made a row at a time, and only the few rows that a roll can reach are kept.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from itertools import groupby, repeat
from math import ceil, log2
from operator import add, mul

from riskexact.battles.process import BattleProcess, Quantity, RollLottery
from riskexact.core.progress import progress
from riskexact.core.values import Enclosure, Ratio
from riskexact.game.rules import State

_GUARD_BITS = 80  # beyond the decimal places that are wanted, so that two bounds hardly ever round differently


def enclosures(
    battle: BattleProcess,
    quantity: Quantity,
    digits: int,
    exact_cell: Callable[[tuple[int, int]], Ratio],
    resolves_tails: bool = True,
) -> Iterator[list[Enclosure]]:
    """Yield a row for each number of attackers from 1, with bounds on the quantity against 1, 2, ... defenders.

    The bounds are nearly always close enough to settle the rounding to `digits` decimal places. Where they are not,
    the enclosure calls `exact_cell((attackers, defenders))` for the exact value.

    `resolves_tails` matters only for the win chance, and makes the unit far smaller than any chance above 0 can be.
    A chance that is computed as 0 or 1 is then exactly 0 or 1. For any other chance, the bounds give the leading
    digits of its distance from 0 and from 1, however small that distance is.
    """
    armies = battle.start.armies
    resolves_tails = resolves_tails and quantity.per_roll is None
    bits = 4 * digits + _GUARD_BITS
    if resolves_tails:
        bits += ceil(_most_bits_per_army(battle) * armies)
    one, slack = 1 << bits, 2 * armies  # in units
    known_exactly = (0, one) if resolves_tails else ()
    for a, row in enumerate(_rows(battle, quantity, one)):
        if a:
            yield [
                Enclosure(low, 0 if low in known_exactly else slack, one, exact_cell, (a, d))
                for d, low in enumerate(row)
                if d
            ]


def _most_bits_per_army(battle: BattleProcess) -> float:
    """Return the least b such that any sequence of rolls that costs n armies has a chance of at least 2^(-b n)."""
    rolls = (roll for roll in battle.lotteries() if isinstance(roll, RollLottery))
    outcomes = ((roll.total, *each) for roll in rolls for each in zip(roll.ways, roll.drops))
    return max(((log2(total) - log2(ways)) / lost for total, ways, lost in outcomes), default=0)


def _rows(battle: BattleProcess, quantity: Quantity, one: int) -> Iterator[list[int]]:
    """Yield for 0, 1, ... attackers the values against 0, 1, ... defenders, rounded down to units of 1/`one`."""
    question = battle.question
    rows: deque[list[int]] = deque(maxlen=question.rules.most_pairs + 1)  # rows[i] is the row for a - i attackers.
    for a in progress(range(question.start.attackers + 1), "rows"):
        rows.appendleft([])
        for key, defenders in _stretches(battle, a):
            if key is None:
                rows[0] += (quantity.for_a_win * one if question.is_won(State(a, d)) else 0 for d in defenders)
            else:
                roll = battle.lottery(State(a, defenders.start))
                _extend(rows, defenders, roll, reward=one * quantity.reward(roll).numerator // roll.total)
        yield rows[0]


def _stretches(battle: BattleProcess, attackers: int) -> Iterator[tuple[Hashable | None, range]]:
    """Split a row into stretches of states that make the same roll, and yield each roll's key with its defenders.

    The key is None where the battle is over.
    """
    question = battle.question

    def roll_key(defenders: int) -> Hashable | None:
        state = State(attackers, defenders)
        return None if question.is_over(state) else battle.roll_key(state)

    # Unless play depends on both armies, the roll stops changing once the defender has all the dice. The states with
    # more defenders then join the last stretch, without being examined one by one.
    most = question.start.defenders
    last_change = most if question.depends_on_both_armies else min(most, question.full_dice_corner.defenders)
    for key, group in groupby(range(last_change + 1), roll_key):
        stretch = list(group)
        last = most if stretch[-1] == last_change else stretch[-1]
        yield key, range(stretch[0], last + 1)


def _extend(rows: deque[list[int]], defenders: range, roll: RollLottery, reward: int) -> None:
    """Append to the newest row the values of a stretch of states that all make this roll.

    `reward` is the mean reward of the roll, in units. The newest row is `rows[0]`.

    Outcomes that cost an attacker lead into finished rows, so their terms are summed for the whole stretch at once.
    An outcome that costs no attacker leads to an earlier cell of the newest row, and is added cell by cell.
    """
    from_earlier_rows: Iterator[int] = repeat(0, len(defenders))
    row, total, within_this_row = rows[0], roll.total, []
    for (lost, won), ways in zip(roll.losses, roll.ways):
        if lost:
            values = rows[lost][defenders.start - won : defenders.stop - won]
            from_earlier_rows = map(add, from_earlier_rows, map(mul, values, repeat(ways)))
        else:
            within_this_row.append((won, ways))
    for weighted in from_earlier_rows:
        for won, ways in within_this_row:
            weighted += ways * row[-won]
        row.append(weighted // total + reward)
