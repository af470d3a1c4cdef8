"""The commands and their options. Nothing heavy is imported here, so that --help is instant."""

import argparse
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NoReturn

from riskexact import __version__
from riskexact.core.errors import RiskError, nearest, quoted
from riskexact.presentation.names import FORMATS, GRAPH_FORMATS, NUMBER_STYLES

_POOL = "3d6, d8+2d6, 8,6,6, 3dn, '2d{2,3,4,5,6,6}', 3d6r1, or a count"
_QUANTITIES = ("win", "attacker-losses", "defender-losses", "rolls")
_ROLES = (
    "attacker_loses, defender_loses, losses, outcome, pairs_won, attacker_dice, defender_dice, attackers_left, "
    "defenders_left or count; with --odds attackers, defenders or win. NAME is a heading, or a position such as #2"
)
_TABLES = {
    "report": "rows",
    "roll": "outcomes summary pair_chances independent limits by_throw steps comparison",
    "order": "law moments",
    "battle": "summary outcomes policy lose left quantiles defence_map responses comparison",
    "table": "rolls means battles need",
    "formula": "formula long_run constants approximation errors thresholds",
    "chain": "transition fundamental",
    "campaign": "steps summary survivors left",
    "stop": "summary map defence_map responses",
    "assault": "summary first second",
    "defence": "spreads summary",
    "need": "summary comparison",
    "rules": "rules",
    "verify": "files",
}
_USERS = {
    "for a teacher or student": "report roll order",
    "for an author": "table formula chain",
    "for a programmer": "verify",
    "for a player": "battle campaign need best page rules",
}
# Of a repeated setting the last counts. With these a user may expect an answer for each, and so is told.
_ONE_ANSWER = ("--chance", "--stop-when", "--roll", "--battle", "--output", "--plot")
_VALUE_MARK = "\0"  # no word of a real command line holds it


class Parser(argparse.ArgumentParser):
    """A parser whose errors are RiskErrors that show an example."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        example = (self.epilog or "").splitlines()[1].strip()
        raise RiskError(f"{message.replace(repr(_VALUE_MARK)[:-1], chr(39))}; a right form is: {example}")


def parse(line: Sequence[str]) -> argparse.Namespace:
    """The command and its options. Raises RiskError for a command line that cannot be read."""
    parser, commands = build()
    args, unknown = parser.parse_known_args(list(map(_marked, line)))
    unknown = list(map(_unmarked, unknown))
    if args.command is None:
        parser.error(f"unknown option {quoted(unknown[0])}" if unknown else "a command is needed")
    if args.command == "best":
        commands["best"].error("best needs one of stop, assault and defence")
    for name in ("files", "territories", "fronts"):  # argparse ends a list at the first option
        if hasattr(args, name) and not any(word.startswith("--") for word in unknown):
            getattr(args, name).extend(unknown)
            unknown = []
    if unknown:
        close = nearest(unknown[0].partition("=")[0], options_of(commands[args.command]))
        hint = f" (did you mean {close[0]}?)" if close and unknown[0].startswith("--") else ""
        commands[args.command].error(f"{args.command} does not take {quoted(unknown[0])}{hint}")
    given = [word.partition("=")[0] for word in takewhile(lambda word: word != "--", line)]
    adds_up = ["--chance"] * (args.command in ("table", "formula"))
    args.overridden = [option for option in _ONE_ANSWER if given.count(option) > 1 and option not in adds_up]
    return args


def options_of(command: Parser) -> list[str]:
    """The long options that a command takes."""
    return re.findall(r"--[a-z][a-z-]*", command.format_usage())


def _marked(word: str) -> str:
    """Mark a word such as -1,-1 as a value, which argparse would take for an option."""
    return _VALUE_MARK + word if re.match(r"-[\d.]", word) else word


def _unmarked(word: str) -> str:
    return word.removeprefix(_VALUE_MARK)


def whole(word: str) -> int:
    if not re.fullmatch(r"\s*[-+]?\d{1,100}\s*", _unmarked(word), re.ASCII):
        raise argparse.ArgumentTypeError(f"{quoted(_unmarked(word))} is not a whole number")
    return int(_unmarked(word))


def wholes(word: str) -> list[int]:
    return [whole(part) for part in word.split(",")]


def words(word: str) -> list[str]:
    return _unmarked(word).split(",")


def number(word: str) -> float:
    return float(_unmarked(word))


def build() -> tuple[Parser, dict[str, Parser]]:
    """The parser, and each command's own by its name."""
    parser = Parser(
        prog="riskexact",
        usage="riskexact [--version] COMMAND ...",
        epilog="examples:\n  riskexact report\n  riskexact battle 10 10 --keep 1\n  riskexact battle --help",
    )
    parser.add_argument("--version", action="version", version=f"riskexact {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="riskexact", help=argparse.SUPPRESS)

    parsers: dict[str, Parser] = {}
    summaries: dict[str, str] = {}

    def command(name: str, summary: str, *examples: str, under: Any = commands, aliases: Sequence[str] = ()) -> Parser:
        epilog = "\n  riskexact ".join(["examples:", *examples])
        described = {"help": summary, "description": f"Gives {summary}.", "epilog": epilog}
        found = parsers[name] = under.add_parser(name.split()[-1], aliases=aliases, **described)
        summaries[name] = summary
        found.set_defaults(plot=None, command=name)
        if name != "best":  # which hands its words on to a parser of the next level
            found.register("type", None, _unmarked)
        return parsers[name]

    report = command("report", "the five-decimal table, after checking the simulation", "report --seed 1 --exact")
    _pools(report)
    report.add_argument("--seed", type=whole, help="repeat a simulation (default: a fresh seed)")
    report.add_argument("--trials", type=wholes, action="extend", metavar="N,N", help="rolls in each row")
    report.add_argument("--exact", action="store_true", help="add a row of fractions")
    _shared(report, plot="the frequencies converging")

    roll = command(
        "roll",
        "the chances of one roll, with their derivation",
        "roll 3d6 2d6",
        "roll 3dn 2dn --derivation",
        "roll 2 2 --by-throw",
    )
    _pools(roll)
    working = roll.add_mutually_exclusive_group()
    working.add_argument("--by-throw", action="store_true", help="show the working, by the attacker's throw")
    working.add_argument("--derivation", action="store_true", help="derive the chances step by step, for a paper")
    _compare(roll)
    _shared(roll, plot="the outcomes")

    order = command("order", "the law of the k-th highest die", "order 3dn --rank 1", "order 3d6 --rank 1,2")
    order.add_argument("pool", help=_POOL)
    order.add_argument(
        "--rank", type=wholes, action="append", default=[], help="1 is the highest; several give a joint law"
    )
    _output(order, plot="the law")

    battle = command(
        "battle", "the chances of a whole battle", "battle 10 10 --keep 1 --outcomes", "battle 12 8 --lose 10"
    )
    _armies(battle)
    battle.add_argument("--outcomes", action="store_true", help="list every way it can end")
    many: dict[str, Any] = {"action": "append", "default": []}
    battle.add_argument("--lose", type=whole, metavar="N", help="the chance of losing N or more", **many)
    battle.add_argument("--left", type=whole, metavar="N", help="the chance of winning with N or more", **many)
    battle.add_argument("--quantile", metavar="CHANCE", help="the losses not passed with this chance", **many)
    battle.add_argument("--policy-map", action="store_true", help="show or plot a choosing defender's whole policy")
    _ways_to_end(battle)
    _compare(battle)
    _shared(battle, stops=True, plot="the outcomes")

    examples: tuple[str, ...] = "table battles 10 10", "table rolls", "table need 10 --chance 50%,80%"
    table = command("table", "every match-up, the grid of battles, or the attackers needed", *examples)
    table.add_argument("kind", choices=("rolls", "battles", "need"))
    for side in ("attackers", "defenders"):
        table.add_argument(side, type=whole, nargs="?", help="the most armies (default 10), or the most dice")
    table.add_argument("--of", choices=_QUANTITIES, help="what a grid of battles holds (default: win)")
    table.add_argument("--curves", action="store_true", help="plot one curve for each number of defenders")
    table.add_argument(
        "--chance", type=words, action="extend", metavar="P[,P]", help="for need (default 50%%,80%%,95%%)"
    )
    _ways_to_end(table)
    _shared(table, stops=True, plot="a heat map of battles, or the attackers needed")

    examples = "formula a 3", "formula a d", "formula inf d --of attacker-losses", "formula --asymptotics"
    formula = command("formula", "closed forms for battles", *examples)
    for side in ("attackers", "defenders"):
        formula.add_argument(side, nargs="?", help="a number of armies, a letter, or inf for attackers without end")
    formula.add_argument("--generating-function", action="store_true", help="in both sides' armies")
    formula.add_argument("--of", choices=_QUANTITIES, help="the win chance (the default), or a mean")
    formula.add_argument("--asymptotics", action="store_true", help="large battles, and the normal approximation")
    formula.add_argument(
        "--chance", type=words, action="extend", metavar="P[,P]", help="of its threshold (default 90%%)"
    )
    _shared(formula, stops=True, plot="the threshold curves of --asymptotics")

    chain = command("chain", "the Markov chain, as a graph or as matrices", "chain 3 2 --format dot", "chain 3 2")
    _armies(chain)
    _ways_to_end(chain)
    _shared(chain, stops=True, formats=(*FORMATS, *GRAPH_FORMATS, "matrix"))

    campaign = command("campaign", "the chances along a path of territories", "campaign 20 3 4:capital 2:2d8")
    campaign.add_argument("attackers", type=whole, help="armies at the start")
    _territories(campaign)
    campaign.add_argument("--left", type=whole, metavar="N", help="the chance of taking all with N or more", **many)
    _shared(campaign, stops=True, plot="the survivors")

    need = command(
        "need", "the fewest attackers for a given chance", "need 50 --chance 80%", "need 3 4 6:capital --chance 0.9"
    )
    _territories(need)
    need.add_argument("--chance", required=True, help="such as 0.8, 80%% or 4/5")
    _compare(need)
    _shared(need, stops=True, plot="the attackers under each --compare")

    examples = "best stop 10 10 --worth 3", "best assault 5,3 6", "best defence 10:1,1,1 --armies 6"
    decisions = command("best", "the best stop, assault or defence", *examples).add_subparsers(metavar="DECISION")
    stop = command("best stop", "the best time to stop an attack", examples[0], under=decisions)
    _armies(stop)
    stop.add_argument("--worth", default="0", metavar="N", help="what the territory is worth, in armies (default 0)")
    _shared(stop, stops=True, plot="the map of where to roll")

    assault = command("best assault", "the best stack to roll from", examples[1], under=decisions)
    assault.add_argument("stacks", type=wholes, metavar="STACK,STACK", help="the attackers in up to four neighbours")
    assault.add_argument("defenders", type=whole, help="armies that defend")
    _shared(assault, stops=True, plot="the gain")

    examples = examples[2], "best defence 7:1 4:1,2:capital --armies 8"
    defence = command("best defence", "the best places for new armies", *examples, under=decisions, aliases=["defense"])
    meaning = "a stack of attackers, and the defenders of each territory in its way"
    defence.add_argument("fronts", nargs="+", metavar="ATTACKERS:DEFENDERS,DEFENDERS", help=meaning)
    defence.add_argument("--armies", type=whole, required=True, metavar="N", help="how many to add")
    _shared(defence, stops=True, plot="the best spreads")

    examples = "page", "page --output risk.html --ties attacker --caption 'Friday night'"
    page = command("page", "a calculator for a phone, as one HTML file", *examples)
    page.add_argument("--output", default="risk-odds.html", metavar="FILE", help="default: risk-odds.html")
    page.add_argument("--open", action="store_true", help="open it in a browser")
    page.add_argument("--caption", metavar="TEXT", help="a title of your own")
    _stops(page, keep=1)
    _rules(page, "house rules, which the page offers beside the editions")
    _long_work(page)

    _output(command("rules", "the named rule sets", "rules"))

    examples = (
        "verify log.csv --roll 3d6 2d6",
        "verify log.csv --battle 10 10",
        "verify class/",
        "verify odds.csv --odds",
    )
    verify = command("verify", "a verdict on a log of rolls, a table of odds or a class's tables", *examples)
    verify.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder of files, or - for standard input")
    subject = verify.add_mutually_exclusive_group()
    subject.add_argument("--roll", nargs=2, metavar=("ATTACK", "DEFEND"), help="the files are logs of this roll")
    subject.add_argument("--battle", nargs=2, type=whole, metavar=("A", "D"), help="or logs of this battle")
    subject.add_argument("--rolls", action="store_true", help="or logs of any mix of match-ups, such as a whole game")
    subject.add_argument("--odds", action="store_true", help="or tables of win chances (default: the report's table)")
    verify.add_argument("--exact", action="store_true", help="the counts claim to be all cases, not a sample")
    verify.add_argument("--column", metavar="ROLE=NAME", help=f"what a column holds: {_ROLES}", **many)
    verify.add_argument("--ignore", metavar="NAME", help="a column that does not matter", **many)
    trials = "the rows that a table must have; with --odds, the trials behind each cell"
    verify.add_argument("--trials", type=wholes, action="extend", metavar="N[,N]", help=trials)
    verify.add_argument("--strict", action="store_true", help="a warning fails the file")
    verify.add_argument("--alpha", type=number, default=1e-6, help="the most false alarms per file (default 1e-6)")
    _shared(verify, stops=True)
    parser.description = _overview(summaries)
    return parser, parsers


def _overview(summaries: dict[str, str]) -> str:
    """The commands, under the kind of user that each is mostly for."""
    lines = ["Exact, symbolic probabilities for the dice of Risk."]
    for user, names in _USERS.items():
        lines += ["", f"{user}:", *(f"  {name:<10}{summaries[name]}" for name in names.split())]
    return "\n".join(lines)


def _pools(parser: Parser) -> None:
    parser.add_argument("attack_pool", nargs="?", metavar="ATTACK", help=f"{_POOL} (default: all the dice)")
    parser.add_argument("defend_pool", nargs="?", metavar="DEFEND", help="the same for the defender")


def _compare(parser: Parser) -> None:
    meaning = "other rules, side by side: one column for each --compare"
    parser.add_argument("--compare", action="append", default=[], metavar="NAME[,NAME]", help=meaning)


def _armies(parser: Parser) -> None:
    parser.add_argument("attackers", type=whole, help="armies that can fight; see --keep")
    parser.add_argument("defenders", type=whole, help="armies that defend")


def _ways_to_end(parser: Parser) -> None:
    meaning = "stop where this holds for a attackers and d defenders, as in 'a < d or a <= 3'"
    parser.add_argument("--stop-when", metavar="CONDITION", help=meaning)
    parser.add_argument("--until", type=whole, default=0, metavar="N", help="a win is to leave N defenders or fewer")


def _territories(parser: Parser) -> None:
    parser.add_argument(
        "territories",
        nargs="+",
        metavar="DEFENDERS[:RULES]",
        help="each territory in order, such as 4, 4:capital or 2:2d8",
    )


def _shared(parser: Parser, stops: bool = False, plot: str = "", formats: Sequence[str] = FORMATS) -> None:
    if stops:
        _stops(parser)
    _rules(parser, "rules (a flag overrides a name)")
    _output(parser, plot, formats)


def _stops(parser: Parser, keep: int = 0) -> None:
    meaning = f"N never fight; 1 counts as the board does (default {keep})"
    parser.add_argument("--keep", type=whole, default=keep, metavar="N", help=meaning)
    parser.add_argument("--stop-at", type=whole, default=0, metavar="N", help="stop on having N or fewer armies")


def _rules(parser: Parser, title: str) -> None:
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


def _output(parser: Parser, plot: str = "", formats: Sequence[str] = FORMATS) -> None:
    output, tables = parser.add_argument_group("output"), _TABLES[parser.prog.split()[-1]].split()
    output.add_argument("--format", choices=formats, help="default: by the ending of --output, or else text")
    output.add_argument("--digits", type=whole, default=5, metavar="N", help="decimal places (default 5)")
    output.add_argument("--numbers", choices=NUMBER_STYLES, help="how to show values")
    output.add_argument("--table", action="append", choices=tables, help="only this table; repeat it for several")
    output.add_argument("--caption", metavar="TEXT", help="a title of your own")
    output.add_argument("--latex-caption", metavar="LATEX", help="a caption that is your own LaTeX")
    output.add_argument("--label", metavar="NAME", help="number the table, figure or equation, for LaTeX's \\ref")
    output.add_argument("--bare", action="store_true", help="the table, formula or axes alone, with no title or note")
    output.add_argument("--standalone", action="store_true", help="a whole LaTeX document")
    output.add_argument("--output", metavar="FILE", help="write here instead of to standard output")
    if plot:
        output.add_argument("--plot", metavar="FILE", help=f"draw {plot}, as PDF, SVG or PNG")
    _long_work(parser)


def _long_work(parser: Parser) -> None:
    waiting = parser.add_argument_group("long work")
    waiting.add_argument("--unlimited", action="store_true", help="lift the limits on work and memory")
    waiting.add_argument("--no-progress", action="store_true", help="show no progress bars")
