"""`verify`: a verdict on each of someone else's files."""

import os
import sys
import textwrap
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

from riskexact.checks.verdicts import Verdict, verify_log, verify_table
from riskexact.cli import options
from riskexact.cli.delivery import Answer
from riskexact.exact.rolls import Roll
from riskexact.model.errors import RiskError
from riskexact.model.progress import progress
from riskexact.model.questions import RollQuestion
from riskexact.model.rules import require_numeric
from riskexact.output.document import Column, Document, Table, printable
from riskexact.trials.significance import read_alpha
from riskexact.trials.text import lines_of

Check = Callable[[Iterator[str]], Verdict]


def answer(args: Namespace) -> Answer:
    paths = [path for given in args.files for path in _expanded(given)]
    if args.output is not None and os.path.realpath(args.output) in map(os.path.realpath, paths):
        raise RiskError("--output would replace one of the files to check; write it elsewhere")
    check, parts = _check(args, read_alpha(args.alpha))
    verdicts = [(path, _verdict(path, check)) for path in progress(paths, "files")]
    parts["setting"].append(f"Right dice are called inconsistent with a chance of at most {args.alpha:g} a file.")
    parts["data"]["alpha"] = args.alpha
    columns = [Column(name, name) for name in ("file", "verdict", "trials", "summary")]
    rows = [[path, verdict.word, verdict.trials, verdict.summary] for path, verdict in verdicts]
    if args.format == "json":
        columns.append(Column("details", "details"))
        rows = [[*row, "\n".join(verdict.details)] for row, (_, verdict) in zip(rows, verdicts)]
    unreadable = [printable(f"riskexact: {path}: {v.summary}") for path, v in verdicts if v.word == "unreadable"]
    return Answer(
        Document("Verdicts", [Table("files", "", columns, rows)], **parts),
        _text(verdicts, [args.caption or "", *parts["setting"]]) if args.format == "text" else None,
        # On a terminal the verdicts already say it.
        remark="\n".join(unreadable) if args.output or not sys.stdout.isatty() else None,
        status=max(verdict.status for _, verdict in verdicts),
    )


def _check(args: Namespace, alpha: float) -> tuple[Check, dict[str, Any]]:
    if args.battle:
        from riskexact.exact.battles import Battle  # rolls need no networkx

        fought = options.battle_of(args, *args.battle)
        require_numeric(fought.rules, "verify")
        losses, (attackers, defenders) = Battle(fought).losses, args.battle
        parts = options.battle_setting(args, attackers=attackers, defenders=defenders)
        parts["setting"].insert(0, f"Battle: {attackers} against {defenders}.")
        return lambda lines: verify_log(lines, fought, losses, alpha), parts
    options.refuse_stops(args, "a roll")
    attack, defend = args.roll or (None, None)
    question = RollQuestion.read(attack, defend, options.rules_of(args))
    require_numeric(question.rules, "verify")
    roll, parts = Roll(question), options.roll_setting(args, question)
    if args.roll:
        return lambda lines: verify_log(lines, question, roll, alpha), parts
    return lambda lines: verify_table(lines, roll.pairs, roll, alpha), parts


def _expanded(path: str) -> list[str]:
    """A folder stands for every file in it and below it that is not hidden. An empty one stands for itself."""
    found = []
    for folder, folders, names in os.walk(path) if path != "-" else ():
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")]
    return found or [path]


def _verdict(path: str, check: Check) -> Verdict:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            return check(lines_of(stream))
    except IsADirectoryError:
        return Verdict("unreadable", "the folder has no files")
    except OSError as error:
        return Verdict("unreadable", error.strerror or str(error))
    except RiskError as error:
        return Verdict("unreadable", str(error))


def _text(verdicts: list[tuple[str, Verdict]], notes: list[str]) -> str:
    lines = []
    for path, verdict in verdicts:
        lines.append(printable(f"{path}: {verdict.word}: {verdict.summary}"))
        lines += (textwrap.indent(detail, "    ") for detail in verdict.details)
    if len(verdicts) > 1:
        tally = Counter(verdict.word for _, verdict in verdicts)
        lines += ["", f"{len(verdicts)} files: " + ", ".join(f"{tally[word]} {word}" for word in sorted(tally))]
    return "\n".join([*lines, "", *map(printable, filter(None, notes)), ""])
