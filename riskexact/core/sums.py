"""Sums with no closed form."""

from typing import Any

import sympy
from sympy import Expr, Sum


class FiniteSum(Sum):
    """A sum that `doit` adds up term by term, from the outside in, once its bounds are numbers.

    sympy's own would first look for a closed form of each inner sum, which takes minutes and finds none.
    """

    def __new__(cls, summand: Any, *limits: Any) -> "FiniteSum":
        return super().__new__(cls, summand, *limits)  # type: ignore[no-untyped-call, no-any-return]

    def doit(self, **hints: Any) -> Expr:
        limits: Any = self.limits
        *inner, (index, first, last) = limits
        if not (first.is_Integer and last.is_Integer):
            return self
        summand = FiniteSum(self.function, *inner) if inner else self.function
        terms = (summand.xreplace({index: sympy.Integer(n)}).doit(**hints) for n in range(first, last + 1))
        return sympy.Add(*terms)
