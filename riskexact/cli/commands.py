"""Each command as one call of the public API."""

import re
from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import riskexact as rx
from riskexact.core.errors import RiskError, quoted
from riskexact.estimates.battles import battle_bits
from riskexact.estimates.output import check_chain_output
from riskexact.game.editions import split_at_commas, territory_rules
from riskexact.game.questions import BattleQuestion


def report(args: Namespace) -> object:
    return rx.report(
        args.attack_pool, args.defend_pool, _rules(args), seed=args.seed, trials=args.trials or [1000, 10**6]
    )


def roll(args: Namespace) -> object:
    return (rx.derivation if args.derivation else rx.roll)(args.attack_pool, args.defend_pool, _rules(args))


def order(args: Namespace) -> object:
    ranks = sorted({rank for given in args.rank for rank in given}) if len(args.rank) > 1 else (args.rank or [[1]])[0]
    return rx.order_statistic(args.pool, ranks[0]) if len(ranks) == 1 else rx.joint_order_statistics(args.pool, ranks)


def battle(args: Namespace) -> object:
    return rx.battle(args.attackers, args.defenders, _rules(args), **_stops(args), **_ends(args))


def table(args: Namespace) -> object:
    size = 10 if args.attackers is None else args.attackers
    for option, kind in (dict.fromkeys(("of", "curves", "stop_when", "until"), "battles") | {"chance": "need"}).items():
        if getattr(args, option) and args.kind != kind:
            raise RiskError(f"--{option.replace('_', '-')} belongs to 'table {kind}'")
    if args.curves and args.plot is None:
        raise RiskError("--curves is a kind of plot; add --plot FILE")
    if args.kind == "battles":
        return rx.grid(size, args.defenders, _rules(args), of=args.of or "win", **_stops(args), **_ends(args))
    if args.kind == "need":
        if args.defenders is not None:
            raise RiskError("'table need' takes one number, the most defenders, as in 'table need 10 --chance 50%,80%'")
        chances = {"chances": args.chance} if args.chance else {}
        return rx.need_table(size, rules=_rules(args), **chances, **_stops(args))
    if args.keep or args.stop_at:
        raise RiskError("--keep and --stop-at belong to a battle, not to a table of rolls")
    return rx.roll_table(args.attackers, args.defenders, _rules(args))


def formula(args: Namespace) -> object:
    if args.asymptotics:
        if args.attackers is not None or args.generating_function or args.of:
            raise RiskError("--asymptotics stands alone, with no armies, --of or --generating-function")
        rules = _rules(args)
        return rx.long_run_defence(rules) if rules.defender_chooses else rx.asymptotics(rules, **_stops(args))
    if args.chance:
        raise RiskError("--chance belongs to 'formula --asymptotics'")
    if args.defenders is None and not args.generating_function:
        raise RiskError("give two armies, as in 'formula a 3', or else --generating-function or --asymptotics")
    attackers, defenders = (None if given is None else _armies(given) for given in (args.attackers, args.defenders))
    kind = {"generating_function": args.generating_function, "of": args.of or "win"}
    return rx.formula(attackers, defenders, _rules(args), **kind, **_stops(args))


def chain(args: Namespace) -> object:
    question = BattleQuestion.read(args.attackers, args.defenders, _rules(args), **_stops(args))
    # `render` would refuse the same, but only once the graph has been built.
    check_chain_output(args.format, question.state_count, battle_bits(question) if question.rules.is_numeric else None)
    return rx.chain(args.attackers, args.defenders, question.rules, **_stops(args), **_ends(args))


def campaign(args: Namespace) -> object:
    return rx.campaign(args.attackers, _territories(args, args.territories), **_stops(args))


def need(args: Namespace) -> object:
    return rx.need(_territories(args, args.territories), args.chance, **_stops(args))


def best_stop(args: Namespace) -> object:
    return rx.best_stop(args.attackers, args.defenders, _rules(args), worth=args.worth, **_stops(args))


def best_assault(args: Namespace) -> object:
    return rx.best_assault(args.stacks, args.defenders, _rules(args), **_stops(args))


def best_defence(args: Namespace) -> object:
    return rx.best_defence([_front(args, written) for written in args.fronts], args.armies, **_stops(args))


def page(args: Namespace) -> None:
    """Write the page. It is the one command with no result to render."""
    house_rules = _rules(args) if args.rules or _flags(args) else None
    rx.page(house_rules, caption=args.caption, output=args.output, **_stops(args))


def rules(args: Namespace) -> object:
    return rx.editions()


def verify(args: Namespace) -> object:
    columns: dict[str, list[str]] = {}
    for written in args.column:
        role, is_assigned, name = written.partition("=")
        if not is_assigned:
            raise RiskError(f"--column takes a role and a column, as in count=observed, not {quoted(written)}")
        columns.setdefault(role.strip().replace("-", "_"), []).append(name)
    names = "roll", "battle", "rolls", "odds", "exact", "ignore", "trials", "strict", "alpha"
    options = {name: getattr(args, name) for name in names}
    return rx.verify(args.files, _rules(args), columns=columns, **options, **_stops(args))


COMMANDS: dict[str, Callable[[Namespace], Any]] = {
    command.__name__.replace("_", " "): command
    for command in (
        report,
        roll,
        order,
        battle,
        table,
        formula,
        chain,
        campaign,
        need,
        best_stop,
        best_assault,
        best_defence,
        rules,
        verify,
    )
}


def answer(args: Namespace) -> Any:
    """The command's result. With `--compare`, it is asked again with each of those names in the place of `--rules`."""
    command = COMMANDS[args.command]
    if not getattr(args, "compare", None):
        return command(args)
    for option in ("derivation", "by_throw", "outcomes", "lose", "left", "quantile", "policy_map"):
        if getattr(args, option, None):
            raise RiskError(f"--compare shows the main results side by side; leave out --{option.replace('_', '-')}")
    return rx.compare(
        [command(Namespace(**vars(args) | {"rules": names})) for names in [args.rules, *zip(args.compare)]]
    )


def _rules(args: Namespace) -> rx.Rules:
    return rx.named_rules(*args.rules, **_flags(args))


def _flags(args: Namespace) -> dict[str, Any]:
    flags = {field.name: getattr(args, field.name) for field in fields(rx.Rules)}
    return {name: value for name, value in flags.items() if value is not None}


def _stops(args: Namespace) -> dict[str, Any]:
    return {"keep": args.keep, "stop_at": args.stop_at}


def _ends(args: Namespace) -> dict[str, Any]:
    return {"stop_when": args.stop_when, "until": args.until}


def _territories(args: Namespace, path: list[str]) -> list[tuple[int, rx.Rules]]:
    """Each territory's defenders and rules. The flags override a territory's own names, but not its own dice."""
    found = []
    for written in path:
        if not (match := re.fullmatch(r"(\d{1,100})(?::(.+))?", written.strip(), re.ASCII)):
            raise RiskError(f"{quoted(written)} is not a territory; write its defenders, as in 4, 4:capital or 2:2d8")
        own = match[2]
        found.append((int(match[1]), territory_rules(own, ",".join(args.rules), _flags(args)) if own else _rules(args)))
    return found


def _front(args: Namespace, written: str) -> tuple[int, list[tuple[int, rx.Rules]]]:
    """A front such as 10:1,2:capital,wall,3, in which a number after a comma starts the next territory."""
    if not (match := re.fullmatch(r"(\d{1,100}):(.+)", written.strip(), re.ASCII)):
        raise RiskError(f"{quoted(written)} is not a front; write the attackers and each territory, as in 10:1,1,1")
    path: list[str] = []
    for part in split_at_commas(match[2]):
        if path and ":" in path[-1] and not re.fullmatch(r"\s*\d+\s*(:.*)?", part):
            path[-1] += f",{part}"
        else:
            path.append(part)
    return int(match[1]), _territories(args, path)


def _armies(written: str) -> object:
    if written.lower() in ("inf", "oo"):
        from sympy import oo

        return oo
    if re.fullmatch(r"-?\d{1,100}|[A-Za-z]", written, re.ASCII):
        return written if written.isalpha() else int(written)
    raise RiskError(
        f"{quoted(written)} is neither a whole number nor one letter, nor inf; a right form is: formula a 3"
    )
