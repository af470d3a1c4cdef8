"""A student's marks, and the note that explains them."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from riskexact.core.errors import RiskError
from riskexact.core.words import printable
from riskexact.marking.exercise import Judgement

# What each criterion is called in a note, and what holds if it is met.
CRITERIA = {
    "runs": ("Running", "it ends in time, without an error"),
    "layout": ("Layout", "the headings, the labels, the decimals and the spaces are as the exercise asks"),
    "exact_row": ("The row 'Probability'", "it is right to the places shown"),
    "simulated_rows": ("The simulated rows", "they fit the rules, and vary as so many experiments would"),
}


@dataclass(frozen=True)
class Marks:
    """One student's. Each criterion is True, False, or None if it could not be judged."""

    name: str
    judgements: tuple[Judgement, ...]  # in the order of CRITERIA
    warnings: tuple[str, ...] = ()

    @property
    def criteria(self) -> dict[str, bool | None]:
        return {name: judgement.is_met for name, judgement in zip(CRITERIA, self.judgements)}

    @property
    def points(self) -> int:
        return sum(is_met is True for is_met in self.criteria.values())

    @property
    def cause(self) -> str:
        """For each criterion that is not met, its likely cause, or else what was seen."""
        failed = ((name, each) for name, each in zip(CRITERIA, self.judgements) if each.is_met is False)
        return "; ".join(dict.fromkeys(_in_brief(name, each) for name, each in failed))

    @property
    def note(self) -> str:
        """For the student. It has no right figure, and no warning, since those may name a classmate."""
        paragraphs = [f"{printable(self.name)}: {self.points} of {len(CRITERIA)} points"]
        for (title, if_met), (is_met, reason, cause) in zip(CRITERIA.values(), self.judgements):
            word = {True: "right", False: "not yet", None: "not judged"}[is_met]
            hint = f" A likely cause: {cause}." if cause else ""
            text = printable(f"{title}: {word}. {_capitalised(if_met if is_met else reason)}.{hint}")
            paragraphs.append(textwrap.fill(text, 100, subsequent_indent="    "))
        return "\n\n".join(paragraphs) + "\n"


def write_notes(students: Sequence[Marks], folder: Path) -> None:
    """A text file for each. Its name has only letters and a few signs, and so cannot lead out of the folder."""
    taken: set[str] = set()
    for student in students:
        stem = name = re.sub(r"[^\w ,.()+-]|^[ .-]", "_", student.name)[:60]
        while name.casefold() in taken:
            name = f"{stem}-{len(taken)}" if name == stem else f"{name}+"
        taken.add(name.casefold())
        try:
            (path := folder / f"{name}.txt").unlink(missing_ok=True)  # which may be a link
            path.write_text(student.note, encoding="utf-8")
        except OSError as error:
            raise RiskError(f"cannot write the note {printable(str(error.filename))}: {error.strerror}") from None


def _in_brief(criterion: str, judgement: Judgement) -> str:
    if criterion == "exact_row":
        return f"in the exact row, {judgement.cause or judgement.reason}"
    return f"{judgement.reason}: {judgement.cause}" if judgement.cause else judgement.reason


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip(".")
