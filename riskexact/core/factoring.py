"""Polynomials and their quotients as factored sympy expressions."""

import sympy
from sympy import Expr
from sympy.polys.rings import PolyElement


def factored_quotient(numerator: PolyElement, *denominators: PolyElement) -> Expr:
    """One polynomial over the product of others, each as a product of its factors."""
    number, factors = sympy.S.One, []
    for polynomial, sign in [(numerator, 1), *((denominator, -1) for denominator in denominators)]:
        content, parts = polynomial.factor_list()
        number *= polynomial.ring.domain.to_sympy(content) ** sign
        factors += [part.as_expr() ** (sign * power) for part, power in parts]
    return scaled(number, sympy.Mul(*factors))


def scaled(number: Expr, formula: Expr) -> Expr:
    """Their product, without sympy spreading the number over a sum."""
    if formula.is_Add and number not in (0, 1):
        return sympy.Mul(number, formula, evaluate=False)
    return number * formula
