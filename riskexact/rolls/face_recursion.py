"""Fast path, second half: a roll as a recursion over the faces, without listing any throw.

The two sides' chains of partial throws go down the values together, and at equal values the side
that wins ties goes first. A side then wins the i-th pair exactly when it shows its i-th die first.
Each joint state carries a polynomial whose coefficient of z^w is the weight of having won w pairs.
"""

from collections import defaultdict
from collections.abc import Callable
from math import prod
from typing import Any

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.integers import big
from riskexact.core.progress import progress
from riskexact.core.values import Weight
from riskexact.game.rules import Matchup
from riskexact.rolls.partial_throws import ChainSize, Layer, ThrowChain, joint_steps

Joint = dict[int, dict[int, Weight]]  # the attacker's partial throw -> the defender's -> a polynomial in z
TimesZ = Callable[[Weight, int], Weight]  # multiplies a polynomial by a power of z


def weights_by_wins(matchup: Matchup, attack: ThrowChain, defend: ThrowChain) -> list[int]:
    """For numbered dice, the weight of the attacker winning 0, 1, ... pairs.

    Taking z as a large power of 2 packs the polynomial into one integer, which is quick to add.
    """
    bits = prod(die.total for die in matchup.attack.real_dice + matchup.defend.real_dice).bit_length()

    def times_z(weight: Any, power: int) -> Weight:
        return weight << bits * power

    packed: Any = wins_polynomial(attack, defend, matchup.attacker_wins_ties, big(1), times_z)
    return [int(packed >> bits * wins) % (1 << bits) for wins in range(matchup.pairs + 1)]


def wins_polynomial(
    attack: ThrowChain, defend: ThrowChain, attacker_wins_ties: bool, one: Weight, times_z: TimesZ
) -> Weight:
    """The polynomial in z of the whole roll."""
    turns = [(value, attacker_wins_ties, True) for value in attack.layers]
    turns += [(value, not attacker_wins_ties, False) for value in defend.layers]
    joint: Joint = {0: {0: one}}
    for value, _, is_attackers_turn in progress(sorted(turns, reverse=True), "roll"):
        if is_attackers_turn:
            joint = attack_step(joint, attack.layers[value], attack.shown, defend.shown, times_z)
        else:
            joint = defence_step(joint, defend.layers[value])
    return sum(weight for row in joint.values() for weight in row.values())


def attack_step(joint: Joint, layer: Layer, shown: list[int], defence_shown: list[int], times_z: TimesZ) -> Joint:
    """The attacker shows the dice of one value. Each wins its pair unless the defender's die is shown already."""
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        for after, ways in layer[state].items():
            target, before, now = stepped[after], shown[state], shown[after]
            for other, weight in row.items():
                wins = now - max(before, defence_shown[other])
                target[other] += times_z(weight * ways, wins) if wins > 0 else weight * ways
    return stepped


def defence_step(joint: Joint, layer: Layer) -> Joint:
    """The defender shows the dice of one value."""
    stepped: Joint = defaultdict(lambda: defaultdict(int))
    for state, row in joint.items():
        target = stepped[state]
        for other, weight in row.items():
            for after, ways in layer[other].items():
                target[after] += weight * ways
    return stepped


def recursion_cost(matchup: Matchup, attack: ChainSize, defend: ChainSize) -> Cost:
    """The cost of running two chains of these sizes together."""
    return budget.steps(joint_steps(attack, defend), 2 * matchup.bits * matchup.pairs, overhead=0.4)
