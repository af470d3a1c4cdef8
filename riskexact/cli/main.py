"""The parser that follows from the commands' declarations. Nothing heavy is imported, so that --help is instant.

Running one command, and turning whatever happens into an exit status.
"""

import argparse
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NoReturn

from riskexact import __version__
from riskexact.cli.commands import COMMANDS
from riskexact.cli.declarations import GROUPS, USERS, Command, Parser, marked, remark, unmarked, whole, wholes
from riskexact.core.errors import RiskError, listed, nearest, quoted
from riskexact.core.files import is_closed_pipe
from riskexact.game.tactics import OPTIONS, flag_of
from riskexact.presentation.output import NUMBER_STYLES

# Of a repeated setting the last counts. With these a user may expect an answer for each, and so is told.
_ONE_ANSWER = ("--chance", "--stop-when", "--roll", "--battle", "--output", "--plot")


def parse(line: Sequence[str]) -> argparse.Namespace:
    """The command and its options. Raises RiskError for a command line that cannot be read."""
    parser, parsers = build()
    args, unknown = parser.parse_known_args(list(map(marked, line)))
    unknown = list(map(unmarked, unknown))
    if args.command is None:
        parser.error(f"unknown option {quoted(unknown[0])}" if unknown else "a command is needed")
    own = parsers[args.command]
    if args.command in GROUPS:
        own.error(f"{args.command} needs one of {listed([name.split()[1] for name in _members(args.command)])}")
    declared = [*COMMANDS[args.command].arguments, *COMMANDS[args.command].details]
    for each in declared:  # argparse ends a list at the first option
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
    """The long options that a command takes."""
    return re.findall(r"--[a-z][a-z-]*", command.format_usage())


def build() -> tuple[Parser, dict[str, Parser]]:
    """The parser, and each command's own by its name."""
    parser = Parser(
        prog="riskexact",
        usage="riskexact [--version] COMMAND ...",
        description=_overview(),
        epilog=_examples(["report", "battle 10 10 --keep 1", "battle --help"]),
    )
    parser.add_argument("--version", action="version", version=f"riskexact {__version__}")
    parsers: dict[str, Parser] = {}
    choices = {"": parser.add_subparsers(dest="command", metavar="COMMAND", prog="riskexact", help=argparse.SUPPRESS)}

    def add(name: str, summary: str, examples: Sequence[str], aliases: Sequence[str] = ()) -> Parser:
        group, _, word = name.rpartition(" ")
        described: dict[str, Any] = {"help": summary, "description": f"Gives {summary}.", "epilog": _examples(examples)}
        parsers[name] = choices[group].add_parser(word, aliases=aliases, **described)
        parsers[name].set_defaults(plot=None, command=name)
        return parsers[name]

    for name, summary in GROUPS.items():
        examples = [COMMANDS[member].examples[0] for member in _members(name)]
        choices[name] = add(name, summary, examples).add_subparsers(metavar="DECISION")
    for name, command in COMMANDS.items():
        _fill(add(name, command.summary, command.examples, command.aliases), command)
    return parser, parsers


def _members(group: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(f"{group} ")]


def _examples(lines: Sequence[str]) -> str:
    return "\n  riskexact ".join(["examples:", *lines])


def _overview() -> str:
    """The commands, under the kind of user that each is mostly for."""
    lines = ["Exact, symbolic probabilities for the dice of Risk."]
    for user in USERS:
        own = {name.split()[0]: command.summary for name, command in COMMANDS.items() if command.user == user}
        lines += ["", f"for {user}:", *(f"  {word:<10}{GROUPS.get(word, summary)}" for word, summary in own.items())]
    return "\n".join(lines)


def _fill(parser: Parser, command: Command) -> None:
    parser.register("type", None, unmarked)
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
    """Every command reads every flag. One that means nothing to it is not shown, and is refused with the reason."""
    for name, option in OPTIONS.items():
        if option.help:
            default = f" (default {command.defaults[name]})" if name in command.defaults else ""
            meaning = option.help + default if command.scope.takes(name) else argparse.SUPPRESS
            kind = whole if option.metavar == "N" else unmarked
            parser.add_argument(flag_of(name), type=kind, metavar=option.metavar, help=meaning)


def _add_rules(parser: Parser, title: str) -> None:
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
    meaning = "other dice for the match-up with that many, as in --matchup d130+2d6 2d28"
    rules.add_argument("--matchup", dest="matchups", nargs=2, action="append", metavar="POOL", help=meaning)
    rules.add_argument("--attacker-must-match", action=switch, help="no attack with fewer dice than the defender's")


def _add_output(parser: Parser, command: Command, tables: Sequence[str]) -> None:
    output = parser.add_argument_group("output")
    output.add_argument("--format", choices=command.formats, help="default: by the ending of --output, or else text")
    output.add_argument("--digits", type=whole, default=5, metavar="N", help="decimal places (default 5)")
    output.add_argument("--numbers", choices=NUMBER_STYLES, help="how to show values")
    output.add_argument("--table", action="append", choices=tables, help="only this table; repeat it for several")
    output.add_argument("--caption", metavar="TEXT", help="a title of your own")
    output.add_argument("--latex-caption", metavar="LATEX", help="a caption that is your own LaTeX")
    output.add_argument("--label", metavar="NAME", help="number the table, figure or equation, for LaTeX's \\ref")
    output.add_argument("--bare", action="store_true", help="the table, formula or axes alone, with no title or note")
    output.add_argument("--standalone", action="store_true", help="a whole LaTeX document")
    output.add_argument("--output", metavar="FILE", help="write here instead of to standard output")
    if command.plot:
        output.add_argument("--plot", metavar="FILE", help=f"draw {command.plot}, as PDF, SVG or PNG")


_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports those signals


def main(words: Sequence[str]) -> int:
    """Run a command line. The status is 0 when done, 1 when a check failed, 2 for bad input or a limit passed."""
    try:
        args = parse(words)
        from riskexact.cli.running import run_command  # only now, so that --help is instant

        return run_command(args)
    except RiskError as error:
        _complain(" ".join(str(error).splitlines()))
        return 2


def run(*first_words: str) -> NoReturn:
    """The whole process: also Ctrl-C, closed streams, our own faults, and a terminal that is not UTF-8."""
    # The library leaves the collector alone, but this process is ours. Importing sympy and
    # filling a table make many objects and no garbage.
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            status = main([*first_words, *sys.argv[1:]])
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except OSError as error:
        status = _PIPE_CLOSED if is_closed_pipe(error) else 2
        if status == 2:
            _complain(f"cannot write the answer: {error.strerror}")
        _discard_output()
    except Exception as error:  # Python would exit with 1, which here means that someone's dice are wrong
        import traceback

        _complain(f"no answer, because of a fault in riskexact itself:\n{''.join(traceback.format_exception(error))}")
        status = 2
    gc.freeze()  # nor is there any to collect on the way out
    sys.exit(status)


def _complain(message: str) -> None:
    with suppress(OSError):
        remark(f"riskexact: {message}")


def _discard_output() -> None:
    """Send what is still buffered nowhere, or Python would try to flush it again and complain."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
