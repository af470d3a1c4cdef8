"""The verdict on one file, which the checks of logs, of tables of odds and of students' tables all return."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Verdict:
    """What was found in one file: in a word, in a line, and in detail. A warning does not change the word."""

    word: Literal["consistent", "inconsistent", "unreadable"]
    summary: str
    details: tuple[str, ...] = ()
    trials: int | None = None  # the number of trials behind the file's figures, if they are a sample or all cases
    warnings: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()  # the known mistakes that explain the figures
    # The simulated rows of a student's table, if they all fit. They are compared with those of the other students.
    simulated_rows: tuple[Any, ...] = field(default=(), repr=False, compare=False)

    @property
    def status(self) -> int:
        """The exit status: 0 if the file is consistent, 1 if it is inconsistent, and 2 if it is unreadable."""
        return ("consistent", "inconsistent", "unreadable").index(self.word)
