"""`formula`: closed forms for battles."""

import re
from argparse import Namespace
from contextlib import suppress

from riskexact.cli import options
from riskexact.cli.delivery import Answer
from riskexact.exact.battles import Battle
from riskexact.exact.formulas import generating_function, loss_ratio, win_formula
from riskexact.model.errors import RiskError, quoted
from riskexact.output.document import Amount, Cell, Document, facts


def answer(args: Namespace) -> Answer:
    rules, stops = options.rules_of(args), {"keep": args.keep, "stop_at": args.stop_at}
    rows: list[tuple[str, str, Cell]]
    if args.generating_function and args.attackers is None:
        title, valid = (
            "The win chance's generating function, in x for attackers and y for defenders, each from 1",
            "|x| < 1 and |y| < 1",
        )
        rows = [("generating_function", "generating function", Amount(generating_function(rules=rules, **stops)))]
    elif args.defenders is not None and not args.generating_function:
        a, d = _armies(args.attackers), _armies(args.defenders)
        title = f"The attacker's chance in a battle of {a} v {d}"
        if isinstance(a, int) and isinstance(d, int):
            fight = Battle(options.battle_of(args, a, d))
            chance, valid = fight.win_probability, fight.valid
        else:
            chance, valid = win_formula(a, d, rules, **stops), f"whole {a if isinstance(a, str) else d} >= 1"
        rows = [("win", "attacker wins", chance)]
    else:
        raise RiskError("give two armies, as in 'formula a 3', or else 'formula --generating-function' alone")
    tables = [facts("formula", "", rows)]
    with suppress(RiskError):  # some rules have no such ratio
        ratio = Amount(loss_ratio(rules))
        tables.append(facts("long_run", "", [("loss_ratio", "attackers lost per defender, in the long run", ratio)]))
    return Answer(Document(title, tables, **options.battle_setting(args, valid)))


def _armies(written: str) -> int | str:
    if re.fullmatch(r"-?\d{1,100}|[A-Za-z]", written, re.ASCII):
        return written if written.isalpha() else int(written)
    raise RiskError(f"{quoted(written)} is neither a whole number nor one letter; a right form is: formula a 3")
