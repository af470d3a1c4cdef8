"""Formulas before they are factored: rational functions of some symbols, perhaps with several cases."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.polys.fields import FracElement, FracField
from sympy.polys.polyerrors import CoercionFailed

from riskexact.core.factoring import factored_quotient
from riskexact.core.ratios import Fractional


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
        return next(piece.field for piece in self.pieces if piece is not None)  # type: ignore[no-any-return]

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
