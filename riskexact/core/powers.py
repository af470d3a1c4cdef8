"""Sums of powers: formulas such as 1 - k (5/6)^k, whose exponents are letters."""

from collections import defaultdict

import sympy
from sympy import Expr, Sum

from riskexact.core.rational_functions import case_by_case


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
