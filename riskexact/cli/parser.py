"""The commands and their options. Nothing heavy is imported here, so that --help is instant."""

import argparse
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from riskexact import __version__
from riskexact.cli import options
from riskexact.cli.syntax import Parser, marked, number, unmarked, whole, wholes, words
from riskexact.core.errors import nearest, quoted
from riskexact.presentation.names import FORMATS, GRAPH_FORMATS

_QUANTITIES = ("win", "attacker-losses", "defender-losses", "rolls")
_ROLES = (
    "attacker_loses, defender_loses, losses, outcome, pairs_won, attacker_dice, defender_dice, attackers_left, "
    "defenders_left or count; with --odds attackers, defenders or win. NAME is a heading, or a position such as #2"
)
_USERS = {
    "for a teacher or student": "report roll order",
    "for an author": "table formula chain",
    "for a programmer": "verify",
    "for a player": "battle campaign need best page rules",
}
# Of a repeated setting the last counts. With these a user may expect an answer for each, and so is told.
_ONE_ANSWER = ("--chance", "--stop-when", "--roll", "--battle", "--output", "--plot")


def parse(line: Sequence[str]) -> argparse.Namespace:
    """The command and its options. Raises RiskError for a command line that cannot be read."""
    parser, commands = build()
    args, unknown = parser.parse_known_args(list(map(marked, line)))
    unknown = list(map(unmarked, unknown))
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
            found.register("type", None, unmarked)
        return parsers[name]

    report = command("report", "the five-decimal table, after checking the simulation", "report --seed 1 --exact")
    options.add_pools(report)
    report.add_argument("--seed", type=whole, help="repeat a simulation (default: a fresh seed)")
    report.add_argument("--trials", type=wholes, action="extend", metavar="N,N", help="rolls in each row")
    report.add_argument("--exact", action="store_true", help="add a row of fractions")
    options.add_shared(report, plot="the frequencies converging")

    roll = command(
        "roll",
        "the chances of one roll, with their derivation",
        "roll 3d6 2d6",
        "roll 3dn 2dn --derivation",
        "roll 2 2 --by-throw",
    )
    options.add_pools(roll)
    working = roll.add_mutually_exclusive_group()
    working.add_argument("--by-throw", action="store_true", help="show the working, by the attacker's throw")
    working.add_argument("--derivation", action="store_true", help="derive the chances step by step, for a paper")
    options.add_compare(roll)
    options.add_shared(roll, plot="the outcomes")

    order = command("order", "the law of the k-th highest die", "order 3dn --rank 1", "order 3d6 --rank 1,2")
    order.add_argument("pool", help=options.POOL)
    order.add_argument(
        "--rank", type=wholes, action="append", default=[], help="1 is the highest; several give a joint law"
    )
    options.add_output(order, plot="the law")

    battle = command(
        "battle", "the chances of a whole battle", "battle 10 10 --keep 1 --outcomes", "battle 12 8 --lose 10"
    )
    options.add_armies(battle)
    battle.add_argument("--outcomes", action="store_true", help="list every way it can end")
    many: dict[str, Any] = {"action": "append", "default": []}
    battle.add_argument("--lose", type=whole, metavar="N", help="the chance of losing N or more", **many)
    battle.add_argument("--left", type=whole, metavar="N", help="the chance of winning with N or more", **many)
    battle.add_argument("--quantile", metavar="CHANCE", help="the losses not passed with this chance", **many)
    battle.add_argument("--policy-map", action="store_true", help="show or plot a choosing defender's whole policy")
    options.add_ways_to_end(battle)
    options.add_compare(battle)
    options.add_shared(battle, stops=True, plot="the outcomes")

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
    options.add_ways_to_end(table)
    options.add_shared(table, stops=True, plot="a heat map of battles, or the attackers needed")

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
    options.add_shared(formula, stops=True, plot="the threshold curves of --asymptotics")

    chain = command("chain", "the Markov chain, as a graph or as matrices", "chain 3 2 --format dot", "chain 3 2")
    options.add_armies(chain)
    options.add_ways_to_end(chain)
    options.add_shared(chain, stops=True, formats=(*FORMATS, *GRAPH_FORMATS, "matrix"))

    campaign = command("campaign", "the chances along a path of territories", "campaign 20 3 4:capital 2:2d8")
    campaign.add_argument("attackers", type=whole, help="armies at the start")
    options.add_territories(campaign)
    campaign.add_argument("--left", type=whole, metavar="N", help="the chance of taking all with N or more", **many)
    options.add_shared(campaign, stops=True, plot="the survivors")

    need = command(
        "need", "the fewest attackers for a given chance", "need 50 --chance 80%", "need 3 4 6:capital --chance 0.9"
    )
    options.add_territories(need)
    need.add_argument("--chance", required=True, help="such as 0.8, 80%% or 4/5")
    options.add_compare(need)
    options.add_shared(need, stops=True, plot="the attackers under each --compare")

    examples = "best stop 10 10 --worth 3", "best assault 5,3 6", "best defence 10:1,1,1 --armies 6"
    decisions = command("best", "the best stop, assault or defence", *examples).add_subparsers(metavar="DECISION")
    stop = command("best stop", "the best time to stop an attack", examples[0], under=decisions)
    options.add_armies(stop)
    stop.add_argument("--worth", default="0", metavar="N", help="what the territory is worth, in armies (default 0)")
    options.add_shared(stop, stops=True, plot="the map of where to roll")

    assault = command("best assault", "the best stack to roll from", examples[1], under=decisions)
    assault.add_argument("stacks", type=wholes, metavar="STACK,STACK", help="the attackers in up to four neighbours")
    assault.add_argument("defenders", type=whole, help="armies that defend")
    options.add_shared(assault, stops=True, plot="the gain")

    examples = examples[2], "best defence 7:1 4:1,2:capital --armies 8"
    defence = command("best defence", "the best places for new armies", *examples, under=decisions, aliases=["defense"])
    meaning = "a stack of attackers, and the defenders of each territory in its way"
    defence.add_argument("fronts", nargs="+", metavar="ATTACKERS:DEFENDERS,DEFENDERS", help=meaning)
    defence.add_argument("--armies", type=whole, required=True, metavar="N", help="how many to add")
    options.add_shared(defence, stops=True, plot="the best spreads")

    examples = "page", "page --output risk.html --ties attacker --caption 'Friday night'"
    page = command("page", "a calculator for a phone, as one HTML file", *examples)
    page.add_argument("--output", default="risk-odds.html", metavar="FILE", help="default: risk-odds.html")
    page.add_argument("--open", action="store_true", help="open it in a browser")
    page.add_argument("--caption", metavar="TEXT", help="a title of your own")
    options.add_stops(page, keep=1)
    options.add_rules(page, "house rules, which the page offers beside the editions")
    options.add_long_work(page)

    options.add_output(command("rules", "the named rule sets", "rules"))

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
    options.add_shared(verify, stops=True)
    parser.description = _overview(summaries)
    return parser, parsers


def _overview(summaries: dict[str, str]) -> str:
    """The commands, under the kind of user that each is mostly for."""
    lines = ["Exact, symbolic probabilities for the dice of Risk."]
    for user, names in _USERS.items():
        lines += ["", f"{user}:", *(f"  {name:<10}{summaries[name]}" for name in names.split())]
    return "\n".join(lines)
