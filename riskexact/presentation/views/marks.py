"""The marks of a class."""

import textwrap
from functools import cached_property
from pathlib import Path

from riskexact.core.errors import plural, printable
from riskexact.core.numerals import aligned
from riskexact.marking.marks import CRITERIA, Marking
from riskexact.presentation.document import Cell, Column, Table
from riskexact.presentation.formats.data import write_csv
from riskexact.presentation.setting import Setting, roll_setting
from riskexact.presentation.views.base import View

_WORDS = {True: "yes", False: "no", None: "not judged"}
_BYTE_ORDER_MARK = "\ufeff"  # without which Excel does not read UTF-8


class MarkingView(View[Marking], shows=[Marking]):
    title = "Marks"

    @cached_property
    def setting(self) -> Setting:
        marking = self.result
        dice = roll_setting(marking.question, alpha=marking.alpha, runs=marking.runs, unmarked=list(marking.unmarked))
        sentences = [
            f"Each program gets {plural(marking.runs, 'run')}. A right one loses the point for its simulated rows "
            f"with a chance of at most {marking.alpha:g}."
        ]
        if any(student.warnings for student in marking.students):
            sentences.append("A warning accuses nobody, and costs no point.")
        return dice._replace(sentences=[*self._unmarked, *dice.sentences, *sentences])

    def tables(self) -> list[Table]:
        is_json = self.output.format == "json"
        rows: list[list[Cell]] = [
            [
                student.name,
                *(is_met if is_json else _WORDS[is_met] for is_met in student.criteria.values()),
                student.points,
                student.cause,
                ("\n" if is_json else "; ").join(student.warnings),
            ]
            for student in self.result.students
        ]
        keys = "name", *CRITERIA, "points", "cause", "warnings"
        return [Table("students", "", [Column(key, key.replace("_", " ")) for key in keys], rows)]

    def own_layout(self) -> str | None:
        """As plain text, the causes and warnings stand below the marks."""
        document = self.document()
        if self.output.format == "csv":
            self.remarks += map(printable, self._unmarked)
            return _BYTE_ORDER_MARK + write_csv(document, self.output)
        if self.output.format != "text":
            return None
        table = document.main_table
        headings = [column.heading for column in table.columns[:-2]]
        rows = [[printable(str(cell)) for cell in row[:-2]] for row in table.rows]
        lines = [printable(document.title), "", *aligned(headings, rows, [each != "points" for each in headings]), ""]
        for student in self.result.students:
            remarks = filter(None, [student.cause, *(f"warning: {warning}" for warning in student.warnings)])
            lines += (
                textwrap.fill(printable(f"{student.name}: {each}"), 100, subsequent_indent="    ") for each in remarks
            )
        notes = (textwrap.fill(printable(sentence), 100) for sentence in document.setting)
        return "\n".join([*lines, *[""] * bool(lines[-1]), *notes]).strip("\n") + "\n"

    def was_read_from(self, path: str) -> bool:
        place = Path(path).resolve()
        own = (student.folder or student.program for student in self.result.work)
        programs = (student.program for student in self.result.work)  # which may be links
        return any(place.is_relative_to(each.resolve()) for each in (*own, *programs))

    @property
    def _unmarked(self) -> list[str]:
        names = ", ".join(self.result.unmarked)
        return [f"Not marked, since they hold no {self.result.file}: {names}."] if names else []
