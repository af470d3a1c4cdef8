"""sympy's LaTeX, adjusted to what a journal expects of a displayed formula."""

from functools import cache
from typing import Any

import sympy
from sympy import Expr

from riskexact.presentation.formats import formulas


def code_of(formula: Any) -> str:
    """The LaTeX of a formula, as a display sets it."""
    return str(_printer().doprint(formula))


def positive_first(terms: list[Expr]) -> list[Expr]:
    """The terms, with the first that has no minus sign moved to the front."""
    first = next((place for place, term in enumerate(terms) if term.as_coeff_mul()[0] > 0), 0)
    return [terms[first], *terms[:first], *terms[first + 1 :]]


@cache
def _printer() -> Any:
    class Printer(type(formulas.printer())):  # type: ignore[misc]
        def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
            return positive_first(super()._as_ordered_terms(expr, order=order))

        def _print_Sum(self, total: sympy.Sum) -> str:
            signs, body = formulas.summation_signs(total, code_of), code_of(total.function)
            return rf"{signs} \Bigl({body}\Bigr)" if total.function.is_Add else f"{signs} {body}"

        def _print_Mul(self, product: Expr) -> str:
            if binomials := [factor for factor in product.args if isinstance(factor, sympy.binomial)]:
                rest = product / sympy.Mul(*binomials)
                return " ".join(map(code_of, [*binomials, *[rest] * (rest != 1)]))
            sums = [factor for factor in product.args if isinstance(factor, sympy.Sum)]
            if len(sums) != 1 or product.as_coeff_mul()[0] < 0:
                return str(super()._print_Mul(product))
            return f"{code_of(product / sums[0])} {code_of(sums[0])}"  # last, and so without brackets

        def _print_Function(self, function: Any, exp: str | None = None) -> str:
            if not isinstance(function, sympy.core.function.AppliedUndef):
                return str(super()._print_Function(function, exp))
            name = self._deal_with_super_sub(function.func.__name__)
            return f"{name}({', '.join(map(code_of, function.args))})" + (f"^{{{exp}}}" if exp else "")

        def _print_Pow(self, power: Any) -> str:
            if not power.exp.free_symbols:
                return str(super()._print_Pow(power))
            base = code_of(power.base)
            if isinstance(power.base, sympy.core.function.AppliedUndef) or (power.base.is_Integer and power.base > 0):
                return f"{base}^{{{self._slashed(power.exp)}}}"
            base = base if power.base.is_Symbol else rf"\left({base}\right)"
            return (
                f"{{{base}}}^{{{self._slashed(power.exp)}}}"
                if "_" not in base
                else f"{base}^{{{self._slashed(power.exp)}}}"
            )

        def _print_NaN(self, _: Any) -> str:
            return r"\text{undefined}"

        def _print_floor(self, floor: Any, exp: str | None = None) -> str:
            return rf"\lfloor {self._slashed(floor.args[0])} \rfloor"

        def _slashed(self, formula: Expr) -> str:
            """A fraction on one line, as suits an exponent or a limit."""
            above, below = formula.as_numer_denom()
            if below == 1:
                return code_of(above)
            return f"({code_of(above)})/{below}" if above.is_Add else f"{code_of(above)}/{below}"

    return Printer()
