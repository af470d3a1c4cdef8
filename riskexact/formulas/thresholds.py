"""Where an inequality holds, with its proof."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Set, oo

from riskexact.core import budget
from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError, quoted
from riskexact.formulas.inequalities import Inequality
from riskexact.formulas.sign_proofs import Point, SignProof, Step

_WHOLE = {sympy.S.Naturals: (1, oo), sympy.S.Naturals0: (0, oo), sympy.S.Integers: (-oo, oo)}


def where(relation: object, *, over: object = None) -> "Where":
    """The exact set on which an inequality or an equation holds. To `render` the result gives the proof.

    Parameters
    ----------
    relation : sympy relation
        Such as `ratio < 1` or `sympy.Eq(left, right)`. Both sides are rational functions of one
        symbol with rational coefficients, and may have cases.
    over : range, sympy.Range or sympy.Interval, optional
        The values for which the formulas are valid: the whole numbers from 1, unless given.

    Returns
    -------
    Where
        Its `set` is a sympy set of whole numbers, or of intervals with algebraic ends. It leaves out
        every point at which a side is undefined, or no case applies.

    Raises
    ------
    RiskError
        If the relation is of another kind, which cannot be decided here.

    Examples
    --------
    >>> import riskexact as rx
    >>> where(rx.loss_ratio(rx.Rules(attack="3dn", defend="2dn")) < 1).set
    Range(5, oo, 1)
    """
    inequality, domain = Inequality(relation), _read_domain(over)
    if isinstance(domain, sympy.Interval):
        steps = SignProof(inequality, letter="s").over_an_interval(domain)
    else:
        steps = SignProof(inequality, letter="m").over_whole_numbers(domain.inf, domain.sup)
    each = budget.steps(sum(factor.degree() ** 2 + 20 for factor in inequality.factors) + 1, overhead=100)
    counted = budget.counted(steps, each, "some roots lie extremely close together", share=0.1)
    return Where(inequality.relation, domain, inequality, tuple(counted))


class Run(NamedTuple):
    """The numbers from one to another. Only a real end can be left out."""

    low: Expr
    high: Expr
    has_low: bool = True
    has_high: bool = True


@dataclass(frozen=True, repr=False)
class Where(Displayed):
    """An inequality, and the steps that settle it for every value in `over`."""

    relation: Any
    over: Any
    inequality: Inequality = field(compare=False)
    steps: tuple[Step, ...] = field(compare=False)

    @property
    def is_of_whole_numbers(self) -> bool:
        return not isinstance(self.over, sympy.Interval)

    @cached_property
    def runs(self) -> list[Run]:
        """The longest runs on which it holds, from left to right."""
        groups = (list(group) for holds, group in groupby(self._pieces(), lambda piece: piece[0]) if holds)
        ends = ((group[0][1], group[-1][1]) for group in groups)
        return [Run(first.low, last.high, first.has_low, last.has_high) for first, last in ends]

    @cached_property
    def set(self) -> Set:
        """The values for which it holds."""
        points = sympy.FiniteSet(*(run.low for run in self.runs if run.low == run.high))
        parts = [self._as_set(run) for run in self.runs if run.low != run.high] + ([points] if points else [])
        return sympy.Union(*parts, evaluate=False) if len(parts) > 1 else parts[0] if parts else sympy.S.EmptySet

    def _as_set(self, run: Run) -> Any:
        if self.is_of_whole_numbers:
            return sympy.Range(run.low, run.high + 1)
        return sympy.Interval(run.low, run.high, not run.has_low, not run.has_high)

    def _pieces(self) -> Iterator[tuple[bool, Run]]:
        holds = self.inequality.holds
        for step in self.steps:
            if isinstance(step, Point):
                yield holds(step.value), Run(step.at, step.at)
            elif root := step.root:
                yield holds(step.sign), Run(step.low, root.at, False, False)
                yield holds(None if root.is_pole else 0), Run(root.at, root.at)
                yield holds(root.sign_above), Run(root.at, step.high, False, False)
            else:
                yield holds(step.sign), Run(step.low, step.high, *[self.is_of_whole_numbers] * 2)

    def __repr__(self) -> str:
        return f"<Where {self.inequality.symbol} is in {self.set}>"

    def equations(self) -> list[tuple[str, Any]]:
        from riskexact.presentation.formats.formulas import latex

        return [(rf"\{{{latex(self.inequality.symbol)} : {latex(self.relation)}\}}", self.set)]

    def _repr_latex_(self) -> None:
        return None  # so that Jupyter shows the proof

    def _repr_markdown_(self) -> str:
        from riskexact.presentation.notebook import in_jupyters_markdown
        from riskexact.presentation.rendering import render

        return in_jupyters_markdown(render(self, "markdown"))


def _read_domain(over: Any) -> Any:
    if isinstance(over, range):
        over = sympy.Range(over.start, over.stop, over.step)
    if over is None or (isinstance(over, Set) and over in _WHOLE):
        first, last = _WHOLE[sympy.S.Naturals if over is None else over]
        return sympy.Range(first, last + 1)
    if isinstance(over, sympy.Range) and not over.free_symbols and over.step == 1 and over:
        return over
    if isinstance(over, sympy.Interval) and all(end.is_Rational or end.is_infinite for end in (over.inf, over.sup)):
        return over
    raise RiskError(
        "over takes consecutive whole numbers, such as range(2, 21) or sympy.Range(2, sympy.oo), or an interval with "
        f"exact rational ends, such as sympy.Interval(0, 1), not {quoted(over)}"
    )
