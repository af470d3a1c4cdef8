"""Between our dice and `sympy.stats` random variables, in both directions."""

from functools import lru_cache
from math import lcm, log10
from typing import Any

from riskexact.model import limits
from riskexact.model.dice import AnyDie, Die, LetterDie, WeightedDie
from riskexact.model.errors import RiskError, quoted


@lru_cache(maxsize=256)
def variable_of(die: AnyDie) -> Any:
    """The die as a `sympy.stats` finite random variable."""
    from sympy import Rational, stats

    if isinstance(die, LetterDie):
        return stats.Die("X", die.sides)
    if isinstance(die, WeightedDie):
        return stats.FiniteRV("X", dict(die.chances))
    total = sum(die.weights.values())
    return stats.FiniteRV("X", {face: Rational(weight, total) for face, weight in die.weights.items()})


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
        return LetterDie(distribution.sides)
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
