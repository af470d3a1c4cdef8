"""The weights of dice with symbols, as polynomials with whole coefficients."""

from collections.abc import Iterable, Mapping

import sympy
from sympy.polys.rings import PolyRing

from riskexact.core.errors import RiskError
from riskexact.core.values import Weight
from riskexact.game.dice import AnyDie, Die, SymbolicDie, symbols_in
from riskexact.game.variables import polynomial_weights


def sorted_symbols(dice: Iterable[AnyDie], others: Iterable[sympy.Basic] = ()) -> list[sympy.Basic]:
    """The symbols of the dice and some others. Raises RiskError if two would be written alike."""
    symbols = sorted(symbols_in(dice) | set(others), key=sympy.default_sort_key)
    if len(set(map(str, symbols))) < len(symbols):
        raise RiskError(f"two different symbols share a name among {symbols}; pass the same symbol for both")
    return symbols


class DiceRing:
    """The ring of polynomials in the symbols of some dice, in any others, and in `z`, which counts pairs won."""

    def __init__(self, dice: Iterable[AnyDie], others: Iterable[sympy.Basic] = ()) -> None:
        self.ring = PolyRing([sympy.Dummy("z"), *sorted_symbols(dice, others)], sympy.ZZ)
        self.z = self.ring.gens[0]

    def weights(self, die: AnyDie) -> Mapping[int, Weight]:
        """The weight of each face. A die with a symbol for its sides has 1 on each, which cannot be listed."""
        if isinstance(die, Die):
            return die.reduced_weights
        if isinstance(die, SymbolicDie):
            return {}
        return {face: weight.set_ring(self.ring) for face, weight in polynomial_weights(die).items()}

    def total(self, die: AnyDie) -> Weight:
        """The weight of all faces. To divide by it is right whether or not symbolic chances add up to 1."""
        return self.ring(die.sides) if isinstance(die, SymbolicDie) else sum(self.weights(die).values())
