"""The parser of the command line and its help, built from the commands' declarations."""

import argparse
import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import Any, NoReturn

from riskexact import __version__
from riskexact.cli.commands import COMMANDS
from riskexact.cli.declarations import GROUPS, USERS, VALUE_MARK, Command, marked, unmarked, whole, wholes
from riskexact.core.errors import RiskError, listed, nearest, quoted
from riskexact.game.tactics import OPTIONS, flag_of
from riskexact.presentation.output import NUMBER_STYLES

# When an option is repeated, its last value counts. A user who repeats one of these may expect an answer for each
# value, and so gets a remark.
_ONE_ANSWER = ("--chance", "--stop-when", "--roll", "--battle", "--output", "--plot")


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors are RiskErrors that end with the first example of its help."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        example = (self.epilog or "").splitlines()[1].strip()
        as_typed = message.replace(repr(VALUE_MARK)[:-1], "'")  # argparse quotes a bad value with its mark
        raise RiskError(f"{as_typed}; a right form is: {example}")


def parse(line: Sequence[str]) -> argparse.Namespace:
    """Return the parsed command line. Raises RiskError if it cannot be read.

    Besides the arguments, the result has `command`, the command's full name; `tactics`, a dict of the tactics that were
    given; and `overridden`, the repeated options about which the user is to get a remark.
    """
    parser, parsers = build()
    args, unknown = parser.parse_known_args(list(map(marked, line)))
    unknown = list(map(unmarked, unknown))
    if args.command is None:
        parser.error(f"unknown option {quoted(unknown[0])}" if unknown else "a command is needed")
    own = parsers[args.command]
    if args.command in GROUPS:
        own.error(f"{args.command} needs one of {listed([name.split()[1] for name in _members(args.command)])}")
    declared = [*COMMANDS[args.command].arguments, *COMMANDS[args.command].details]
    # argparse ends a list of positional arguments at the first option, so later items arrive as unknown words.
    for each in declared:
        if each.settings.get("nargs") == "+" and not any(word.startswith("--") for word in unknown):
            getattr(args, each.key).extend(unknown)
            unknown = []
    if unknown:
        close = nearest(unknown[0].partition("=")[0], options_of(own))
        hint = f" (did you mean {close[0]}?)" if close and unknown[0].startswith("--") else ""
        own.error(f"{args.command} does not take {quoted(unknown[0])}{hint}")
    given = [word.partition("=")[0] for word in takewhile(lambda word: word != "--", line)]
    adds_up = [each.name for each in declared if each.settings.get("action") == "extend"]
    args.overridden = [option for option in _ONE_ANSWER if given.count(option) > 1 and option not in adds_up]
    args.tactics = {name: value for name in OPTIONS if (value := getattr(args, name, None)) is not None}
    return args


def options_of(command: Parser) -> list[str]:
    """Return the long options that a command's usage line shows."""
    return re.findall(r"--[a-z][a-z-]*", command.format_usage())


@cache  # so that one process can run many command lines quickly
def build() -> tuple[Parser, dict[str, Parser]]:
    """Return the program's parser, and the parser of each command and group by its name."""
    parser = Parser(
        prog="riskexact",
        usage="riskexact [--version] COMMAND ...",
        description=_overview(),
        epilog=_examples(["report", "battle 10 10 --keep 1", "battle --help"]),
    )
    parser.add_argument("--version", action="version", version=f"riskexact {__version__}")
    parsers: dict[str, Parser] = {}
    # The subcommands of the program, under "", and those of each group, under the group's word.
    choices = {"": parser.add_subparsers(dest="command", metavar="COMMAND", prog="riskexact", help=argparse.SUPPRESS)}

    def add(name: str, summary: str, examples: Sequence[str], aliases: Sequence[str] = ()) -> Parser:
        """Add and return the parser of one command or group."""
        group, _, word = name.rpartition(" ")
        described: dict[str, Any] = {"help": summary, "description": f"Gives {summary}.", "epilog": _examples(examples)}
        parsers[name] = choices[group].add_parser(word, aliases=aliases, **described)
        parsers[name].set_defaults(plot=None, command=name)
        return parsers[name]

    for name, summary in GROUPS.items():
        examples = [COMMANDS[member].examples[0] for member in _members(name)]
        choices[name] = add(name, summary, examples).add_subparsers(metavar="DECISION")
    for name, command in COMMANDS.items():
        _add_arguments(add(name, command.summary, command.examples, command.aliases), command)
    return parser, parsers


def _members(group: str) -> list[str]:
    """Return the names of the commands in a group, such as "best stop" in "best"."""
    return [name for name in COMMANDS if name.startswith(f"{group} ")]


def _examples(lines: Sequence[str]) -> str:
    """Return the section of a help text that lists these examples."""
    return "\n  riskexact ".join(["examples:", *lines])


def _overview() -> str:
    """Return the program's description: the commands, listed under the kind of user that each is mostly for."""
    lines = ["Exact, symbolic probabilities for the dice of Risk."]
    for user in USERS:
        own = {name.split()[0]: command.summary for name, command in COMMANDS.items() if command.user == user}
        lines += ["", f"for {user}:", *(f"  {word:<10}{GROUPS.get(word, summary)}" for word, summary in own.items())]
    return "\n".join(lines)


def _add_arguments(parser: Parser, command: Command) -> None:
    """Add all of a command's arguments to its parser: its own, and those that it shares with other commands."""
    parser.register("type", None, unmarked)  # the reader of every value that has no type of its own
    groups: dict[str, Any] = {"": parser}
    for name, settings, group in [*command.arguments, *command.details]:
        if group not in groups:
            groups[group] = parser.add_mutually_exclusive_group()
        groups[group].add_argument(name, **settings)
    if command.compares:
        meaning = "other rules, side by side: one column for each --compare"
        parser.add_argument("--compare", action="append", default=[], metavar="NAME[,NAME]", help=meaning)
    _add_tactics(parser, command)
    if command.rules is not None:
        _add_rules(parser, command.rules)
    if command.tables is not None:
        _add_output(parser, command, command.tables.split())
    waiting = parser.add_argument_group("long work")
    waiting.add_argument("--unlimited", action="store_true", help="lift the limits on work and memory")
    waiting.add_argument("--no-progress", action="store_true", help="show no progress bars")


def _add_tactics(parser: Parser, command: Command) -> None:
    """Add a flag for each of the tactics, which are the options on how a battle is fought, such as `--keep`.

    A flag that has no meaning for the command is added too, but hidden from the help. A user who gives that flag then
    gets an error that says why it does not apply, which helps more than "unknown option".
    """
    for name, option in OPTIONS.items():
        if option.help:
            default = f" (default {command.defaults[name]})" if name in command.defaults else ""
            meaning = option.help + default if command.scope.takes(name) else argparse.SUPPRESS
            kind = whole if option.metavar == "N" else unmarked
            parser.add_argument(flag_of(name), type=kind, metavar=option.metavar, help=meaning)


def _add_rules(parser: Parser, title: str) -> None:
    """Add `--rules` and a flag for each field of `Rules`, under this title in the help."""
    rules = parser.add_argument_group(title)
    rules.add_argument("--rules", action="append", default=[], metavar="NAME[,NAME]", help="see 'riskexact rules'")
    for side, player in (("attack", "attacker"), ("defend", "defender")):
        rules.add_argument(f"--{side}", metavar="POOL", help=f"the most dice that the {player} rolls")
        rules.add_argument(f"--{side}-extra", type=whole, metavar="N", help="dice that need no army and add no pair")
        rules.add_argument(f"--{side}-bonus", type=wholes, metavar="N[,N]", help="added to the highest dice, in order")
    rules.add_argument("--pairs", type=whole, metavar="N", help="the most pairs compared")
    rules.add_argument("--ties", choices=("defender", "attacker"), help="who wins equal dice")
    switch = argparse.BooleanOptionalAction
    rules.add_argument("--clamp", action=switch, help="keep a die with a bonus within the side's faces")
    rules.add_argument("--defender-chooses", action=switch, help="the defender picks dice after seeing the throw")
    meaning = "other dice for both sides, whenever just these numbers of dice meet, as in --matchup d130+2d6 2d28"
    rules.add_argument("--matchup", dest="matchups", nargs=2, action="append", metavar="POOL", help=meaning)
    rules.add_argument("--attacker-must-match", action=switch, help="no attack with fewer dice than the defender's")


def _add_output(parser: Parser, command: Command, tables: Sequence[str]) -> None:
    """Add the options that say how and where the answer is written."""
    output = parser.add_argument_group("output")
    output.add_argument("--format", choices=command.formats, help="default: by the ending of --output, or else text")
    output.add_argument("--digits", type=whole, default=5, metavar="N", help="decimal places (default 5)")
    output.add_argument("--numbers", choices=NUMBER_STYLES, help="how to show values")
    output.add_argument("--table", action="append", choices=tables, help="show only this table; may be repeated")
    output.add_argument("--caption", metavar="TEXT", help="a title of your own")
    output.add_argument("--latex-caption", metavar="LATEX", help="a caption that is your own LaTeX")
    output.add_argument("--label", metavar="NAME", help="number the table, figure or equation, for LaTeX's \\ref")
    output.add_argument("--bare", action="store_true", help="the table, formula or axes alone, with no title or note")
    output.add_argument("--standalone", action="store_true", help="a whole LaTeX document")
    output.add_argument("--output", metavar="FILE", help="write here instead of to standard output")
    if command.plot:
        output.add_argument("--plot", metavar="FILE", help=f"draw {command.plot}, as PDF, SVG or PNG")
