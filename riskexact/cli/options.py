"""The options that several commands share, as questions for the engine and as words for the reader."""

import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from riskexact.model import limits
from riskexact.model.editions import read_names, stack
from riskexact.model.errors import RiskError, quoted
from riskexact.model.questions import BattleQuestion, RollQuestion
from riskexact.model.rules import Rules
from riskexact.output import setting

_SHORT_FRACTION = 250  # bits, before reducing


def names_of(args: Namespace, own: Sequence[str] = ()) -> list[str]:
    return [name for given in [*(args.rules or ()), *own] for name in read_names(given)]


def flags_of(args: Namespace) -> dict[str, Any]:
    given = {field.name: getattr(args, field.name) for field in fields(Rules)}
    return {name: value for name, value in given.items() if value is not None}


def rules_of(args: Namespace, own: Sequence[str] = ()) -> Rules:
    return stack(names_of(args, own), Rules(), flags_of(args))


def rules_label(args: Namespace, own: Sequence[str] = ()) -> str:
    return (",".join(names_of(args, own)) or "classic") + (", changed by flags" if flags_of(args) else "")


def rules_sentence(args: Namespace, rules: Rules, own: Sequence[str] = ()) -> str:
    return f"Rules: {rules_label(args, own)}. Dice: {setting.dice_in_words(rules)}."


def battle_of(args: Namespace, attackers: int, defenders: int) -> BattleQuestion:
    return BattleQuestion.read(attackers, defenders, rules_of(args), args.keep, args.stop_at)


def territories_of(args: Namespace) -> list[tuple[int, list[str]]]:
    """Each territory's defenders and its own rule names."""
    limits.PATH.check(len(args.territories))
    found = []
    for written in args.territories:
        if not (match := re.fullmatch(r"(\d{1,100})(?::(.+))?", written.strip(), re.ASCII)):
            raise RiskError(f"{quoted(written)} is not a territory; write its defenders, as in 4 or 4:capital")
        found.append((int(match[1]), [match[2]] if match[2] else []))
    return found


def refuse_stops(args: Namespace, subject: str) -> None:
    if args.keep or args.stop_at:
        raise RiskError(f"--keep and --stop-at belong to a battle, not to {subject}")


def roll_label(args: Namespace, question: RollQuestion) -> str:
    """Like `rules_label`, but it does not credit a name with dice that the user's pools replaced."""
    named, usual = rules_of(args), Rules()
    pools = ([getattr(rules, side) for rules in (usual, question.rules, named)] for side in ("attack", "defend"))
    is_replaced = any(theirs not in (default, used) for default, used, theirs in pools)
    return rules_label(args) + (", but with the pools given in place of its dice" if is_replaced else "")


def roll_setting(args: Namespace, question: RollQuestion) -> dict[str, Any]:
    """The `setting` and `data` of a document about one roll."""
    each = question.matchup
    pools = {"attack": str(each.attack), "defend": str(each.defend), "pairs": each.pairs}
    return {
        "setting": [f"Rules: {roll_label(args, question)}. Dice: {setting.roll_in_words(each)}."],
        "data": pools | {"rules": setting.rules_as_data(question.rules)},
    }


def count_setting(args: Namespace) -> list[str]:
    """How the armies were counted. On a terminal, also how to count as a player would."""
    is_hinted = not args.keep and args.format == "text" and args.plot is None
    hint = ["To give the armies that stand on the territory, add --keep 1."] if is_hinted else []
    return [setting.count_in_words(args.keep, args.stop_at), *hint]


def battle_setting(args: Namespace, valid: str = "", **data: Any) -> dict[str, Any]:
    """The `setting` and `data` of a document about battles."""
    rules = rules_of(args)
    sentences = [
        *count_setting(args),
        rules_sentence(args, rules),
    ]
    data |= {"keep": args.keep, "stop_at": args.stop_at, "rules": setting.rules_as_data(rules)}
    return with_validity({"setting": sentences, "data": data}, valid)


def with_validity(parts: dict[str, Any], valid: str) -> dict[str, Any]:
    if not valid:
        return parts
    return {"setting": [*parts["setting"], f"Valid for {valid}."], "data": parts["data"] | {"valid": valid}}


def wants_fractions(args: Namespace) -> bool:
    return args.format == "json" or args.numbers in ("both", "fraction")


def list_numbers(args: Namespace, key: str, count: int, bits: float) -> str:
    """How a list of chances is shown by default: a page of long fractions helps nobody."""
    if wants_fractions(args) and args.table in (None, key):
        limits.check_fractions(count, bits)
    return "both" if bits <= _SHORT_FRACTION else "decimal"
