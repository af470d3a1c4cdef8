"""The page's data: the editions that it offers, and the exact weights of every roll under each.

The page's script knows nothing of dice. It is given a whole-number *weight* for each outcome of each roll, and the
total by which a weight is divided to give a chance. From those it solves the battle. So the weights are worked out
here, for each edition and each choice of its modifiers.
"""

import json
import shlex
import zlib
from dataclasses import fields
from itertools import product
from typing import Any, Literal, NamedTuple

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.core.values import digits
from riskexact.game.editions import EDITIONS, named_rules
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules, State
from riskexact.presentation.setting import dice_in_words, rules_as_data


class Modifier(NamedTuple):
    """A named rule set that a player can switch on. It can be applied up to `most` times, as for several commanders."""

    name: str
    label: str
    side: Literal["attack", "defence"]
    most: int = 1


class MenuEntry(NamedTuple):
    """An edition in the page's menu. `base` names the rule set that always holds in it, if there is one."""

    id: str
    label: str
    base: str = ""
    modifiers: tuple[Modifier, ...] = ()


MENU = (
    MenuEntry("classic", "Classic Risk"),
    MenuEntry(
        "global-domination",
        "Global Domination",
        modifiers=(
            Modifier("zombie-attackers", "Zombies attack", "attack"),
            Modifier("capital", "Capital", "defence"),
            Modifier("wall", "Wall", "defence"),
            Modifier("zombie-defenders", "Zombies defend", "defence"),
        ),
    ),
    MenuEntry("risiko", "RisiKo!", "risiko"),
    MenuEntry("risiko-tournament", "RisiKo! tournament", "risiko-tournament"),
    MenuEntry(
        "2210",
        "Risk 2210 A.D.",
        modifiers=(
            Modifier("2210-attack-commander", "Attacking commanders", "attack", most=3),
            Modifier("2210-defence-commander", "Defending commanders", "defence", most=2),
            Modifier("2210-space-station", "Space station", "defence"),
        ),
    ),
    MenuEntry(
        "factions",
        "Factions, Risk 2008",
        modifiers=(
            Modifier("factions-attack-die", "Extra attack die", "attack"),
            Modifier("factions-defence-die", "Extra defence die", "defence"),
        ),
    ),
    MenuEntry(
        "legacy",
        "Risk Legacy",
        modifiers=(
            Modifier("legacy-bunker", "Bunker", "defence"),
            Modifier("legacy-ammo-shortage", "Ammo shortage", "defence"),
            Modifier("legacy-fortification", "Fortification", "defence"),
        ),
    ),
    MenuEntry(
        "lotr",
        "Lord of the Rings",
        modifiers=(
            Modifier("lotr-attack-leader", "Attacking leader", "attack"),
            Modifier("lotr-defence-leader", "Defending leader", "defence"),
            Modifier("lotr-stronghold", "Stronghold", "defence"),
        ),
    ),
    MenuEntry("godstorm", "Godstorm", modifiers=(Modifier("godstorm-war", "God of war", "attack"),)),
    MenuEntry("dominating12-balanced", "Dominating 12, balanced", "dominating12-balanced"),
)


def editions_as_data(house_rules: Rules | None) -> list[dict[str, Any]]:
    """Return the editions in the order of the menu, after any house rules. The first is the page's default."""
    editions = list(map(_edition, MENU))
    if house_rules is None:
        return editions
    house = MenuEntry("house", "House rules")._asdict() | {"flags": _flags(house_rules)}
    rolls = _rolls(house_rules)
    # The page's links hold this checksum, so that a page with other house rules can tell that a link is not its own.
    mark = f"{zlib.crc32(json.dumps(rolls['rolls']).encode()):08x}"
    return [house | {"mark": mark, "variants": {"": rolls}}, *editions]


def _edition(entry: MenuEntry) -> dict[str, Any]:
    """Return the data of an edition, with the rolls of each of its variants.

    A variant is a choice of how often to apply each modifier. Its key lists those counts, as in "0,1".
    """
    variants = {}
    for counts in product(*(range(modifier.most + 1) for modifier in entry.modifiers)):
        names = [modifier.name for modifier, count in zip(entry.modifiers, counts) for _ in range(count)]
        variants[",".join(map(str, counts))] = _rolls(named_rules(*filter(None, [entry.base, *names])))
    modifiers = [modifier._asdict() for modifier in entry.modifiers]
    return entry._asdict() | {"modifiers": modifiers, "flags": "", "variants": variants}


def _rolls(rules: Rules) -> dict[str, Any]:
    """Return the rolls of these rules, from one army a side up to the armies with which each side rolls all its dice.

    The roll of a attackers against d defenders is `rolls[a - 1][d - 1]`, which is None if the attackers must stop.
    Weights are text, since JavaScript reads JSON's numbers as floats.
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
    """Return the command-line options that give these rules, or None if they have dice that only Python can give."""
    names = rules.name.editions
    if names and set(names) <= EDITIONS.keys() and not rules.name.is_changed:
        return f"--rules {','.join(names)}"
    if not all(isinstance(pool, str) for pools in ((rules.attack, rules.defend), *rules.matchups) for pool in pools):
        return None
    data, words = rules_as_data(rules), []
    for field in fields(rules):
        flag, value = f"--{field.name.replace('_', '-')}", data.get(field.name)
        if getattr(rules, field.name) == field.default or not value:
            continue
        if field.name == "matchups":
            words += [word for pools in value for word in ("--matchup", *pools)]
        elif value is True:
            words.append(flag)
        else:
            words += [flag, ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    return shlex.join(words)
