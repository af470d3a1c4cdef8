"""The verdicts on someone else's files."""

import os
import textwrap
from collections import Counter
from functools import cached_property

from riskexact.core.errors import printable
from riskexact.core.files import is_among
from riskexact.files.coincidences import CLASS
from riskexact.files.verdict import Verdict
from riskexact.files.verify import Verification
from riskexact.game.questions import RollQuestion
from riskexact.presentation.document import Cell, Column, Table
from riskexact.presentation.setting import Setting, battle_setting, roll_setting, rules_as_data, rules_sentence
from riskexact.presentation.views.base import View


class VerificationView(View[Verification], shows=[Verification]):
    title = "Verdicts"

    @cached_property
    def setting(self) -> Setting:
        question, alpha = self.result.question, self.result.alpha
        sentences = [f"Right dice are called inconsistent with a chance of at most {alpha:g} a file."]
        if isinstance(question, RollQuestion) and self.result.kind == "rolls":
            subject = Setting([rules_sentence(question.rules)], {"rules": rules_as_data(question.rules)})
        elif isinstance(question, RollQuestion):
            subject = roll_setting(question)
        elif self.result.kind == "odds":
            subject = battle_setting(question, with_armies=False)
            sentences *= any(verdict.trials for verdict in self.result.verdicts)  # nothing else is left to chance
        else:
            subject = battle_setting(question)
            subject = subject._replace(sentences=["Battle: {} against {}.".format(*question.start), *subject.sentences])
        if any(verdict.warnings for verdict in self.result.verdicts):
            sentences.append(f"A warning is no proof. An honest class of {CLASS} gets one in at most one run in 20.")
        return Setting([*subject.sentences, *sentences], {**subject.data, "alpha": alpha}, subject.hints)

    def tables(self) -> list[Table]:
        is_json = self.output.format == "json"
        names = ["file", "verdict", "trials", "summary", *["details", "warnings"] * is_json]
        rows: list[list[Cell]] = []
        for path, verdict in zip(self.result.files, self.result.verdicts):
            apart = [verdict.summary, "\n".join(verdict.details), "\n".join(verdict.warnings)]
            rows.append([path, verdict.word, verdict.trials, *(apart if is_json else [_with_causes(verdict)])])
        return [Table("files", "", [Column(name, name) for name in names], rows)]

    def own_layout(self) -> str | None:
        """As plain text, each file has a line, with the evidence below it."""
        if self.output.format != "text":
            return None
        lines, verdicts = [], self.result.verdicts
        for path, verdict in zip(self.result.files, verdicts):
            lines.append(printable(f"{path}: {verdict.word}: {_in_one_line(verdict)}"))
            lines += (textwrap.indent(detail, "    ") for detail in verdict.details)
        if len(verdicts) > 1:
            tally, warned = Counter(verdict.word for verdict in verdicts), sum(bool(v.warnings) for v in verdicts)
            counts = ", ".join(f"{tally[word]} {word}" for word in sorted(tally))
            lines += ["", f"{len(verdicts)} files: {counts}" + f"; {warned} with a warning" * bool(warned)]
        notes = filter(None, [self.output.caption, *self.document().setting])
        return "\n".join([*lines, "", *map(printable, notes), ""])

    def was_read_from(self, path: str) -> bool:
        is_named = os.path.realpath(path) in (os.path.realpath(name) for name in self.result.files if "\0" not in name)
        return (is_named and os.path.isfile(path)) or is_among(path, self.result.file_ids)


def _with_causes(verdict: Verdict) -> str:
    """A table has no room for the details, but whoever marks a class wants the cause."""
    line = _in_one_line(verdict)
    return f"{line}. Likely cause: {'; or '.join(verdict.causes)}" if verdict.causes else line


def _in_one_line(verdict: Verdict) -> str:
    return ". Warning: ".join([verdict.summary, *verdict.warnings])
