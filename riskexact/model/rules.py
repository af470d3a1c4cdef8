"""The rules of a roll, and the dice that they put on the table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal

from riskexact.model import inputs, limits
from riskexact.model.dice import AnyDie, Die, LetterDie, Pool
from riskexact.model.errors import RiskError, quoted
from riskexact.model.notation import PoolLike, bare_count, read_pool


@dataclass(frozen=True)
class Hand:
    """What one side throws in one roll."""

    dice: tuple[AnyDie, ...]
    bonus: tuple[int, ...] = ()
    bounds: tuple[int, int] | None = None  # between which a die with a bonus is kept

    def __str__(self) -> str:
        return str(Pool(self.dice))


@dataclass(frozen=True)
class Matchup:
    """One roll, with nothing left to decide."""

    attack: Hand
    defend: Hand
    pairs: int
    attacker_wins_ties: bool

    @property
    def dice(self) -> tuple[AnyDie, ...]:
        return self.attack.dice + self.defend.dice


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """How dice are rolled and compared. The defaults are classic Risk; docs/rules.md explains each field.

    >>> Rules(attack=[8, 6, 6], defend_bonus=1)
    Rules(attack='d8+2d6', defend_bonus=(1,))
    """

    attack: PoolLike = "3d6"
    defend: PoolLike = "2d6"
    pairs: int | None = None
    ties: Literal["defender", "attacker"] = "defender"
    attack_extra: int = 0
    defend_extra: int = 0
    attack_bonus: Sequence[int] | int = ()
    defend_bonus: Sequence[int] | int = ()
    clamp: bool = False
    defender_chooses: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.ties, str) or self.ties not in ("defender", "attacker"):
            raise RiskError(f"ties must be 'defender' or 'attacker', not {quoted(self.ties)}")
        checked = {
            "attack": _canonical(read_pool(self.attack)),
            "defend": _canonical(read_pool(self.defend)),
            "pairs": None if self.pairs is None else inputs.whole(self.pairs, "pairs", 1),
            "attack_extra": inputs.whole(self.attack_extra, "attack_extra"),
            "defend_extra": inputs.whole(self.defend_extra, "defend_extra"),
            "attack_bonus": _bonus(self.attack_bonus, "attack_bonus"),
            "defend_bonus": _bonus(self.defend_bonus, "defend_bonus"),
            "clamp": inputs.switch(self.clamp, "clamp"),
            "defender_chooses": inputs.switch(self.defender_chooses, "defender_chooses"),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for side in sides(self):
            limits.DICE.check(len(side.pool) + side.extra)

    @cached_property
    def _sides(self) -> tuple["Side", "Side"]:
        return (
            Side(read_pool(self.attack), self.attack_extra, _bonus(self.attack_bonus, ""), self.clamp),
            Side(read_pool(self.defend), self.defend_extra, _bonus(self.defend_bonus, ""), self.clamp),
        )

    def __repr__(self) -> str:
        changed = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return f"Rules({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"


@dataclass(frozen=True)
class Side:
    """One player's share of the rules."""

    pool: Pool
    extra: int
    bonus: tuple[int, ...]
    clamp: bool

    def hand(self, count: int) -> Hand:
        """The best `count` dice and the extra ones."""
        dice = self.pool.resized(count).dice + ((self.pool.weakest,) * self.extra if self.extra else ())
        limits.DICE.check(len(dice))
        bonus = _bonus(self.bonus[: len(dice)], "")
        return Hand(dice, bonus, self._bounds() if bonus and self.clamp else None)

    def _bounds(self) -> tuple[int, int]:
        faces = [
            face
            for die in set(self.pool.dice)
            if not isinstance(die, LetterDie)
            for face in (die.weights if isinstance(die, Die) else dict(die.chances))
        ]
        return min(faces), max(faces)


def sides(rules: Rules) -> tuple[Side, Side]:
    """The attacker's and the defender's share of the rules."""
    return rules._sides


def most_dice(rules: Rules) -> tuple[int, int]:
    """The most dice that each side can roll with an army behind each."""
    attack, defend = sides(rules)
    return len(attack.pool), len(defend.pool)


def is_numeric(rules: Rules) -> bool:
    return all(side.pool.is_numeric for side in sides(rules))


def require_numeric(rules: Rules, task: str) -> None:
    if not is_numeric(rules):
        raise RiskError(f"{task} needs numbered dice such as 3d6; letters work in a roll or a single battle")


def matchup(rules: Rules, attack_dice: int, defend_dice: int) -> Matchup:
    """The roll in which each side has so many dice with an army behind them."""
    attack, defend = sides(rules)
    dice = attack.pool.dice + defend.pool.dice
    if (attack.bonus or defend.bonus) and any(isinstance(die, LetterDie) for die in dice):
        raise RiskError(
            "no formula here for a bonus together with a letter for the sides; "
            "numbered dice with the bonus would work, and so would the letter without it"
        )
    pairs = min(attack_dice, defend_dice, rules.pairs or attack_dice)
    return Matchup(attack.hand(attack_dice), defend.hand(defend_dice), pairs, rules.ties == "attacker")


def single_roll(rules: Rules, attack: PoolLike | None, defend: PoolLike | None) -> tuple[Rules, int, int]:
    """The rules and the numbers of dice that a user's two pools ask for. None is a side's full dice."""
    if rules.defender_chooses:
        raise RiskError(
            "a single roll has no best choice outside a battle, since the choice depends on the armies "
            "left; ask for a battle, such as 'battle 3 2 --rules dutch'"
        )
    written = {"attack": attack, "defend": defend}
    pools: dict[str, Any] = {k: v for k, v in written.items() if v is not None and not bare_count(v)}
    rules = replace(rules, **pools)
    most = most_dice(rules)
    return rules, bare_count(attack) or most[0], bare_count(defend) or most[1]


def _canonical(pool: Pool) -> PoolLike:
    """The pool's notation where it has one, so that equal pools make equal rules."""
    try:
        return str(pool) if read_pool(str(pool)) == pool else pool
    except RiskError:
        return pool


def _bonus(given: object, name: str) -> tuple[int, ...]:
    amounts = list(given) if isinstance(given, list | tuple) else [given]
    limits.DICE.check(len(amounts))
    bonus = [inputs.whole(amount, f"each entry of {name}", None, limits.FACE_VALUE) for amount in amounts]
    while bonus and bonus[-1] == 0:
        bonus.pop()
    return tuple(bonus)
