"""Where an inequality holds: the claim, and a proof that can be checked by hand."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from sympy import Expr, oo

from riskexact.core import numerals
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_full
from riskexact.formulas.thresholds import Point, Run, Stretch, Where
from riskexact.presentation.document import Amount, Cell, Column, Equation, Mathematics, Passage, Table, facts
from riskexact.presentation.formats.display_printer import code_of
from riskexact.presentation.output import Output
from riskexact.presentation.own_cells import read_name
from riskexact.presentation.views.base import View

_RELATIONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}
_SIGNS = {-1: "negative", 0: "zero", 1: "positive", None: "undefined"}


class WhereView(View[Where], shows=[Where]):
    def __init__(self, result: Where, output: Output, name: str = "Delta") -> None:
        super().__init__(result, output)
        if not isinstance(difference := read_name(name), Mathematics):
            raise RiskError("name the difference of the two sides by a letter, such as D or D_2")
        self._name, self._x = difference.code, code_of(result.inequality.symbol)
        roots = [step.root.at for step in result.steps if isinstance(step, Stretch) and step.root]
        numbers = [""] if len(roots) == 1 else (f"_{{{number}}}" for number in range(1, len(roots) + 1))
        self._roots = {root: f"{{{self._x}}}{number}^*" for root, number in zip(roots, numbers)}

    @property
    def title(self) -> str:
        return f"Where the {'equation' if self.result.relation.rel_op == '==' else 'inequality'} holds"

    def tables(self) -> list[Table]:
        conclusion = Passage(f"So {self._claim}.")
        answer: list[tuple[str, str, Cell]] = [("set", "holds on", str(self.result.set))]
        answer.append(("over", "out of", str(self.result.over)))
        columns = [Column(key, key) for key in ("low", "high", "substitution", "difference", "sign")]
        proof = Table("proof", "", columns, list(map(_row, self.result.steps)), "fraction", passages=[*self._proof()])
        return [proof, facts("conclusion", "", answer, [conclusion])]

    def bare_tables(self) -> list[str]:
        return ["proof", "conclusion"]

    @property
    def _claim(self) -> str:
        result = self.result
        relation = f"${self._name}({self._x}) {_RELATIONS[result.relation.rel_op]} 0$"
        if not result.runs:
            return f"{relation} never holds"
        ranges = " or ".join(f"${self._range(run)}$" for run in result.runs)
        return f"{relation} always holds" if result.set == result.over else f"{relation} exactly when {ranges}"

    def _proof(self) -> Iterator[Passage]:
        result, inequality = self.result, self.result.inequality
        pieces = [(c.difference.as_expr() if c.difference else sympy.nan, c.condition) for c in inequality.cases]
        over, is_whole = result.over, result.is_of_whole_numbers
        domain = Run(over.inf, over.sup, is_whole or not over.left_open, is_whole or not over.right_open)
        numbers = f"{'whole' if is_whole else 'real'} numbers ${self._range(domain)}$"
        difference = pieces[0][0] if pieces[0][1] == sympy.true else sympy.Piecewise(*pieces, evaluate=False)
        definition = Equation(f"{self._name}({self._x})", (difference,))
        if not self.output.bare:  # a bare proof stands under its author's own statement
            yield self._question()
        yield Passage(f"For the {numbers}, the left side minus the right side is", [definition], is_result=True)
        points = [step for step in result.steps if isinstance(step, Point)]
        yield from self._points(points)
        for stretch in result.steps:
            if isinstance(stretch, Stretch):
                yield from self._stretch(stretch)

    def _question(self) -> Passage:
        """The user's relation. A side that is more than a number or the variable gets a name."""
        relation, sides, definitions = self.result.relation, [], []
        letters = next(pair for pair in ("LR", "AB", "XY") if not {self._x, self._name[0]} & set(pair))
        for letter, side in zip(letters, relation.args):
            sides.append(in_full(side) if side.is_Rational else self._x if side.is_Symbol else f"{letter}({self._x})")
            if not side.is_Atom:
                definitions.append(Equation(sides[-1], (sympy.piecewise_fold(side),)))
        question = f"We ask when ${sides[0]} {_RELATIONS[relation.rel_op]} {sides[1]}$"
        return Passage(f"{question}, with" if definitions else f"{question}.", definitions)

    def _points(self, points: Sequence[Point]) -> Iterator[Passage]:
        undefined = ", ".join(code_of(point.at) for point in points if point.value is None)
        opening = f"A side is undefined at ${self._x} = {undefined}$. " if undefined else ""
        defined = (point for point in points if point.value is not None)
        values = [Equation(f"{self._name}({in_full(point.at)})", (point.value,)) for point in defined]
        if values or opening:
            yield Passage(f"{opening}By evaluation," if values else opening.strip(), values)

    def _stretch(self, stretch: Stretch) -> Iterator[Passage]:
        is_whole = self.result.is_of_whole_numbers
        within = f"For ${self._range(Run(stretch.low, stretch.high, is_whole, is_whole and stretch.low == -oo))}$"
        if stretch.difference is None:
            yield Passage(f"{within} a side is undefined, or no case applies.")
            return
        (m,) = map(code_of, stretch.substitution.free_symbols)
        bound = rf"{m} \ge 0" if is_whole else f"{m} > 0"
        yield Passage(
            f"{within}, put ${self._x} = {_in_line(stretch.substitution)}$ with ${bound}$. Then",
            [Equation(f"{self._name}({self._x})", (stretch.difference.as_expr(),))],
        )
        sign = _sign(stretch.sign)
        if not (root := stretch.root):
            constants = " and a positive constant term" if is_whole else ""
            if stretch.difference.number and any(stretch.difference.powers.values()):
                result = "so" if sign == "positive" else "so with the minus sign"
                yield Passage(f"Each polynomial here has positive coefficients{constants}, {result} it is {sign}.")
            return
        decimal = numerals.written(numerals.plain(self.output.digits), root.at)
        there = "a side is undefined" if root.is_pole else f"${self._name}$ is zero"
        others = " Those of the other factors never do." if len(stretch.difference.powers) > 1 else ""
        yield Passage(
            f"The factor ${code_of(root.factor.as_expr())}$ has become a polynomial in ${m}$ whose coefficients "
            f"change sign once.{others} By Descartes' rule of signs it has just one root in this range, "
            f"${self._roots[root.at]} \\approx {decimal}$. There {there}. "
            f"The signs for very small and very large ${m}$ show that ${self._name}$ is {sign} below that root, "
            f"and {_sign(root.sign_above)} above it."
        )

    def _range(self, run: Run) -> str:
        low, high = (self._roots.get(end) or in_full(end) for end in (run.low, run.high))
        above, below = (r"\le" if is_included else "<" for is_included in (run.has_low, run.has_high))
        if run.low == run.high:
            return f"{self._x} = {low}"
        if run.high == oo:
            return self._x if run.low == -oo else f"{self._x} {above.replace('le', 'ge').replace('<', '>')} {low}"
        return f"{self._x} {below} {high}" if run.low == -oo else f"{low} {above} {self._x} {below} {high}"


def _in_line(substitution: Expr) -> str:
    """With a slash for its fraction, and the constant first."""

    def bracketed(part: Expr, is_alone: bool) -> str:
        terms = sorted(sympy.Add.make_args(sympy.expand(part)), key=lambda term: not term.is_number)
        text = " + ".join(in_full(term).replace("*", "") for term in terms).replace("+ -", "- ")
        return text if is_alone or len(terms) == 1 else f"({text})"

    above, below = substitution.as_numer_denom()
    return bracketed(above, True) if below == 1 else f"{bracketed(above, False)}/{bracketed(below, False)}"


def _sign(value: Any) -> str:
    return _SIGNS[None if value is None else int(sympy.sign(value))]


def _row(step: Point | Stretch) -> list[Cell]:
    if isinstance(step, Point):
        value = None if step.value is None else Amount(step.value)
        return [Amount(step.at), Amount(step.at), None, value, _sign(step.value)]
    ends = [Amount(end) if end.is_finite else None for end in (step.low, step.high)]
    signs = _sign(step.sign) + (f", then {_sign(step.root.sign_above)}" if step.root else "")
    return [*ends, Amount(step.substitution), Amount(step.difference.as_expr()) if step.difference else None, signs]
