"""A closed form for a battle."""

from functools import cached_property

from riskexact.formulas.closed_forms import Formula
from riskexact.presentation.document import Amount, Table, facts
from riskexact.presentation.setting import Setting, fighting_setting
from riskexact.presentation.views.base import View


class FormulaView(View[Formula]):
    @property
    def title(self) -> str:
        if self.result.armies is None:
            return "The win chance's generating function, in x for attackers and y for defenders, each from 1"
        return "The attacker's chance in a battle of {} v {}".format(*self.result.armies)

    @cached_property
    def setting(self) -> Setting:
        return fighting_setting(self.result.rules, self.result.stop).valid_for(self.result.valid)

    def tables(self) -> list[Table]:
        formula = self.result
        if formula.armies is None:
            tables = [
                facts("formula", "", [("generating_function", "generating function", Amount(formula.expression))])
            ]
        else:
            tables = [facts("formula", "", [("win", "attacker wins", formula.expression)])]
        if formula.loss_ratio is not None:
            label = "attackers lost per defender, in the long run"
            tables.append(facts("long_run", "", [("loss_ratio", label, Amount(formula.loss_ratio))]))
        return tables
