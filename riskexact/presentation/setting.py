"""The count, the dice and the rules that an answer is for, in words and as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from fractions import Fraction
from typing import Any, NamedTuple

from riskexact.core import decimals
from riskexact.core.writing import in_full
from riskexact.game.dice import AnyDie, symbolic_sides
from riskexact.game.paths import Front, Path
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.rules import Matchup, Rules, Side
from riskexact.game.stop_rules import StopRule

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


def battle_setting(question: BattleQuestion, with_armies: bool = True) -> Setting:
    data: dict[str, Any] = question.start._asdict() if with_armies else {}
    if question.policy:
        data["given_policy"] = True
    return fighting_setting(question.rules, question.stop, **data)


def fighting_setting(rules: Rules, stop: StopRule, **data: Any) -> Setting:
    return _counted(stop, [rules_sentence(rules, "given_policy" in data)], data, rules=rules_as_data(rules)).noting(
        rules.dice
    )


def path_setting(path: Path, **data: Any) -> Setting:
    """The setting of a path, with each of its rule sets once."""
    return _counted(path.stop, _path_sentences(path), data, territories=_territories_as_data(path))


def fronts_setting(fronts: Sequence[Front], **data: Any) -> Setting:
    """The same for several paths, each with its own attackers."""
    sentences = dict.fromkeys(sentence for front in fronts for sentence in _path_sentences(front.path))
    as_data = [{"attackers": attackers, "territories": _territories_as_data(path)} for attackers, path in fronts]
    return _counted(fronts[0].path.stop, list(sentences), data, fronts=as_data)


def _path_sentences(path: Path) -> list[str]:
    moving = ["All survivors move on, except one that stays in each territory taken."] * (len(path.territories) > 1)
    return [*moving, *dict.fromkeys(rules_sentence(territory.rules) for territory in path.territories)]


def _territories_as_data(path: Path) -> list[dict[str, Any]]:
    return [{"defenders": defenders, "rules": rules_as_data(rules)} for defenders, rules in path.territories]


def _counted(stop: StopRule, sentences: list[str], first: Mapping[str, Any], **last: Any) -> Setting:
    """A setting that starts by saying how the armies are counted."""
    hints = [] if stop.keep else ["To give the armies that stand on the territory, add --keep 1."]
    return Setting([count_in_words(stop), *sentences], {**first, **stop_as_data(stop), **last}, hints)


def rules_sentence(rules: Rules, has_policy: bool = False) -> str:
    return f"Rules: {rules.name}. Dice: {dice_in_words(rules, has_policy)}."


def roll_label(question: RollQuestion) -> str:
    """The rules' name, which is not credited with dice that the user's own pools replaced."""
    sides = zip(Rules().sides, question.rules.sides, (question.given_rules or question.rules).sides)
    is_replaced = any(named.pool not in (classic.pool, used.pool) for classic, used, named in sides)
    is_replaced |= question.rules.matchups != (question.given_rules or question.rules).matchups
    return str(question.rules.name) + (", but with the pools given in place of its dice" if is_replaced else "")


def plural(count: object, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"


def listed(items: Sequence[object], word: str = "and") -> str:
    """The items as in "5, 3 and 2"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {word} {last}" if others else last


def in_percent(chance: Fraction) -> str:
    """A chance that a user gave, as a short percentage if it is one, and else as a fraction."""
    places = next((places for places in range(9) if (chance * 10 ** (places + 2)).denominator == 1), None)
    return in_full(chance) if places is None else decimals.written(decimals.plain(places + 2, percent=True), chance)


def count_in_words(stop: StopRule) -> str:
    """How the attackers are counted, and when the battle ends."""
    if (keep := stop.keep) == 0:
        text = "attackers are the armies that can fight; the one at home is not counted"
    elif keep == 1:
        text = "attackers are counted as on the board; 1 of them stays at home and never fights"
    else:
        text = f"attackers include {keep} that are kept back and never fight"
    sentences = [f"Count: {text}."] + [f"The attacker stops on having {stop.stop_at} or fewer."] * bool(stop.stop_at)
    if stop.when_in_words:
        sentences.append(f"With a attackers and d defenders left, the attacker stops when {stop.when_in_words}.")
    elif stop.when:
        sentences.append("The attacker stops by a given rule on both armies.")
    sentences += [f"A win is to leave at most {plural(stop.until, 'defender')}."] * bool(stop.until)
    return " ".join(sentences)


def stop_as_data(stop: StopRule) -> dict[str, Any]:
    """`until` and `stop_when` appear only if they are used. The latter is True for a function."""
    used = {"until": stop.until, "stop_when": stop.when_in_words or stop.when is not None}
    return {"keep": stop.keep, "stop_at": stop.stop_at, **{key: value for key, value in used.items() if value}}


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
