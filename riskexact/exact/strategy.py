"""The Dutch rule: the defender sees the attacker's throw, then picks how many dice to roll.

By backward induction, the attacker's chance in a state is the mean, over the attacker's throws,
of the least chance that any number of dice leaves. Of equally good choices the defender takes
the most dice.
"""

from collections import Counter
from math import lcm
from operator import mul
from typing import NamedTuple

from riskexact.exact.arena import Arena, Ground, State, root
from riskexact.exact.sweep import Odds
from riskexact.exact.throws import Throw
from riskexact.exact.working import splits
from riskexact.model import inputs, limits
from riskexact.model.dice import sorted_throws
from riskexact.model.errors import RiskError, quoted
from riskexact.model.integers import big
from riskexact.model.progress import progress
from riskexact.model.rules import require_numeric
from riskexact.model.values import Ratio

Rows = dict[int, list[int]]  # the attacker's chance in (a, d) is rows[a][d] / base^(a - floor + d)


class Choice(NamedTuple):
    """The best number of dice against one throw, and the attacker's chance after 1, 2, ... dice."""

    throw: Throw
    dice: int
    chances: tuple[Ratio, ...]


def strategy_seconds(ground: Ground) -> float:
    """The estimated work of solving the battle, found without starting it."""
    limits.CHAIN_STATES.check(ground.states(), "a choosing defender needs every state; use fewer armies")
    steps = tables = 0
    for (attack_dice, _), each in ground.matchups.items():
        throws = sorted_throws(each.attack.dice, min(attack_dice, ground.most_pairs))
        answers = sorted_throws(each.defend.dice, each.pairs)
        limits.THROWS.check(max(throws, answers), "use fewer dice or faces")
        limits.CASES.check(throws * answers, "use fewer dice or faces")
        tables += throws * answers
        steps += throws * (each.pairs + 1) * (attack_dice == ground.dice(ground.start)[0])
    limits.MEMORY.check(limits.megabytes((ground.most_pairs + 1) * ground.start[1], ground.bits()))
    return limits.seconds(steps * ground.states(), ground.bits() / 2, overhead=0.4) + limits.seconds(tables)


class Strategy:
    """The defender's best choice in every state of one battle."""

    def __init__(self, ground: Ground) -> None:
        require_numeric(ground.question.rules, "the defender's best choice")
        limits.WORK.check(strategy_seconds(ground), "use fewer armies, dice or faces")
        self._ground = ground
        tables = {dice: list(splits(each, min(dice[0], ground.most_pairs))) for dice, each in ground.matchups.items()}
        totals = {dice: sum(s.ways for s in table) * sum(table[0].defender) for dice, table in tables.items()}
        pairs = {dice: len(table[0].defender) - 1 for dice, table in tables.items()}
        self._base = base = lcm(*(root(totals[dice], pairs[dice]) for dice in tables))
        self._throws = {dice[0]: {s.throw: s.ways for s in table} for dice, table in tables.items()}
        self._places = {n: {throw: i for i, throw in enumerate(throws)} for n, throws in self._throws.items()}
        # For so many dice a side and each throw: the weights of the throw and 0, 1, ... wins, over base^pairs.
        self._weights = {
            dice: [[s.ways * w * base ** pairs[dice] // totals[dice] for w in s.defender] for s in table]
            for dice, table in tables.items()
        }
        self._policy: dict[State, tuple[int, ...]] = {}
        self._odds: dict[tuple[int, tuple[int, ...]], Odds] = {}
        self._last_rows = self._solve()

    def __call__(self, attackers: int, defenders: int, throw: Throw) -> int:
        """How many dice to roll with these armies on the board, against this throw after its bonuses."""
        state = inputs.whole(attackers, "attackers"), inputs.whole(defenders, "defenders")
        if state not in self._policy:
            raise RiskError(f"this battle has no roll with {quoted(state)} attackers and defenders")
        dice = self._ground.dice(state)[0]
        try:
            top = tuple(sorted(throw, reverse=True)[: min(dice, self._ground.most_pairs)])
            return self._policy[state][self._places[dice][top]]
        except (KeyError, TypeError):
            raise RiskError(f"{attackers} attackers cannot throw {quoted(throw)}") from None

    def _arena(self) -> Arena:
        return Arena(self._ground, self._odds_at, self._base)

    def _first_choices(self) -> list[Choice]:
        start = self._ground.start
        if start not in self._policy:
            return []
        throws = self._throws[self._ground.dice(start)[0]]
        scale, all_ways = self._base ** (sum(start) - self._ground.floor), sum(throws.values())
        options = zip(*self._options(start, self._last_rows))
        return [
            Choice(throw, dice, tuple(Ratio(value * all_ways, scale * ways) for value in values))
            for (throw, ways), dice, values in zip(throws.items(), self._policy[start], options)
        ]

    def _solve(self) -> Rows:
        floor, (attackers, defenders) = self._ground.floor, self._ground.start
        seen: dict[tuple[int, ...], tuple[int, ...]] = {}  # most states share a few policies
        rows: Rows = {a: [0] * (defenders + 1) for a in range(floor - self._ground.most_pairs, floor + 1)}
        won = big(1)
        for a in progress(range(floor + 1, attackers + 1), "best defence"):
            rows.pop(a - self._ground.most_pairs - 1)
            won *= self._base
            rows[a] = [won]
            for d in range(1, defenders + 1):
                by_throw = list(zip(*self._options((a, d), rows)[::-1]))
                best = list(map(min, by_throw))
                policy = tuple(len(values) - values.index(least) for values, least in zip(by_throw, best))
                self._policy[a, d] = seen.setdefault(policy, policy)
                rows[a].append(sum(best))
        return rows

    def _options(self, state: State, rows: Rows) -> list[list[int]]:
        """For each number of defence dice and each throw, the weight of that throw and a win in the end."""
        (a, d), (attack_dice, most) = state, self._ground.dice(state)
        options = []
        for dice in range(1, most + 1):
            table = self._weights[attack_dice, dice]
            pairs = len(table[0]) - 1
            after = [rows[a - pairs + wins][d - wins] for wins in range(pairs + 1)]
            options.append([sum(map(mul, weights, after)) for weights in table])
        return options

    def _odds_at(self, state: State) -> Odds:
        attack_dice, policy = key = self._ground.dice(state)[0], self._policy[state]
        if key not in self._odds:
            most = self._ground.most_pairs
            outcomes: Counter[tuple[int, int]] = Counter()
            for place, dice in enumerate(policy):
                weights = self._weights[attack_dice, dice][place]
                pairs = len(weights) - 1
                for wins, weight in enumerate(weights):
                    outcomes[pairs - wins, wins] += weight * self._base ** (most - pairs)
            listed = tuple((*losses, weight) for losses, weight in sorted(outcomes.items()) if weight)
            self._odds[key] = Odds(listed, self._base**most)
        return self._odds[key]

    def __repr__(self) -> str:
        return "<the defender's best policy for {} against {}>".format(*self._ground.start)


# Users hold a Strategy as a battle's policy, so what only the engine needs is kept off it.
def arena_of(strategy: Strategy) -> Arena:
    """The battle as it goes when the defender plays this strategy."""
    return strategy._arena()


def first_choices(strategy: Strategy) -> list[Choice]:
    """The policy in the state where the battle starts."""
    return strategy._first_choices()
