"""The joint distribution of the order statistics of independent dice. This is the definition.

Let X(1) >= X(2) >= ... be the dice, highest first, and let N(t) count the dice above t. Then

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

# P(die <= x), as a formula or a number. It may also be a cumulative weight, whose value at infinity is the
# die's total. `chance_of` then gives the chance times the product of the dice's totals.
Cdf = Callable[[AnyDie, Any], Any]
Dice = tuple[AnyDie, ...] | AnyNumber


def joint_pmf(dice: Dice, throw: Sequence[Any], ranks: tuple[int, ...] = ()) -> Expr:
    """The chance that the highest dice, or those of these ranks, show `throw`, highest first.

    Different symbols are taken to be strictly decreasing. Repeat a symbol for a tie.

    >>> from riskexact.game.notation import read_pool
    >>> joint_pmf(read_pool("3d6").dice, (6, 5))
    1/8
    >>> joint_pmf(read_pool("3dn").dice, sympy.symbols("j k")).factor()
    3*(2*k - 1)/n**3
    """
    symbols = {value: sympy.Symbol(f"x{place}") for place, value in enumerate(dict.fromkeys(throw), 1)}
    formula = joint_pmf_formula(dice, tuple(symbols[value] for value in throw), ranks)
    known = {
        unknown_cdf(die, symbol - step): die_cdf(die, value - step)
        for die in set(dice.dice if isinstance(dice, AnyNumber) else dice)
        for value, symbol in symbols.items()
        for step in (0, 1)
    }
    chance: Expr = formula.xreplace(known)
    return chance


@lru_cache(maxsize=1024)
def joint_pmf_formula(dice: Dice, throw: tuple[Expr, ...], ranks: tuple[int, ...] = ()) -> Expr:
    """The same joint pmf in terms of each die's F, for one pattern of ties such as (x1, x1, x2).

    >>> from riskexact.game.notation import read_pool
    >>> joint_pmf_formula(read_pool("3d6").dice, sympy.symbols("x,")).expand()
    F_d6(x)**3 - F_d6(x - 1)**3
    """
    bounds = showing(ranks or range(1, len(throw) + 1), throw)
    return sympy.Add(chance_of(bounds, dice, unknown_cdf))


def unknown_cdf(die: AnyDie, x: Expr) -> Expr:
    """The die's distribution function F(x), left unevaluated."""
    return sympy.S.One if x is sympy.oo else sympy.Function(f"F_{die}")(x)


@lru_cache(maxsize=4096)
def die_cdf(die: AnyDie, x: Any) -> Expr:
    """P(die <= x), from the die's `sympy.stats` variable. A formula is for the faces 1 to n, and x from 0 to n."""
    if x is sympy.oo:
        return sympy.S.One
    if isinstance(die, SymbolicDie) or getattr(x, "free_symbols", None):
        face = sympy.Dummy("face")
        return sympy.summation(plain_pmf(die, face), (face, 1, x))
    return sympy.Add(*(chance for face, chance in _density(die).items() if face <= x))


def plain_pmf(die: AnyDie, face: Expr) -> Expr:
    """P(die = face) on the faces 1 to n of a plain die, from its `sympy.stats` variable."""
    on_its_faces = variable_of(die).pspace.distribution.pmf(face).args[0]  # elsewhere it is 0
    return on_its_faces.expr


@lru_cache(maxsize=256)
def _density(die: AnyDie) -> dict[Any, Expr]:
    return density_of(variable_of(die))


class Bound(NamedTuple):
    """The event that at least `least` dice, and at most `most` if that is given, are above the threshold."""

    threshold: Any
    least: int = 0
    most: int | None = None

    def allows(self, count: int, dice_to_come: int) -> bool:
        """Whether the bound can still be met, with so many dice above the threshold so far."""
        return count + dice_to_come >= self.least and (self.most is None or count <= self.most)

    def after_one_more(self, count: int) -> int:
        """The count after another die above the threshold. Once a lower bound is met, more make no difference."""
        return min(count + 1, self.least) if self.most is None else count + 1


def showing(ranks: Sequence[int], values: Sequence[Any]) -> list[Bound]:
    """The event that the dice of these ranks show these falling values. Tied ranks share their bounds."""
    bounds = []
    for value, tied in groupby(zip(ranks, values), key=lambda rank_and_value: rank_and_value[1]):
        tied_ranks = [rank for rank, _ in tied]
        bounds += [Bound(value, most=min(tied_ranks) - 1), Bound(value - 1, least=max(tied_ranks))]
    return bounds


def at_most(rank: int, value: Any) -> list[Bound]:
    """The event that the die of this rank shows at most this value."""
    return [Bound(value, most=rank - 1)]


def chance_of(bounds: Sequence[Bound], dice: Dice, cdf: Cdf) -> Any:
    """The chance that a throw meets all the bounds, whose thresholds must fall.

    The thresholds cut the faces into bands. Throw the dice one by one, and keep the joint
    distribution of the counts N(threshold): a die in band b is above thresholds b, b + 1, and so on.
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


def _with_any_number(bounds: Sequence[Bound], like: AnyNumber, cdf: Cdf) -> Any:
    """The same for k like dice, where F is a chance and no weight.

    If the last bound allows only a few dice above its threshold, choose the j that are: the other k - j
    are all below it, and count for no bound. A last bound from below is the complement of such a one.
    """
    *earlier, last = bounds
    if last.most is None:
        too_few = Bound(last.threshold, most=last.least - 1)
        return _with_any_number(earlier, like, cdf) - _with_any_number([*earlier, too_few], like, cdf)
    k, below = like.count, cdf(like.dice[0], last.threshold)
    return sum(
        sympy.ff(k, j)
        / factorial(j)
        * chance_of([*earlier, last._replace(least=j)], like.dice * j, cdf)
        * below ** (k - j)
        for j in range(max(bound.least for bound in bounds), last.most + 1)
    )
