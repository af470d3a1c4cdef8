"""The arguments and options that several commands share."""

import argparse
from collections.abc import Sequence

from riskexact.cli.syntax import Parser, whole, wholes
from riskexact.presentation.names import FORMATS, NUMBER_STYLES

POOL = "3d6, d8+2d6, 8,6,6, 3dn, '2d{2,3,4,5,6,6}', 3d6r1, or a count"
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
    "defence": "spreads summary fronts",
    "need": "summary comparison",
    "rules": "rules",
    "verify": "files",
}


def add_pools(parser: Parser) -> None:
    parser.add_argument("attack_pool", nargs="?", metavar="ATTACK", help=f"{POOL} (default: all the dice)")
    parser.add_argument("defend_pool", nargs="?", metavar="DEFEND", help="the same for the defender")


def add_compare(parser: Parser) -> None:
    meaning = "other rules, side by side: one column for each --compare"
    parser.add_argument("--compare", action="append", default=[], metavar="NAME[,NAME]", help=meaning)


def add_armies(parser: Parser) -> None:
    parser.add_argument("attackers", type=whole, help="armies that can fight; see --keep")
    parser.add_argument("defenders", type=whole, help="armies that defend")


def add_ways_to_end(parser: Parser) -> None:
    meaning = "stop where this holds for a attackers and d defenders, as in 'a < d or a <= 3'"
    parser.add_argument("--stop-when", metavar="CONDITION", help=meaning)
    parser.add_argument("--until", type=whole, default=0, metavar="N", help="a win is to leave N defenders or fewer")


def add_territories(parser: Parser) -> None:
    parser.add_argument(
        "territories",
        nargs="+",
        metavar="DEFENDERS[:RULES]",
        help="each territory in order, such as 4, 4:capital or 2:2d8",
    )


def add_shared(parser: Parser, stops: bool = False, plot: str = "", formats: Sequence[str] = FORMATS) -> None:
    if stops:
        add_stops(parser)
    add_rules(parser, "rules (a flag overrides a name)")
    add_output(parser, plot, formats)


def add_stops(parser: Parser, keep: int = 0) -> None:
    meaning = f"N never fight; 1 counts as the board does (default {keep})"
    parser.add_argument("--keep", type=whole, default=keep, metavar="N", help=meaning)
    parser.add_argument("--stop-at", type=whole, default=0, metavar="N", help="stop on having N or fewer armies")


def add_rules(parser: Parser, title: str) -> None:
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


def add_output(parser: Parser, plot: str = "", formats: Sequence[str] = FORMATS) -> None:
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
    add_long_work(parser)


def add_long_work(parser: Parser) -> None:
    waiting = parser.add_argument_group("long work")
    waiting.add_argument("--unlimited", action="store_true", help="lift the limits on work and memory")
    waiting.add_argument("--no-progress", action="store_true", help="show no progress bars")
