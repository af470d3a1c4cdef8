"""`table`: every dice match-up, or the grid of win chances."""

from argparse import Namespace
from itertools import product

from riskexact.cli import options
from riskexact.cli.commands.roll import outcome_columns, outcome_rows
from riskexact.cli.delivery import Answer
from riskexact.exact.rolls import Roll, check_rolls
from riskexact.model import inputs, limits
from riskexact.model.errors import RiskError
from riskexact.model.progress import progress
from riskexact.model.questions import RollQuestion
from riskexact.output import setting
from riskexact.output.document import Amount, Column, Document, Table

_USUAL_ARMIES = 10
_MEANS = [Column("attacker_loses", "attacker"), Column("defender_loses", "defender"), Column("attacker_share", "share")]


def answer(args: Namespace) -> Answer:
    return _rolls(args) if args.kind == "rolls" else _battles(args)


def _rolls(args: Namespace) -> Answer:
    options.refuse_stops(args, "a table of rolls")
    if args.plot:
        raise RiskError("a table of rolls has no picture; 'roll 3 2 --plot FILE' draws one roll")
    largest = RollQuestion.read(args.attackers, args.defenders, options.rules_of(args))
    counts = product(range(1, largest.attack_dice + 1), range(1, largest.defend_dice + 1))
    questions = [RollQuestion(largest.rules, *dice) for dice in counts]
    check_rolls([question.matchup for question in questions])
    rolls = [Roll(question) for question in progress(questions, "rolls")]
    dice = [Column("attack", "attack"), Column("defend", "defence")]
    labels = [[str(question.matchup.attack), str(question.matchup.defend)] for question in questions]
    with_cases = all(roll.cases for roll in rolls)
    outcomes = [[*label, *row] for label, roll in zip(labels, rolls) for row in outcome_rows(roll, with_cases)]
    means = [[*label, *map(Amount, roll.expected_losses), roll.attacker_share] for label, roll in zip(labels, rolls)]
    tables = [
        Table("rolls", "", [*dice, *outcome_columns(*rolls)], outcomes),
        Table("means", "Expected losses, and the attacker's share of the pairs", [*dice, *_MEANS], means),
    ]
    parts = {
        "setting": [options.rules_sentence(args, largest.rules)],
        "data": {"rules": setting.rules_as_data(largest.rules)},
    }
    return Answer(Document("Every roll", tables, **options.with_validity(parts, rolls[-1].valid)))


def _battles(args: Namespace) -> Answer:
    from riskexact.exact.grids import win_grid  # rolls need no networkx

    attackers = inputs.armies(_USUAL_ARMIES if args.attackers is None else args.attackers, "attackers", 1)
    defenders = inputs.armies(attackers if args.defenders is None else args.defenders, "defenders", 1)
    limits.PRINTED_DIGITS.check(attackers * defenders * args.digits, "ask for fewer digits or a smaller table")
    grid = win_grid(
        options.battle_of(args, attackers, defenders), None if options.wants_fractions(args) else args.digits
    )
    columns = [Column("attackers", "attackers"), *(Column(str(d), str(d)) for d in range(1, defenders + 1))]
    rows = [[a, *row] for a, row in enumerate(grid, 1)]
    keys = "attackers", "defenders", "win"
    table = Table("battles", "Attackers down, defenders across", columns, rows, "decimal", "grid", keys)
    document = Document("The attacker's chance of winning a battle", [table], **options.battle_setting(args))
    return Answer(document, draw=lambda plots: plots.heat_map(grid))
