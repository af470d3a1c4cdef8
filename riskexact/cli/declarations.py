"""How the words of a command line are read, and how a remark is written.

What there is to say about a command. The parser, the help and the running of it all follow from that.
"""

import argparse
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from riskexact.core.errors import RiskError, quoted
from riskexact.game.tactics import Scope
from riskexact.presentation.output import FORMATS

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


Answer = Callable[[Namespace], Any]

USERS = TEACHER, AUTHOR, PROGRAMMER, PLAYER = "a teacher or student", "an author", "a programmer", "a player"


class Argument(NamedTuple):
    """A name or a flag, and what argparse's `add_argument` takes with it. Those of one `group` exclude each other."""

    name: str
    settings: dict[str, Any]
    group: str = ""

    @property
    def key(self) -> str:
        return self.name.lstrip("-").replace("-", "_")


def argument(name: str, help: str | None = None, group: str = "", **settings: Any) -> Argument:
    return Argument(name, {"help": help, **settings}, group)


def switch(name: str, help: str, group: str = "") -> Argument:
    return argument(name, help, group, action="store_true")


def repeated(name: str, help: str, **settings: Any) -> Argument:
    return argument(name, help, action="append", default=[], **settings)


@dataclass(frozen=True)
class Command:
    """One command. Unless `tables` is None, what `answer` returns goes to `rx.render` with the output options."""

    answer: Answer  # one call of the public API. Besides the arguments, it finds the given `tactics` as a dict
    name: str  # such as "battle" or "best stop"
    summary: str
    user: str  # under whom --help lists it
    examples: Sequence[str]
    scope: Scope  # which of the tactics it takes, and why not the others
    tables: str | None  # the keys that --table can pick, with spaces between
    arguments: Sequence[Argument] = ()
    details: Sequence[Argument] = ()  # options that go to the result's view, and not to the question
    plot: str = ""  # what --plot draws, if anything
    compares: bool = False  # whether it takes --compare; its view must then be a ComparableView
    rules: str | None = "rules (a flag overrides a name)"  # the heading of --rules and its flags, if it takes them
    formats: Sequence[str] = FORMATS
    aliases: Sequence[str] = ()
    defaults: Mapping[str, int] = field(default_factory=dict)  # of the tactics, where they are not the usual ones
    finish: Callable[[Namespace, Any], int] = lambda args, result: 0  # runs last, and gives the exit status


COMMANDS: dict[str, Command] = {}
GROUPS = {"best": "the best stop, assault, defence or conquest"}  # first words of several commands, and their summaries


def command(name: str, summary: str, **about: Any) -> Callable[[Answer], Answer]:
    """Declare the decorated function to be a command's `answer`. `about` gives the other fields of `Command`."""

    def declare(answer: Answer) -> Answer:
        COMMANDS[name] = Command(answer, name, summary, **about)
        return answer

    return declare
