"""How the words of a command line are read, and how a remark is written."""

import argparse
import re
import sys
from typing import Any, NoReturn

from riskexact.core.errors import RiskError, quoted

_VALUE_MARK = "\0"  # no word of a real command line holds it


class Parser(argparse.ArgumentParser):
    """A parser whose errors are RiskErrors that show an example."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        example = (self.epilog or "").splitlines()[1].strip()
        raise RiskError(f"{message.replace(repr(_VALUE_MARK)[:-1], chr(39))}; a right form is: {example}")


def marked(word: str) -> str:
    """Mark a word such as -1,-1 as a value, which argparse would take for an option."""
    return _VALUE_MARK + word if re.match(r"-[\d.]", word) else word


def unmarked(word: str) -> str:
    return word.removeprefix(_VALUE_MARK)


def whole(word: str) -> int:
    if not re.fullmatch(r"\s*[-+]?\d{1,100}\s*", unmarked(word), re.ASCII):
        raise argparse.ArgumentTypeError(f"{quoted(unmarked(word))} is not a whole number")
    return int(unmarked(word))


def wholes(word: str) -> list[int]:
    return [whole(part) for part in word.split(",")]


def words(word: str) -> list[str]:
    return unmarked(word).split(",")


def number(word: str) -> float:
    return float(unmarked(word))


def remark(text: str) -> None:
    if sys.stderr is not None:  # or print would fall back on standard output
        print(text, file=sys.stderr)
