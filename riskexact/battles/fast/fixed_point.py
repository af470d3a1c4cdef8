"""Fast path for grids of decimals: the same backward induction in fixed point, with a bound on its error.

Each step rounds down, and so loses less than one unit for its mean and one for its reward. Means
do not enlarge earlier errors, so a value is short by less than two units for each roll.

It goes a row at a time, and holds only the rows that a roll can reach. Along a run of states that
make the same roll, what the earlier rows contribute is summed in bulk.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from itertools import groupby, repeat
from math import ceil, log2
from operator import add, mul

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.battles.quantities import Quantity
from riskexact.core.progress import progress
from riskexact.core.values import Enclosure, Ratio
from riskexact.game.rules import State


def enclosures(
    battle: BattleProcess,
    quantity: Quantity,
    digits: int,
    settle: Callable[[tuple[int, int]], Ratio],
    resolves_tails: bool = True,
) -> Iterator[list[Enclosure]]:
    """Row by row, the quantity from (a, d) for a and d from 1, enclosed closely enough for so many decimal places.

    With `resolves_tails` the unit is far below the least chance that is not 0. So a chance that
    comes out as 0 or as 1 is exactly that, and any other tells how far from them it is.
    """
    question = battle.question
    resolves_tails &= quantity.per_roll is None
    one = 1 << (ceil(_rarest(battle) * question.start.armies) if resolves_tails else 0) + 4 * digits + 80
    slack, certain = 2 * question.start.armies, (0, one) if resolves_tails else ()
    for a, row in enumerate(_rows(battle, quantity, one)):
        if a:
            yield [
                Enclosure(low, 0 if low in certain else slack, one, settle, (a, d)) for d, low in enumerate(row) if d
            ]


def _rarest(battle: BattleProcess) -> float:
    """The most bits that the chance of a path can lose for each army."""
    rolls = (roll for roll in battle.lotteries() if isinstance(roll, RollLottery))
    outcomes = ((roll.total, *each) for roll in rolls for each in zip(roll.ways, roll.costs))
    return max(((log2(total) - log2(ways)) / cost for total, ways, cost in outcomes), default=0)


def _rows(battle: BattleProcess, quantity: Quantity, one: int) -> Iterator[list[int]]:
    """For 0, 1, ... attackers, the values against 0, 1, ... defenders, in units of 1/one."""
    question = battle.question
    rows: deque[list[int]] = deque(maxlen=question.rules.most_pairs + 1)  # rows[i] has i attackers fewer
    for a in progress(range(question.start.attackers + 1), "rows"):
        rows.appendleft([])
        for key, defenders in _runs(battle, a):
            if key is None:
                rows[0] += (quantity.for_a_win * one * question.is_won(State(a, d)) for d in defenders)
            else:
                roll = battle.lottery(State(a, defenders.start))
                _extend(rows, defenders, roll, reward=one * quantity.reward(roll).numerator // roll.total)
        yield rows[0]


def _runs(battle: BattleProcess, attackers: int) -> Iterator[tuple[Hashable | None, range]]:
    """The runs of defenders against whom these attackers make the same roll, with its key, or None for no roll."""
    question = battle.question

    def roll_key(defenders: int) -> Hashable | None:
        state = State(attackers, defenders)
        return None if question.is_over(state) else battle.roll_in(state)

    most = question.start.defenders
    last_change = most if question.depends_on_both_armies else min(most, question.full_dice_corner.defenders)
    for key, group in groupby(range(last_change + 1), roll_key):
        run = list(group)
        yield key, range(run[0], (most if run[-1] == last_change else run[-1]) + 1)


def _extend(rows: deque[list[int]], defenders: range, roll: RollLottery, reward: int) -> None:
    """Add a run of states to the newest row. Only the outcomes that cost no attacker lead back into that row."""
    earlier: Iterator[int] = repeat(0, len(defenders))
    row, total, in_this_row = rows[0], roll.total, []
    for (lost, won), ways in zip(roll.losses, roll.ways):
        if lost:
            values = rows[lost][defenders.start - won : defenders.stop - won]
            earlier = map(add, earlier, map(mul, values, repeat(ways)))
        else:
            in_this_row.append((won, ways))
    for weighted in earlier:
        for won, ways in in_this_row:
            weighted += ways * row[-won]
        row.append(weighted // total + reward)
