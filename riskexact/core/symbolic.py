"""Polynomials and their quotients as factored sympy expressions, in a time that can be foreseen.

To factor completely, sympy tries subsets of the factors modulo a prime. That is exponential in the
degree, and takes a minute on some polynomials of degree 20 and no time on others. So only small
polynomials are factored completely. Of others, the factors that are cheap to find are taken out.

Formulas before they are factored: rational functions of some symbols, perhaps with several cases.

Sums of powers: formulas such as 1 - k (5/6)^k, whose exponents are letters.

Sums with no closed form.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
from sympy import Expr, Sum
from sympy.logic.boolalg import Boolean
from sympy.polys.fields import FracElement, FracField
from sympy.polys.polyerrors import CoercionFailed
from sympy.polys.rings import PolyElement

from riskexact.core.values import Fractional

Factors = list[tuple[PolyElement, int]]  # each with its exponent
_SMALL_DEGREE, _SMALL_BITS = 12, 200
_SMALL_ROOTS = sorted({Fraction(top, bottom) for top in range(-12, 13) for bottom in range(1, 7)}, key=abs)


def factored_quotient(numerator: PolyElement, *denominators: PolyElement) -> Expr:
    """One polynomial over the product of others, each as a product of its factors."""
    number, factors = sympy.S.One, []
    for polynomial, sign in [(numerator, 1), *((denominator, -1) for denominator in denominators)]:
        content, parts = factor_list(polynomial)
        number *= content**sign
        factors += [part.as_expr() ** (sign * power) for part, power in parts]
    return scaled(number, sympy.Mul(*factors))


def scaled(number: Expr, formula: Expr) -> Expr:
    """Their product, without sympy spreading the number over a sum."""
    if formula.is_Add and number not in (-1, 0, 1):
        return sympy.Mul(number, formula, evaluate=False)
    return number * formula


def factor_list(polynomial: PolyElement) -> tuple[Expr, Factors]:
    """A rational number, and factors with whole coefficients. A large factor need not be irreducible."""
    if not polynomial:
        return sympy.S.Zero, []
    denominator, whole = polynomial.clear_denoms()
    content, rest = whole.set_ring(polynomial.ring.clone(domain=sympy.ZZ)).primitive()
    factors: Factors = []
    if not _is_small(rest):
        rest, factors = _without_small_roots(rest)
    unit, square_free = (1, [(rest, 1)]) if _is_small(rest) else rest.sqf_list()
    for part, power in square_free:
        sign, irreducible = part.factor_list() if _is_small(part) else (1, [(part, 1)])
        unit *= sign**power
        factors += [(factor, power * more) for factor, more in irreducible]
    return sympy.Rational(int(content * unit), int(denominator)), factors


def _is_small(polynomial: PolyElement) -> bool:
    degree, bits = max(map(sum, polynomial)), int(polynomial.max_norm()).bit_length()
    return degree <= _SMALL_DEGREE and bits <= _SMALL_BITS


def _without_small_roots(polynomial: PolyElement) -> tuple[PolyElement, Factors]:
    """What is left after dividing by factors such as n, n - 1 and 2 n + 1, and those factors."""
    factors: Factors = []
    for index, symbol in enumerate(polynomial.ring.gens):
        for root in _SMALL_ROOTS if polynomial.degree(symbol) > 0 else ():
            linear, power = root.denominator * symbol - root.numerator, 0
            while _vanishes(polynomial, index, root):
                polynomial, power = polynomial.exquo(linear), power + 1
            if power:
                factors.append((linear, power))
    return polynomial, factors


def _vanishes(polynomial: PolyElement, index: int, root: Fraction) -> bool:
    """Whether the polynomial is 0 when the symbol with this index is the root, whatever the others are."""
    degree = polynomial.degree(index)
    powers = [root.numerator**power * root.denominator ** (degree - power) for power in range(degree + 1)]
    sums: dict[tuple[int, ...], int] = {}
    for monomial, coefficient in polynomial.items():
        others = monomial[:index] + monomial[index + 1 :]
        sums[others] = sums.get(others, 0) + coefficient * powers[monomial[index]]
    return not any(sums.values())


@dataclass(frozen=True)
class RationalFunction:
    """One element of a field of fractions for each condition. The first condition that holds applies.

    The field's arithmetic is far quicker than that of sympy expressions, and factoring can wait
    until a user asks for the formula. Operands must share their field and their conditions.
    """

    pieces: tuple[FracElement | None, ...]  # None where a division by zero left it undefined
    conditions: tuple[Boolean, ...]

    def as_expr(self, merge_cases: bool = True) -> Expr:
        """The factored formula: a Piecewise, unless all cases agree. It is nan where it is undefined."""
        formulas = {
            piece: sympy.nan if piece is None else factored_quotient(piece.numer, piece.denom)
            for piece in set(self.pieces)
        }
        if len(formulas) == 1:
            return formulas[self.pieces[0]]
        return sympy.Piecewise(*zip(map(formulas.get, self.pieces), self.conditions), evaluate=merge_cases)

    @property
    def field(self) -> FracField:
        return next(piece.field for piece in self.pieces if piece is not None)

    def _piece_by_piece(
        self,
        operation: Callable[[FracElement, FracElement], FracElement | None],
        other: "RationalFunction | Fractional",
    ) -> "RationalFunction":
        if isinstance(other, RationalFunction):
            operands = other.pieces
        else:
            operands = (self.field(int(other.numerator)) / int(other.denominator),) * len(self.pieces)
        pieces = tuple(None if x is None or y is None else operation(x, y) for x, y in zip(self.pieces, operands))
        if all(piece is None for piece in pieces):
            raise ZeroDivisionError("division by zero in every case")
        return RationalFunction(pieces, self.conditions)

    def __add__(self, other: "RationalFunction | Fractional") -> "RationalFunction":
        return self._piece_by_piece(operator.add, other)

    def __mul__(self, other: "RationalFunction | Fractional") -> "RationalFunction":
        return self._piece_by_piece(operator.mul, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: "RationalFunction | Fractional") -> "RationalFunction":
        return self._piece_by_piece(operator.sub, other)

    def __rsub__(self, other: Fractional) -> "RationalFunction":
        return self * -1 + other

    def __truediv__(self, other: "RationalFunction | Fractional") -> "RationalFunction":
        return self._piece_by_piece(lambda ours, theirs: ours / theirs if theirs else None, other)

    def __rtruediv__(self, other: Fractional) -> "RationalFunction":
        return self._piece_by_piece(lambda ours, theirs: theirs / ours if ours else None, other)

    def __bool__(self) -> bool:
        return any(self.pieces)


def in_one_field(formulas: Sequence[Expr]) -> list[RationalFunction]:
    """The formulas as rational functions that can be added and multiplied with one another.

    Anything that is no rational function, such as sqrt(2), is carried along like a symbol.
    """
    conditions, cases = zip(*case_by_case(list(formulas)))
    spare = sympy.Dummy()  # a field needs a symbol, and the cases may all be numbers
    everything = [spare, *(formula for case in cases for formula in case)]
    try:
        _, (_, *elements) = sympy.sfield(everything, domain=sympy.ZZ)
    except CoercionFailed:  # a power such as 2**(n - 1) has a fraction in it once it is expanded
        _, (_, *elements) = sympy.sfield(everything, domain=sympy.QQ)
    count = len(formulas)
    return [RationalFunction(tuple(elements[index::count]), conditions) for index in range(count)]


def case_by_case(formulas: list[Expr]) -> Iterator[tuple[Boolean, list[Expr]]]:
    """Each condition, and the formulas under it. Piecewise formulas with the same conditions split together."""
    piecewise = [part for formula in formulas for part in sympy.ordered(formula.atoms(sympy.Piecewise))]
    if not piecewise:
        yield sympy.true, formulas
        return
    conditions = _conditions(piecewise[0])
    for index, condition in enumerate(conditions):
        chosen = {part: part.args[index].args[0] for part in piecewise if _conditions(part) == conditions}
        for further, pieces in case_by_case([formula.xreplace(chosen) for formula in formulas]):
            if (both := sympy.And(condition, further)) is not sympy.false:
                yield both, pieces


def _conditions(formula: sympy.Piecewise) -> list[Boolean]:
    return [condition for _, condition in pieces_of(formula)]


def pieces_of(formula: Expr) -> list[tuple[Expr, Boolean]]:
    """Each piece of a formula with its condition. A formula without cases is one piece."""
    pairs: Any = formula.args if isinstance(formula, sympy.Piecewise) else [(formula, sympy.true)]
    return [(piece, condition) for piece, condition in pairs]


def is_power(factor: sympy.Basic) -> bool:
    """Whether it has a letter in its exponent."""
    return isinstance(factor, sympy.Pow) and bool(factor.exp.free_symbols)


def without_zero_powers(formula: Expr) -> Expr:
    """The formula where every exponent is positive."""
    zeros = {power: sympy.S.Zero for power in formula.atoms(sympy.Pow) if is_power(power) and power.base == 0}
    return sympy.Add(formula.xreplace(zeros))


def sum_of_powers(formula: Expr) -> Expr:
    """The formula with one term for each power of a number. Exponents must be linear and positive.

    >>> from sympy.abc import k
    >>> sum_of_powers(k * (sympy.Rational(5, 6) ** (k - 1) + 0 ** (k - 1)) - sympy.Rational(5, 6) ** k)
    (5/6)**k*(6*k - 5)/5
    """
    formula = without_zero_powers(sympy.Add(formula))
    if formula.has(sympy.Piecewise):
        return sympy.Piecewise(*((sum_of_powers(piece), when) for when, (piece,) in case_by_case([formula])))
    if formula.has(Sum) or any(is_power(p) and p.base.free_symbols for p in formula.atoms(sympy.Pow)):
        return formula
    coefficients: dict[Expr, list[Expr]] = defaultdict(list)
    for term in sympy.Add.make_args(formula.expand(power_base=False, power_exp=False)):
        coefficient, bases = sympy.S.One, defaultdict[Expr, Expr](lambda: sympy.S.One)
        for factor in sympy.Mul.make_args(term):
            base, exponent = factor.as_base_exp() if is_power(factor) else (factor, sympy.S.One)
            for letter, times in exponent.as_coefficients_dict().items():
                if letter == 1:
                    coefficient *= base**times
                else:
                    bases[letter] *= base**times
        coefficients[sympy.Mul(*(base**letter for letter, base in bases.items()))].append(coefficient)
    return sympy.Add(*(sympy.factor(sympy.Add(*parts)) * power for power, parts in coefficients.items()))


def limit_of_powers(formula: Expr) -> Expr:
    """The limit of a bounded sum of powers as its letters grow. Every base is below 1, so only the constant stays."""
    return sympy.Add(*(term for term in sympy.Add.make_args(formula) if not any(map(is_power, term.atoms(sympy.Pow)))))


class FiniteSum(Sum):
    """A sum that `doit` adds up term by term, from the outside in, once its bounds are numbers.

    sympy's own would first look for a closed form of each inner sum, which takes minutes and finds none.
    """

    def __new__(cls, summand: Any, *limits: Any) -> "FiniteSum":
        return super().__new__(cls, summand, *limits)  # type: ignore[no-untyped-call]

    def doit(self, **hints: Any) -> Expr:
        limits: Any = self.limits
        *inner, (index, first, last) = limits
        if not (first.is_Integer and last.is_Integer):
            return self
        summand = FiniteSum(self.function, *inner) if inner else self.function
        terms = (summand.xreplace({index: sympy.Integer(n)}).doit(**hints) for n in range(first, last + 1))
        return sympy.Add(*terms)
