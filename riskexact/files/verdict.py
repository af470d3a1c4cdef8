"""What was found in one file."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Verdict:
    """What was found in one file: in a word, in a line, and in detail. A warning does not change the word."""

    word: Literal["consistent", "inconsistent", "unreadable"]
    summary: str
    details: tuple[str, ...] = ()
    trials: int | None = None
    warnings: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()  # the known mistakes that explain the figures

    @property
    def status(self) -> int:
        return ("consistent", "inconsistent", "unreadable").index(self.word)
