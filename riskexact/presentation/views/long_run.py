"""The long-run ratio of losses against a defender who chooses, and the rule that achieves it."""

from functools import cached_property
from typing import Any

from riskexact.core import numerals
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_short
from riskexact.formulas.long_run import LongRunDefence
from riskexact.presentation.document import Amount, Cell, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, rules_as_data, rules_sentence
from riskexact.presentation.views.base import View
from riskexact.presentation.views.choosing_defender import response_in_words


class LongRunView(View[LongRunDefence], shows=[LongRunDefence]):
    title = "Large battles against a defender who chooses"

    def __init__(self, result: LongRunDefence, output: Output, chance: Any = None) -> None:
        super().__init__(result, output)
        if chance:
            raise RiskError("there is no normal approximation here for a defender who chooses; leave out --chance")

    @cached_property
    def setting(self) -> Setting:
        data = {"rules": rules_as_data(self.result.rules), "rule": response_in_words(self.result.response)}
        return Setting([rules_sentence(self.result.rules)], data)

    def lead(self) -> list[str]:
        return long_run_in_words(self.result, self.output.digits)

    def tables(self) -> list[Table]:
        label = "attackers lost per defender, in the long run"
        rows: list[tuple[str, str, Cell]] = [("loss_ratio", label, Amount(self.result.loss_ratio))]
        return [facts("constants", "", rows)]


def long_run_in_words(defence: LongRunDefence, digits: int) -> list[str]:
    ratio = defence.loss_ratio
    return [
        "In the long run the attacker loses most for each defender if the defender rolls "
        f"{response_in_words(defence.response)}.",
        f"That ratio is {in_short(ratio)}"
        + f", or about {numerals.written(numerals.plain(digits), ratio)}" * (not ratio.is_Integer)
        + ".",
    ]
