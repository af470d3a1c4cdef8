"""The verdicts on someone else's files."""

import os
import textwrap
from collections import Counter
from functools import cached_property

from riskexact.game.questions import RollQuestion
from riskexact.presentation.document import Cell, Column, Table, printable
from riskexact.presentation.setting import Setting, battle_setting, roll_setting
from riskexact.presentation.views.base import View
from riskexact.verification.readers.folders import file_id
from riskexact.verification.verify import Verification


class VerificationView(View[Verification]):
    title = "Verdicts"

    @cached_property
    def setting(self) -> Setting:
        question, alpha = self.result.question, self.result.alpha
        if isinstance(question, RollQuestion):
            subject, sentences = roll_setting(question), []
        else:
            subject, sentences = battle_setting(question), ["Battle: {} against {}.".format(*question.start)]
        false_alarms = f"Right dice are called inconsistent with a chance of at most {alpha:g} a file."
        return Setting([*sentences, *subject.sentences, false_alarms], {**subject.data, "alpha": alpha}, subject.hints)

    def tables(self) -> list[Table]:
        has_details = self.output.format == "json"
        names = ["file", "verdict", "trials", "summary", *["details"] * has_details]
        rows: list[list[Cell]] = [
            [path, verdict.word, verdict.trials, verdict.summary, *["\n".join(verdict.details)] * has_details]
            for path, verdict in zip(self.result.files, self.result.verdicts)
        ]
        return [Table("files", "", [Column(name, name) for name in names], rows)]

    def own_layout(self) -> str | None:
        """As plain text, each file has a line, with the evidence below it."""
        if self.output.format != "text":
            return None
        lines, verdicts = [], self.result.verdicts
        for path, verdict in zip(self.result.files, verdicts):
            lines.append(printable(f"{path}: {verdict.word}: {verdict.summary}"))
            lines += (textwrap.indent(detail, "    ") for detail in verdict.details)
        if len(verdicts) > 1:
            tally = Counter(verdict.word for verdict in verdicts)
            lines += ["", f"{len(verdicts)} files: " + ", ".join(f"{tally[word]} {word}" for word in sorted(tally))]
        notes = filter(None, [self.output.caption, *self.document().setting])
        return "\n".join([*lines, "", *map(printable, notes), ""])

    def was_read_from(self, path: str) -> bool:
        is_named = os.path.realpath(path) in (os.path.realpath(name) for name in self.result.files if "\0" not in name)
        return os.path.isfile(path) and (is_named or file_id(os.stat(path)) in self.result.file_ids)
