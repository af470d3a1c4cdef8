"""`roll`: one roll, and the working behind it."""

from argparse import Namespace

from riskexact.cli import options
from riskexact.cli.delivery import Answer
from riskexact.exact.rolls import Roll
from riskexact.exact.working import by_throw
from riskexact.model.distribution import Losses
from riskexact.model.errors import LimitError
from riskexact.model.questions import RollQuestion
from riskexact.model.rules import Matchup, require_numeric
from riskexact.output.document import Amount, Cell, Column, Document, Table, facts

LOSSES = [Column("attacker_loses", "attacker loses"), Column("defender_loses", "defender loses")]
_PAIRS_OF_SHORT_FORMULAS = 3


def answer(args: Namespace) -> Answer:
    question = RollQuestion.read(args.attack_pool, args.defend_pool, options.rules_of(args))
    matchup = question.matchup
    shows_working = args.by_throw or args.table == "by_throw"
    if shows_working or args.plot:
        require_numeric(question.rules, "--by-throw" if shows_working else "--plot")
    tables = [_working(matchup)] if shows_working else []
    roll = Roll(question)
    tables += [Table("outcomes", "", outcome_columns(roll), outcome_rows(roll)), _means(roll)]
    if roll.limit:
        rows = [[*losses, chance] for losses, chance in roll.limit.items()]
        tables.append(Table("limits", "As the number of sides grows", [*LOSSES, Column("limit", "limit")], rows))
    remarks = []
    for key, make in (("pair_chances", _pair_chances), ("independent", _independent)):
        if args.table == key:
            tables.append(make(roll))
        elif args.table is None and key == "independent" and roll.valid and roll.pairs > _PAIRS_OF_SHORT_FORMULAS:
            remarks.append("The formulas for independent pairs are long; --table independent asks for them.")
        elif args.table is None and roll.pairs > 1:
            try:
                tables.append(make(roll))
            except LimitError as error:
                remarks.append(f"The table {key} is left out: {error}.")
    parts = options.with_validity(options.roll_setting(args, question), roll.valid)
    document = Document(f"One roll: {matchup.attack} against {matchup.defend}", tables, **parts)
    bars = {f"{lost}, {won}": chance for (lost, won), chance in roll.items()}
    return Answer(
        document, None, lambda plots: plots.labelled_bars(bars, "armies lost: attacker, defender"), "\n".join(remarks)
    )


def outcome_columns(*rolls: Roll) -> list[Column]:
    cases = [Column("cases", "cases")] if all(roll.cases for roll in rolls) else []
    return [*LOSSES, *cases, Column("probability", "chance")]


def outcome_rows(roll: Roll, with_cases: bool = True) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for lost in range(roll.pairs + 1):
        losses = Losses(lost, roll.pairs - lost)
        cases = [f"{roll[losses] * roll.cases} of {roll.cases}"] if with_cases and roll.cases else []
        rows.append([*losses, *cases, roll[losses]])
    return rows


def _means(roll: Roll) -> Table:
    lost, won = roll.expected_losses
    rows = [
        ("expected_losses.attacker", "expected losses, attacker", Amount(lost)),
        ("expected_losses.defender", "expected losses, defender", Amount(won)),
        ("attacker_share", "attacker's share of the pairs", roll.attacker_share),
    ]
    return facts("summary", "", rows)


def _pair_chances(roll: Roll) -> Table:
    columns = [Column("pair", "pair"), Column("attacker_wins", "attacker wins")]
    return Table("pair_chances", "Each pair on its own, highest first", columns, list(enumerate(roll.pair_chances, 1)))


def _independent(roll: Roll) -> Table:
    rows = [[*losses, chance] for losses, chance in roll.if_independent.items()]
    title = "If the pairs were independent, which they are not"
    return Table("independent", title, [*LOSSES, Column("if_independent", "would be")], rows)


def _working(matchup: Matchup) -> Table:
    splits = by_throw(matchup)
    products = [[split.ways * weight for weight in split.defender] for split in splits]
    totals = [sum(column) for column in zip(*products)]
    rows: list[list[Cell]] = [
        [",".join(map(str, split.throw)), split.ways, *split.defender, *cases] for split, cases in zip(splits, products)
    ]
    rows.append(["total", sum(split.ways for split in splits), *[None] * len(totals), *totals])
    what = "throw" if matchup.pairs > 1 else "highest die"
    columns = [Column("throw", what + (" after bonuses" if matchup.attack.bonus else "")), Column("ways", "ways")]
    columns += [Column(f"split_{won}", f"split {won}") for won in range(len(totals))]
    columns += [Column(f"cases_{won}", f"cases {won}") for won in range(len(totals))]
    title = (
        f"Split n: of the defender's {sum(splits[0].defender)} throws, those that lose n armies. "
        f"Cases n: ways times split, of {sum(totals)} in all."
    )
    return Table("by_throw", title, columns, rows)
