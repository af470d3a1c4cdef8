"""The count, the dice and the rules that an answer is for, in words and as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from fractions import Fraction
from typing import Any, NamedTuple

from riskexact.core import numerals
from riskexact.core.errors import plural
from riskexact.core.numerals import in_full
from riskexact.game.dice import AnyDie, symbolic_sides
from riskexact.game.questions import BattleQuestion, Path, RollQuestion
from riskexact.game.rules import Matchup, Rules, Side
from riskexact.game.tactics import Tactics, moving_on

_ONLY_IF_USED = ("matchups", "attacker_must_match")  # fields of the rules that JSON otherwise leaves out


class Setting(NamedTuple):
    """What an answer is for: in sentences, as data for programs, and with hints that only a terminal shows."""

    sentences: Sequence[str]
    data: Mapping[str, Any]
    hints: Sequence[str] = ()

    def valid_for(self, values: str) -> "Setting":
        """The same, with the range in which a formula holds, if there is one."""
        if not values:
            return self
        return Setting([*self.sentences, f"Valid for {values}."], {**self.data, "valid": values}, self.hints)

    def after(self, sentences: Sequence[str]) -> "Setting":
        """The same, with these sentences first."""
        return self._replace(sentences=[*sentences, *self.sentences])

    def noting(self, dice: Iterable[AnyDie]) -> "Setting":
        """The same, with a note for players who write dF and mean Fate dice."""
        notes = [
            f"d{sides} is read as a fair die with {sides} sides. A Fate die is d{{-1,0,1}}."
            for sides in symbolic_sides(dice)
            if str(sides) in ("F", "f")
        ]
        return Setting([*self.sentences, *notes], {**self.data, "notes": notes}, self.hints) if notes else self


def roll_setting(question: RollQuestion, **data: Any) -> Setting:
    each = question.matchup
    pools = {"attack": str(each.attack), "defend": str(each.defend), "pairs": each.pairs}
    sentence = f"Rules: {roll_label(question)}. Dice: {roll_in_words(each)}."
    return Setting([sentence], {**pools, "rules": rules_as_data(question.rules), **data}).noting(each.dice)


def battle_setting(question: BattleQuestion, with_armies: bool = True, **data: Any) -> Setting:
    armies = question.start._asdict() if with_armies else {}
    return fighting_setting(question.rules, question.tactics, **armies, **data)


def fighting_setting(rules: Rules, tactics: Tactics, **data: Any) -> Setting:
    sentence = rules_sentence(rules, has_policy=tactics.policy is not None)
    return _counted(tactics, [sentence], data, rules=rules_as_data(rules)).noting(rules.dice)


def path_setting(path: Path, **data: Any) -> Setting:
    """The setting of a path, with each of its rule sets once."""
    return _counted(path.tactics, _path_sentences(path), data, territories=_territories_as_data(path))


def fronts_setting(fronts: Sequence[Path], **data: Any) -> Setting:
    """The same for several paths, each with its own attackers."""
    sentences = dict.fromkeys(sentence for front in fronts for sentence in _path_sentences(front))
    as_data = [{"attackers": front.attackers, "territories": _territories_as_data(front)} for front in fronts]
    return _counted(fronts[0].tactics, list(sentences), data, fronts=as_data)


def _path_sentences(path: Path) -> list[str]:
    tactics, sentences = path.tactics, []
    if len(path.battles) > 1:
        if tactics.conditions:
            sentences.append("The stop rule holds in each battle afresh.")
        if tactics.until:
            sentences.append("All territories but the last must be taken.")
        if "garrison" not in tactics.used:
            sentences.append(moving_on(tactics.garrison))
    rules = dict.fromkeys(rules_sentence(battle.rules, tactics.policy is not None) for battle in path.battles)
    return [*sentences, *rules]


def _territories_as_data(path: Path) -> list[dict[str, Any]]:
    return [{"defenders": battle.start.defenders, "rules": rules_as_data(battle.rules)} for battle in path.battles]


def _counted(tactics: Tactics, sentences: list[str], first: Mapping[str, Any], **last: Any) -> Setting:
    """A setting that starts by saying how the armies are counted."""
    hints = [] if tactics.keep else ["To give the armies that stand on the territory, add --keep 1."]
    return Setting([tactics.in_words(), *sentences], {**first, **tactics.as_data(), **last}, hints)


def rules_sentence(rules: Rules, has_policy: bool = False) -> str:
    return f"Rules: {rules.name}. Dice: {dice_in_words(rules, has_policy)}."


def roll_label(question: RollQuestion) -> str:
    """The rules' name, which is not credited with dice that the user's own pools replaced."""
    sides = zip(Rules().sides, question.rules.sides, (question.given_rules or question.rules).sides)
    is_replaced = any(named.pool not in (classic.pool, used.pool) for classic, used, named in sides)
    is_replaced |= question.rules.matchups != (question.given_rules or question.rules).matchups
    return str(question.rules.name) + (", but with the pools given in place of its dice" if is_replaced else "")


def in_percent(chance: Fraction) -> str:
    """A chance that a user gave, as a short percentage if it is one, and else as a fraction."""
    places = next((places for places in range(9) if (chance * 10 ** (places + 2)).denominator == 1), None)
    return in_full(chance) if places is None else numerals.written(numerals.plain(places + 2, percent=True), chance)


def dice_in_words(rules: Rules, has_policy: bool = False) -> str:
    attack, defend = rules.sides
    parts = [f"up to {attack.pool} against up to {defend.pool}"]
    for dice, (attacking, defending) in rules.special_pools.items():
        parts.append(f"{attacking} against {defending} whenever the dice are {dice.attack} against {dice.defend}")
    if rules.pairs:
        parts.append(f"at most {plural(rules.pairs, 'pair')}")
    parts.append(f"ties go to the {rules.ties}")
    for name, side in (("attacker", attack), ("defender", defend)):
        if side.extra:
            parts.append(f"the {name} has {side.extra} extra {'die' if side.extra == 1 else 'dice'}")
        parts += _bonus_in_words(name, _usable_bonus(side), len(side.pool) + side.extra, rules.clamp)
    if rules.defender_chooses:
        choice = "the number of dice by a given policy" if has_policy else "the best number of dice"
        parts.append(f"the defender sees the throw, then picks {choice}")
    if rules.attacker_must_match:
        parts.append("the attacker has to stop rather than roll fewer dice than the defender")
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
    for name, side in zip(("attack", "defend"), rules.sides):
        data |= {name: str(side.pool), f"{name}_bonus": list(_usable_bonus(side))}
    data["matchups"] = [list(map(str, pools)) for pools in rules.special_pools.values()]
    return {key: value for key, value in data.items() if value or key not in _ONLY_IF_USED}


def defenders_in_words(path: Path) -> str:
    first, *later = path.defenders
    return ", ".join(map(str, path.defenders)) + " defenders in turn" if later else plural(first, "defender")
