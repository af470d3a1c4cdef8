"""`report`: the checked five-decimal table."""

from argparse import Namespace
from types import ModuleType
from typing import Any

from riskexact.cli import options
from riskexact.cli.delivery import Answer
from riskexact.model import inputs, limits
from riskexact.model.questions import RollQuestion
from riskexact.model.writing import in_full
from riskexact.output import setting
from riskexact.output.document import Cell, Column, Document, Table
from riskexact.report import CheckFailed, Report, make_report


def answer(args: Namespace) -> Answer:
    question = RollQuestion.read(args.attack_pool, args.defend_pool, options.rules_of(args))
    limits.REPORT_ROWS.check(len(args.trials))
    trials = [inputs.whole(count, "each of --trials", 1) for count in args.trials]
    try:
        report = make_report(question, trials, inputs.seed(args.seed))
    except CheckFailed as failure:
        return Answer(remark=f"riskexact: check failed, so there is no table: {failure}", status=1)
    parts = options.roll_setting(args, question)
    parts["data"] |= {"seed": report.seed, "trials": trials}
    document = Document("Simulated and exact chances of one roll", [_table(report, args)], **parts)
    is_plain = args.format == "text" and args.numbers is None and args.caption is None
    dice = f"{setting.roll_in_words(question.matchup)}; rules: {options.roll_label(args, question)}"
    return Answer(
        document,
        report.text(args.digits, args.exact) if is_plain else None,
        lambda plots: _draw(plots, report),
        f"Checked ({dice}): {report.what_was_checked()}.",
    )


def _table(report: Report, args: Namespace) -> Table:
    chances = [report.roll[losses] for losses in report.columns]
    rows: list[list[Cell]] = [[name, *row] for name, row in [*report.frequencies(), ("Probability", chances)]]
    if args.exact and args.format != "json":
        rows.append(["Exact", *map(in_full, chances)])
    columns = [Column("row", ""), *(Column(name.lower(), name) for name in report.columns.values())]
    return Table("rows", "", columns, rows, "decimal")


def _draw(plots: ModuleType, report: Report) -> Any:
    run = max(report.runs, key=len)
    counts = {name: [tally[losses] for tally in run] for losses, name in report.columns.items()}
    chances = {name: report.roll[losses] for losses, name in report.columns.items()}
    return plots.convergence([tally.total() for tally in run], counts, chances)
