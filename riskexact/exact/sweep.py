"""One roll, summed over the joint laws of both sides' order statistics.

The two descents go down the values together, and at equal values the side that wins ties goes
first. A side then wins the i-th pair exactly when it shows its i-th die first. Each joint state
carries a polynomial whose coefficient of z^w is the weight of having won w pairs.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import gcd, log2

from riskexact.exact.laws import Weight
from riskexact.exact.throws import FEWER_DICE, Descent, Layer, descent, descent_size
from riskexact.model import limits
from riskexact.model.dice import AnyDie, Die
from riskexact.model.integers import big
from riskexact.model.progress import progress
from riskexact.model.rules import Matchup

Joint = dict[int, dict[int, Weight]]  # the attacker's state -> the defender's -> polynomial in z
Lift = Callable[[Weight, int], Weight]  # multiplies by a power of z


@dataclass(frozen=True, eq=False)
class Odds:
    """The outcomes of a roll that can happen, as (attacker loses, defender loses, weight), over a total."""

    outcomes: tuple[tuple[int, int, Weight], ...]
    total: Weight

    @property
    def pairs(self) -> int:
        """The pairs compared, where the defender does not choose."""
        lost, won, _ = self.outcomes[0]
        return lost + won

    @classmethod
    def by_wins(cls, weights: list[Weight]) -> "Odds":
        """From the weights of the attacker winning 0, 1, ... pairs."""
        pairs = len(weights) - 1
        outcomes = tuple((pairs - wins, wins, weights[wins]) for wins in range(pairs, -1, -1) if weights[wins])
        return cls(outcomes, sum(weights))

    @classmethod
    def reduced(cls, weights: list[int]) -> "Odds":
        shared = gcd(*weights)
        return cls.by_wins([int(weight // shared) for weight in weights])


def attack_step(joint: Joint, layer: Layer, shown: list[int], against: list[int], lift: Lift) -> Joint:
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        for after, ways in layer[state]:
            target, before, now = stepped[after], shown[state], shown[after]
            for other, weight in row.items():
                wins = now - max(before, against[other])
                target[other] += lift(weight * ways, wins) if wins > 0 else weight * ways
    return stepped


def defence_step(joint: Joint, layer: Layer) -> Joint:
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        target = stepped[state]
        for other, weight in row.items():
            for after, ways in layer[other]:
                target[after] += weight * ways
    return stepped


def sweep(attack: Descent, defend: Descent, attacker_wins_ties: bool, one: Weight, lift: Lift) -> Weight:
    """The polynomial in z of the whole roll."""
    turns = [(value, attacker_wins_ties, True) for value in attack.layers]
    turns += [(value, not attacker_wins_ties, False) for value in defend.layers]
    joint: Joint = {0: {0: one}}
    for value, _, attackers_turn in progress(sorted(turns, reverse=True), "roll"):
        if attackers_turn:
            joint = attack_step(joint, attack.layers[value], attack.shown, defend.shown, lift)
        else:
            joint = defence_step(joint, defend.layers[value])
    return sum(weight for row in joint.values() for weight in row.values())


@lru_cache(maxsize=4096)
def numeric_odds(matchup: Matchup) -> Odds:
    """A roll of numeric dice. The polynomial is packed into one integer, by taking z as a power of 2."""
    limits.WORK.check(roll_seconds(matchup), FEWER_DICE)
    attack, defend = (_numeric_descent(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    bits = (attack.total * defend.total).bit_length()
    limits.WORK.check(_seconds(matchup, _measured(attack), _measured(defend)), FEWER_DICE)
    packed = sweep(attack, defend, matchup.attacker_wins_ties, big(1), lambda weight, n: weight << bits * n)
    return Odds.reduced([int(packed >> bits * wins) % (1 << bits) for wins in range(matchup.pairs + 1)])


_numeric_descent = lru_cache(maxsize=16)(descent)


@lru_cache(maxsize=4096)
def roll_seconds(matchup: Matchup) -> float:
    """The estimated work of a numeric roll, found without starting it."""
    sizes = [descent_size(hand, matchup.pairs, _faces) for hand in (matchup.attack, matchup.defend)]
    limits.PLACEMENTS.check(max(edges for _, edges in sizes), FEWER_DICE)
    return _seconds(matchup, *sizes) + limits.seconds(sizes[0][1] + sizes[1][1], overhead=6)


def roll_bits(matchup: Matchup) -> float:
    """The length of the roll's denominator."""
    return sum(log2(die.total) for die in matchup.dice if isinstance(die, Die))


def _faces(die: AnyDie) -> int:
    return len(die.faces) if isinstance(die, Die) else 1


def _measured(down: Descent) -> tuple[int, int]:
    layers = down.layers.values()
    return max(map(len, layers)), sum(len(edges) for layer in layers for edges in layer.values())


def _seconds(matchup: Matchup, attack: tuple[int, int], defend: tuple[int, int]) -> float:
    steps = attack[0] * defend[1] + defend[0] * attack[1]
    return limits.seconds(steps, 2 * roll_bits(matchup) * matchup.pairs, overhead=0.4)
