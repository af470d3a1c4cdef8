"""The page's data: every roll's exact weights, for each edition and each choice of its modifiers."""

import json
import shlex
import zlib
from dataclasses import fields
from itertools import product
from typing import Any

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.core.values import digits
from riskexact.game.editions import EDITIONS, named_rules
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules, State
from riskexact.presentation.page.menu import MENU, MenuEntry
from riskexact.presentation.setting import dice_in_words, rules_as_data


def editions_as_data(house_rules: Rules | None) -> list[dict[str, Any]]:
    """The editions in the order of the picker. The first is the page's default."""
    editions = list(map(_edition, MENU))
    if house_rules is None:
        return editions
    house = MenuEntry("house", "House rules")._asdict() | {"flags": _flags(house_rules)}
    rolls = _rolls(house_rules)
    mark = f"{zlib.crc32(json.dumps(rolls['rolls']).encode()):08x}"  # in the page's links, so that other pages can tell
    return [house | {"mark": mark, "variants": {"": rolls}}, *editions]


def _edition(entry: MenuEntry) -> dict[str, Any]:
    """A variant's key is the count of each modifier, joined by commas."""
    variants = {}
    for counts in product(*(range(modifier.most + 1) for modifier in entry.modifiers)):
        names = [modifier.name for modifier, count in zip(entry.modifiers, counts) for _ in range(count)]
        variants[",".join(map(str, counts))] = _rolls(named_rules(*filter(None, [entry.base, *names])))
    modifiers = [modifier._asdict() for modifier in entry.modifiers]
    return entry._asdict() | {"modifiers": modifiers, "flags": "", "variants": variants}


def _rolls(rules: Rules) -> dict[str, Any]:
    """The roll of a attackers against d defenders is `rolls[a - 1][d - 1]`, up to full dice, or None if they must stop.

    Integers are text, since JSON's numbers are floats.
    """
    battle = BattleProcess(BattleQuestion(State(*rules.most_dice), rules))

    def as_data(state: State) -> dict[str, Any] | None:
        if not isinstance(roll := battle.roll(state), RollLottery):
            return None
        outcomes = [{"lost": lost, "won": won, "ways": digits(n)} for (lost, won), n in zip(roll.losses, roll.ways)]
        return {"total": digits(roll.total), "outcomes": outcomes}

    attack, defend = (range(1, most + 1) for most in rules.most_dice)
    rolls = [[as_data(State(a, d)) for d in defend] for a in attack]
    return {"dice": dice_in_words(rules), "pairs": rules.most_pairs, "base": digits(battle.base), "rolls": rolls}


def _flags(rules: Rules) -> str | None:
    """The command-line options that give these rules, or None if they have dice that only Python can describe."""
    names = rules.name.editions
    if names and set(names) <= EDITIONS.keys() and not rules.name.is_changed:
        return f"--rules {','.join(names)}"
    if not all(isinstance(pool, str) for pools in ((rules.attack, rules.defend), *rules.matchups) for pool in pools):
        return None
    data, words = rules_as_data(rules), []
    for field in fields(rules):
        if getattr(rules, field.name) == field.default or not (value := data[field.name]):
            continue
        flag = f"--{field.name.replace('_', '-')}"
        if field.name == "matchups":
            words += [word for pools in value for word in ("--matchup", *pools)]
        elif value is True:
            words.append(flag)
        else:
            words += [flag, ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    return shlex.join(words)
