"""The joint distribution of the order statistics of independent dice. This is the definition.

Let X(1) >= X(2) >= ... be the dice, highest first, so that X(r) is the die of *rank* r. Let N(t) count
the dice above t. Then

    X(r) = x    exactly when    N(x) < r <= N(x - 1).

So any event about order statistics is a set of bounds on a few such counts. Its chance is a
polynomial in the dice's distribution functions F at those thresholds, and sympy derives it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from math import factorial
from typing import Any, NamedTuple

import sympy
from sympy import Expr

from riskexact.game.dice import AnyDie, AnyNumber, SymbolicDie
from riskexact.game.notation import density_of, variable_of

# A function of a die and x that gives P(die <= x). It may instead give a weight: that chance times a constant of the
# die, called its total weight, which is then the value at x = infinity. With weights, `chance_of` returns the chance
# times the product of the dice's total weights.
Cdf = Callable[[AnyDie, Any], Any]
Dice = tuple[AnyDie, ...] | AnyNumber


def joint_pmf(dice: Dice, throw: Sequence[Any], ranks: tuple[int, ...] = ()) -> Expr:
    """Return the chance that the dice of the given `ranks` show `throw`, highest first.

    Without `ranks`, the highest dice are meant. Different symbols in `throw` are taken to be
    strictly decreasing, so repeat a symbol for a tie.

    >>> from riskexact.game.notation import read_pool
    >>> joint_pmf(read_pool("3d6").dice, (6, 5))
    1/8
    >>> joint_pmf(read_pool("3dn").dice, sympy.symbols("j k")).factor()
    3*(2*k - 1)/n**3
    """
    symbols = {value: sympy.Symbol(f"x{place}") for place, value in enumerate(dict.fromkeys(throw), 1)}
    formula = joint_pmf_formula(dice, tuple(symbols[value] for value in throw), ranks)
    cdf_values = {
        unknown_cdf(die, symbol - step): die_cdf(die, value - step)
        for die in set(dice.dice if isinstance(dice, AnyNumber) else dice)
        for value, symbol in symbols.items()
        for step in (0, 1)
    }
    return formula.xreplace(cdf_values)


@lru_cache(maxsize=1024)
def joint_pmf_formula(dice: Dice, throw: tuple[Expr, ...], ranks: tuple[int, ...] = ()) -> Expr:
    """Return the joint pmf in terms of each die's F, for one pattern of ties such as (x1, x1, x2).

    >>> from riskexact.game.notation import read_pool
    >>> joint_pmf_formula(read_pool("3d6").dice, sympy.symbols("x,")).expand()
    F_d6(x)**3 - F_d6(x - 1)**3
    """
    bounds = showing(ranks or range(1, len(throw) + 1), throw)
    return sympy.Add(chance_of(bounds, dice, unknown_cdf))


def unknown_cdf(die: AnyDie, x: Expr) -> Expr:
    """Return the die's distribution function F(x), left unevaluated."""
    return sympy.S.One if x is sympy.oo else sympy.Function(f"F_{die}")(x)


@lru_cache(maxsize=4096)
def die_cdf(die: AnyDie, x: Any) -> Expr:
    """Return P(die <= x), from the die's `sympy.stats` variable.

    If x or the number of sides is a symbol, the die must be fair with the faces 1 to n, and the
    formula holds for x from 0 to n.
    """
    if x is sympy.oo:
        return sympy.S.One
    if isinstance(die, SymbolicDie) or getattr(x, "free_symbols", None):
        face = sympy.Dummy("face")
        return sympy.summation(plain_pmf(die, face), (face, 1, x))
    return sympy.Add(*(chance for face, chance in _density(die).items() if face <= x))


def plain_pmf(die: AnyDie, face: Expr) -> Expr:
    """Return P(die = face) for a fair die with the faces 1 to n, where `face` is one of them."""
    piecewise = variable_of(die).pspace.distribution.pmf(face)
    return piecewise.args[0].expr  # the second piece is the 0 for numbers that are not faces


@lru_cache(maxsize=256)
def _density(die: AnyDie) -> dict[Any, Expr]:
    """Return the chance of each face of the die."""
    return density_of(variable_of(die))


class Bound(NamedTuple):
    """The event that at least `least` dice, and at most `most` if that is given, are above the threshold."""

    threshold: Any
    least: int = 0
    most: int | None = None

    def allows(self, count: int, dice_to_come: int) -> bool:
        """Return whether the bound can still be met, when `count` of the dice so far are above the threshold."""
        return count + dice_to_come >= self.least and (self.most is None or count <= self.most)

    def after_one_more(self, count: int) -> int:
        """Return the count after another die above the threshold. With no upper bound, counting stops at `least`."""
        return min(count + 1, self.least) if self.most is None else count + 1


def showing(ranks: Sequence[int], values: Sequence[Any]) -> list[Bound]:
    """Return the event that the dice of `ranks` show `values`, highest first. Tied ranks share their bounds."""
    bounds = []
    for value, tied in groupby(zip(ranks, values), key=lambda rank_and_value: rank_and_value[1]):
        tied_ranks = [rank for rank, _ in tied]
        bounds += [Bound(value, most=min(tied_ranks) - 1), Bound(value - 1, least=max(tied_ranks))]
    return bounds


def at_most(rank: int, value: Any) -> list[Bound]:
    """Return the event that the die of rank `rank` shows at most `value`."""
    return [Bound(value, most=rank - 1)]


def chance_of(bounds: Sequence[Bound], dice: Dice, cdf: Cdf) -> Any:
    """Return the chance that a throw meets all the bounds, which must be listed from the highest threshold down.

    The thresholds cut the faces into bands. Number the thresholds and the bands from 0, highest first,
    so that a die in band b is above thresholds b, b + 1, and so on. Throw the dice one by one, and keep
    the joint distribution of the counts N(threshold).
    """
    if isinstance(dice, AnyNumber):
        return _with_any_number(bounds, dice, cdf)
    chance_of_counts: dict[tuple[int, ...], Any] = {(0,) * len(bounds): 1}
    for thrown, die in enumerate(dice, 1):
        levels = [cdf(die, sympy.oo), *(cdf(die, bound.threshold) for bound in bounds), 0]
        with_this_die: dict[tuple[int, ...], Any] = defaultdict(int)
        for band, (high, low) in enumerate(pairwise(levels)):
            in_band = high - low
            for counts, chance in chance_of_counts.items():
                after = counts[:band] + tuple(map(Bound.after_one_more, bounds[band:], counts[band:]))
                if all(bound.allows(count, len(dice) - thrown) for bound, count in zip(bounds, after)):
                    with_this_die[after] += chance * in_band
        chance_of_counts = with_this_die
    return sum(chance_of_counts.values())


def _with_any_number(bounds: Sequence[Bound], pool: AnyNumber, cdf: Cdf) -> Any:
    """Return `chance_of` for k identical dice, where k is a symbol. Here `cdf` must give chances, not weights.

    Suppose that the last bound allows only a few dice above its threshold t. Choose the j dice that
    are above t, in C(k, j) ways. The other k - j are at most t, with the chance F(t)^(k - j), and
    count for no bound. If the last bound is a lower bound instead, subtract the chance that it fails.
    """
    *earlier, last = bounds
    if last.most is None:
        too_few = Bound(last.threshold, most=last.least - 1)
        return _with_any_number(earlier, pool, cdf) - _with_any_number([*earlier, too_few], pool, cdf)
    k, below = pool.count, cdf(pool.dice[0], last.threshold)
    return sum(
        sympy.ff(k, j)
        / factorial(j)
        * chance_of([*earlier, last._replace(least=j)], pool.dice * j, cdf)
        * below ** (k - j)
        for j in range(max(bound.least for bound in bounds), last.most + 1)
    )
