"""What defenders cost the attacker, by the normal approximation. These floats only say where a search starts."""

from collections.abc import Mapping
from typing import NamedTuple

from riskexact.game.armies import Losses


class NormalCost(NamedTuple):
    mean: float
    variance: float


def normal_cost(defenders: int, roll: Mapping[Losses, float]) -> NormalCost:
    """The attackers that so many defenders cost, if every roll has these chances. Huge if they never fall."""
    kills = max(sum(losses.defender * p for losses, p in roll.items()), 1e-12)
    price = (sum(next(iter(roll))) - kills) / kills
    spread = sum((lost - price * won) ** 2 * p for (lost, won), p in roll.items())
    return NormalCost(defenders * price, defenders / kills * spread)
