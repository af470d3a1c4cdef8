"""`battle`: the answer at a glance, then the figures behind it."""

from argparse import Namespace
from fractions import Fraction
from types import ModuleType
from typing import Any

from riskexact.cli import options
from riskexact.cli.commands.roll import LOSSES
from riskexact.cli.delivery import Answer
from riskexact.exact.arena import Ground
from riskexact.exact.battles import Battle, loss_quantiles
from riskexact.exact.strategy import first_choices
from riskexact.model import inputs
from riskexact.model.distribution import unreduced
from riskexact.model.questions import BattleQuestion
from riskexact.model.rules import is_numeric, require_numeric
from riskexact.model.values import Value
from riskexact.output import numbers
from riskexact.output.document import Amount, Cell, Column, Document, Table, facts
from riskexact.output.setting import plural

_USUAL_LEVELS = [Fraction(1, 2), Fraction(9, 10)]


def answer(args: Namespace) -> Answer:
    question = options.battle_of(args, args.attackers, args.defenders)
    levels = [inputs.chance(level, "--quantile") for level in args.quantile]
    for name in ("lose", "left"):
        for count in getattr(args, name):
            inputs.whole(count, f"--{name}")
    if args.plot or levels:
        require_numeric(question.rules, "--plot" if args.plot else "--quantile")
    fight = Battle(question)
    outcomes = [_outcomes(fight, question, args)] if args.outcomes or args.table == "outcomes" else []
    groups = _groups(fight) if args.plot else {}
    lead, tables = [], []
    if is_numeric(question.rules):
        usual = loss_quantiles(fight, _USUAL_LEVELS + levels)
        lead = _at_a_glance(fight, usual[0], usual[1], args.digits)
        tables += [facts("summary", "", _statistics(fight, question)), *_quantiles(levels, usual[2:])]
    else:
        tables.append(facts("summary", "", [("win", "attacker wins", fight.win_probability)]))
    asked = _luck(fight, args)
    tables = [*asked, *tables[1:], tables[0], *_policy(fight, question), *outcomes]
    parts = options.battle_setting(args, fight.valid, attackers=args.attackers, defenders=args.defenders)
    title = f"{plural(args.attackers, 'attacker')} against {plural(args.defenders, 'defender')}"

    def draw(plots: ModuleType) -> Any:
        return plots.grouped_bars(groups, "the winner's armies left (the defender's are negative)")

    return Answer(Document(title, tables, lead, main="outcomes" if outcomes else None, **parts), draw=draw)


def percent(chance: Value, digits: int) -> str:
    return numbers.written(numbers.guarded(digits, percent=True), chance)


def _at_a_glance(fight: Battle, median: int, usually: int, digits: int) -> list[str]:
    def about(amount: Value) -> str:
        return numbers.written(numbers.plain(1), amount)

    chances = [f"The attacker wins {percent(fight.win_probability, digits)} of the time."]
    if fight.stop_probability:
        wiped = f"wiped out in {percent(fight.wipeout_probability, digits)}"
        stops = f"The attacker stops short with armies left in {percent(fight.stop_probability, digits)}"
        chances.append(f"{stops}, and is {wiped if fight.wipeout_probability else 'never wiped out'}.")
    lost, killed = map(about, fight.expected_losses)
    in_wins = f" ({about(fight.expected_losses_given_win.attacker)} in a win)" if fight.win_probability else ""
    return [
        *chances,
        f"On average it costs the attacker {lost} armies{in_wins} and the defender {killed}.",
        f"The attacker loses at most {median} in half of all battles, and at most {usually} in nine of ten.",
    ]


def _statistics(fight: Battle, question: BattleQuestion) -> list[tuple[str, str, Cell]]:
    rows: list[tuple[str, str, Cell]] = [
        ("win", "attacker wins", fight.win_probability),
        ("wiped_out", "attacker is wiped out", fight.wipeout_probability),
    ]
    if question.keep or question.stop_at:
        rows.append(("stopped", "attacker stops", fight.stop_probability))
    for key, name, pair in (
        ("expected_losses", "expected losses", fight.expected_losses),
        ("loss_variance", "variance of losses", fight.loss_variance),
    ):
        rows += [(f"{key}.{side}", f"{name}, {side}", Amount(value)) for side, value in pair._asdict().items()]
    if fight.win_probability:
        given_win = Amount(fight.expected_losses_given_win.attacker)
        rows.append(("expected_losses_given_win.attacker", "expected losses, given a win", given_win))
    return [*rows, ("expected_rolls", "expected rolls", Amount(fight.expected_rolls))]


def _luck(fight: Battle, args: Namespace) -> list[Table]:
    questions = [
        ("lose", "attacker loses at least", args.lose, fight.chance_of_losing),
        ("left", "attacker wins with at least", args.left, fight.chance_of_winning_with),
    ]
    return [
        Table(key, "", [Column("at_least", name), Column("probability", "chance")], [[n, ask(n)] for n in counts])
        for key, name, counts, ask in questions
        if counts
    ]


def _quantiles(levels: list[Fraction], losses: list[int]) -> list[Table]:
    columns = [Column("attacker_loses", "attacker loses at most"), Column("level", "with a chance of at least")]
    return [Table("quantiles", "", columns, list(zip(losses, levels)), "percent")] if levels else []


def _policy(fight: Battle, question: BattleQuestion) -> list[Table]:
    if not question.rules.defender_chooses or not (choices := first_choices(fight.policy)):
        return []
    columns = [Column("throw", "attacker's highest dice"), Column("dice", "best number of dice")]
    columns += [Column(f"win_against_{n}", f"wins against {n}") for n in range(1, len(choices[0].chances) + 1)]
    rows = [[",".join(map(str, throw)), dice, *chances] for throw, dice, chances in choices]
    title = "The defender's best choice on the first roll, and the attacker's chance against each number of dice"
    return [Table("policy", title, columns, rows, "decimal")]


def _outcomes(fight: Battle, question: BattleQuestion, args: Namespace) -> Table:
    bits = Ground(question).bits() if is_numeric(question.rules) else 0
    shown = options.list_numbers(args, "outcomes", question.attackers + question.defenders, bits)
    columns = [Column("result", "result"), Column("attackers", "attackers left"), Column("defenders", "defenders left")]
    ends = zip(unreduced(fight.survivors).items(), fight.losses)
    rows = [[_result(*end), *end, *losses, chance] for (end, chance), losses in ends]
    return Table("outcomes", "Every end", [*columns, *LOSSES, Column("probability", "chance")], rows, shown)


def _result(attackers: int, defenders: int) -> str:
    return "wins" if defenders == 0 else "stops" if attackers else "wiped out"


def _groups(fight: Battle) -> dict[str, dict[int, Value]]:
    """The ends by their margin: the attackers left after a win, and otherwise minus the defenders left."""
    margins = unreduced(fight.survivors.map(lambda end: -end.defenders or end.attackers))
    return {
        "attacker wins": {margin: chance for margin, chance in margins.items() if margin > 0},
        "defender holds": {margin: chance for margin, chance in margins.items() if margin < 0},
    }
