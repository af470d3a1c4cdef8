"""Between our dice and `sympy.stats` random variables, in both directions."""

from functools import lru_cache, reduce
from math import lcm, log10
from typing import Any

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.game.dice import AnyDie, Die, SymbolicDie, WeightedDie, symbols_in


@lru_cache(maxsize=256)
def variable_of(die: AnyDie) -> Any:
    """The face that the die is left showing, as a `sympy.stats` random variable."""
    from sympy import Eq, Or, Piecewise, stats

    first = _one_throw(die, "X")
    if not isinstance(die, Die) or not die.reroll:
        return first
    is_rerolled = Or(*(Eq(first, face) for face in die.reroll))
    if die.once:
        return Piecewise((_one_throw(die, "Y"), is_rerolled), (first, True))
    return stats.given(first, ~is_rerolled)


def _one_throw(die: AnyDie, name: str) -> Any:
    from sympy import Rational, stats

    if isinstance(die, WeightedDie):
        whole = sum(chance for _, chance in die.chances)  # which makes free symbols relative weights
        return stats.FiniteRV(name, {face: chance / whole for face, chance in die.chances})
    if isinstance(die, SymbolicDie) or die.is_plain:
        return stats.Die(name, die.sides)
    return stats.FiniteRV(name, {face: Rational(copies, die.sides) for face, copies in die.faces})


@lru_cache(maxsize=256)
def polynomial_weights(die: WeightedDie) -> dict[int, Any]:
    """The die's chances times their common denominator: polynomials with whole coefficients."""
    from sympy import ZZ, default_sort_key, field

    fractions = field(sorted(symbols_in([die]), key=default_sort_key), ZZ)[0]
    try:
        chances = {face: fractions(chance) for face, chance in die.chances}
    except ValueError:
        raise RiskError(f"no formula here for {die}; chances that are ratios of polynomials would work") from None
    common = reduce(lambda multiple, chance: multiple.lcm(chance.denom), chances.values(), fractions.ring.one)
    return {face: chance.numer * (common // chance.denom) for face, chance in chances.items()}


def density_of(variable: Any) -> dict[Any, Any]:
    """The chance of each value of a finite random variable."""
    from sympy import stats

    density = stats.density(variable)
    return dict(getattr(density, "dict", density))


def die_of(variable: Any) -> AnyDie:
    """The die that a caller's random variable describes. Each listed variable is a die of its own."""
    from sympy.stats.frv import SingleFinitePSpace
    from sympy.stats.frv_types import DieDistribution
    from sympy.stats.rv import RandomSymbol

    if not (isinstance(variable, RandomSymbol) and isinstance(variable.pspace, SingleFinitePSpace)):
        raise RiskError(f"{quoted(variable)} is not a die; use sympy.stats.Die or sympy.stats.FiniteRV")
    distribution = variable.pspace.distribution
    if isinstance(distribution, DieDistribution) and distribution.sides.is_Symbol:
        return SymbolicDie(distribution.sides)
    if isinstance(distribution, DieDistribution) and distribution.sides.is_Integer:
        return Die.with_sides(int(distribution.sides))
    if getattr(distribution, "is_symbolic", False):
        raise RiskError(f"no formula here for the die {variable}; one letter, as in Die('X', n), would work")
    return _loaded_die(str(variable), density_of(variable))


def _loaded_die(name: str, density: dict[Any, Any]) -> Die | WeightedDie:
    from sympy import Add, Float, cancel

    limits.FACES.check(len(density))
    for face, chance in density.items():
        if not getattr(face, "is_Integer", isinstance(face, int)):
            raise RiskError(f"the die {name} has the face {quoted(face)}; faces must be whole numbers")
        if chance.has(Float):
            raise RiskError(f"the die {name} has the float {chance} as a chance; use Rational(1, 6) or such")
        if chance.is_negative or not (chance.is_Rational or chance.free_symbols):
            raise RiskError(f"the die {name} gives {face} the chance {chance}, not a fraction from 0 to 1")
    total = cancel(Add(*density.values()))
    if total.is_number and total != 1:
        raise RiskError(f"the chances of the die {name} add up to {total}, not to 1")
    chances = sorted((int(face), chance) for face, chance in density.items() if chance != 0)
    if not all(chance.is_Rational for _, chance in chances):
        return WeightedDie(tuple(chances))
    common = lcm(*(int(chance.q) for _, chance in chances))
    limits.CHANCE_DIGITS.check(log10(common))
    return Die(tuple((face, int(chance * common)) for face, chance in chances), loaded=common > len(chances))
