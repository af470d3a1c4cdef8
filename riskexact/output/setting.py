"""The count, the dice and the rules that an answer is for, in words and as data."""

from dataclasses import fields
from typing import Any

from riskexact.model.rules import Matchup, Rules, Side, sides


def plural(count: object, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"


def count_in_words(keep: int, stop_at: int) -> str:
    if keep == 0:
        text = "attackers are the armies that can fight; the one at home is not counted"
    elif keep == 1:
        text = "attackers are counted as on the board; 1 of them stays at home and never fights"
    else:
        text = f"attackers include {keep} that are kept back and never fight"
    return f"Count: {text}." + (f" The attacker stops on having {stop_at} or fewer." if stop_at else "")


def dice_in_words(rules: Rules) -> str:
    attack, defend = sides(rules)
    parts = [f"up to {attack.pool} against up to {defend.pool}"]
    if rules.pairs:
        parts.append(f"at most {plural(rules.pairs, 'pair')}")
    parts.append(f"ties go to the {rules.ties}")
    for name, side in (("attacker", attack), ("defender", defend)):
        if side.extra:
            parts.append(f"the {name} has {side.extra} extra {'die' if side.extra == 1 else 'dice'}")
        parts += _bonus_in_words(name, _usable_bonus(side), len(side.pool) + side.extra, rules.clamp)
    if rules.defender_chooses:
        parts.append("the defender sees the throw, then picks the best number of dice")
    return "; ".join(parts)


def roll_in_words(matchup: Matchup) -> str:
    ties = "attacker" if matchup.attacker_wins_ties else "defender"
    parts = [f"{matchup.attack} against {matchup.defend}", plural(matchup.pairs, "pair"), f"ties go to the {ties}"]
    for name, hand in (("attacker", matchup.attack), ("defender", matchup.defend)):
        parts += _bonus_in_words(name, hand.bonus, len(hand.dice), hand.bounds is not None)
    return "; ".join(parts)


def _bonus_in_words(name: str, bonus: tuple[int, ...], dice: int, clamp: bool) -> list[str]:
    if not any(bonus):
        return []
    amounts, where = ", ".join(f"{amount:+}" for amount in bonus), f"highest {len(bonus)} dice"
    if len(bonus) == 1:
        where = "highest die"
    elif len(bonus) == dice and len(set(bonus)) == 1:
        amounts, where = f"{bonus[0]:+}", "every die"
    return [f"{amounts} on the {name}'s {where}" + (", kept within the faces" if clamp else "")]


def _usable_bonus(side: Side) -> tuple[int, ...]:
    return side.bonus[: len(side.pool) + side.extra]


def rules_as_data(rules: Rules) -> dict[str, Any]:
    data = {field.name: getattr(rules, field.name) for field in fields(rules)}
    for name, side in zip(("attack", "defend"), sides(rules)):
        data |= {name: str(side.pool), f"{name}_bonus": list(_usable_bonus(side))}
    return data
