"""A closed form for a battle."""

import re
from functools import cached_property

import sympy

from riskexact.battles.quantities import QUANTITIES
from riskexact.core import numerals
from riskexact.formulas.closed_forms import BothArmies, Formula
from riskexact.presentation.document import Amount, Cell, Equation, Passage, Table, facts
from riskexact.presentation.formats.display_printer import code_of
from riskexact.presentation.setting import Setting, fighting_setting
from riskexact.presentation.views.base import View

_LETTERS = {"win": "W", "attacker_losses": "L_A", "defender_losses": "L_D", "rolls": "R"}


class FormulaView(View[Formula], shows=[Formula]):
    @property
    def title(self) -> str:
        return self.typeset_title.replace("$", "")

    @property
    def typeset_title(self) -> str:
        if self.result.armies is None:
            return "The win chance's generating function, in $x$ for attackers and $y$ for defenders, each from 1"
        what = "attacker's chance" if self.result.of == "win" else QUANTITIES[self.result.of].meaning
        a, d = (f"${n}$" if re.fullmatch("[A-Za-z]", str(n)) else str(n).replace("$", "") for n in self.result.armies)
        armies = f"attackers without end against {d}" if self.result.armies[0] is sympy.oo else f"{a} v {d}"
        return f"The {what} in a battle of {armies}"

    @cached_property
    def setting(self) -> Setting:
        return fighting_setting(self.result.rules, self.result.tactics).valid_for(self.result.valid)

    def tables(self) -> list[Table]:
        formula, label = self.result, "attackers lost per defender, in the long run"
        is_typeset = self.output.format in ("latex", "markdown")
        passages = self._in_both_armies(formula.parts) if formula.parts else [self._displayed()] * is_typeset
        tables = [facts("formula", "", [self._fact()], passages)]
        if (ratio := formula.loss_ratio) is not None:
            decimal = numerals.written(numerals.plain(self.output.digits), ratio) * (not ratio.is_Integer)
            sentence = "In the long run the attacker loses $\\rho$ armies for each defender, where"
            passages = [Passage(sentence, [Equation("\\rho", (ratio,), decimal=decimal)])] * is_typeset
            tables.append(facts("long_run", "", [("loss_ratio", label, Amount(ratio))], passages))
        return tables

    def _fact(self) -> tuple[str, str, Cell]:
        formula = self.result
        if formula.armies is None:
            return "generating_function", "generating function", Amount(formula.expression)
        if formula.of == "win":
            return "win", "attacker wins", formula.expression
        return formula.of, QUANTITIES[formula.of].meaning, Amount(formula.expression)

    def _displayed(self) -> Passage:
        formula, value = self.result, self.result.expression
        name = (
            "G(x, y)"
            if formula.armies is None
            else f"{_LETTERS[formula.of]}({', '.join(map(code_of, formula.armies))})"
        )
        write = (
            numerals.guarded(self.output.digits, distance=False)
            if formula.of == "win"
            else numerals.plain(self.output.digits)
        )
        decimal = numerals.written(write, value) if value.is_Rational and not value.is_Integer else ""
        return Passage("", [Equation(name, (value,), decimal=decimal)], is_result=True)

    def _in_both_armies(self, parts: BothArmies) -> list[Passage]:
        (least_a, least_d), floor = parts.corner.start, parts.corner.tactics.floor
        a, d, m, i = map(code_of, (parts.a, parts.d, *parts.indices[:2]))
        least = {a: max(least_a, least_d)} if a == d else {a: least_a, d: least_d}
        bounds = " and ".join(f"${letter} \\ge {armies}$" for letter, armies in least.items())
        passages = [
            Passage(
                f"For {bounds} both sides roll all their dice. Summing over the rolls before the last such one gives",
                [Equation(f"W({a}, {d})", (sympy.Add(*parts.exits),))],
                is_result=True,
            ),
            Passage(
                f"Here $c({m}, {i})$ is the chance that the attacker loses ${i}$ armies in ${m}$ such rolls, "
                "with a binomial coefficient taken as 0 outside its range:",
                [Equation(f"c({m}, {i})", (parts.losing,))],
            ),
            Passage(
                "In one such roll, the attacker loses $t$ armies with the chance $p_t$:",
                [Equation(code_of(name), (chance,)) for name, chance in parts.chances.items()],
            ),
        ]
        edges = [Equation(code_of(name), (formula,)) for name, formula in parts.edges.items()]
        beaten = f"With ${a} \\le {floor}$ the chance is 0. " * bool(floor)
        sentence = f"{beaten}Where a side is short of dice, and for every number of the other side's armies,"
        return [*passages, Passage(sentence, edges) if edges else Passage(beaten)]
