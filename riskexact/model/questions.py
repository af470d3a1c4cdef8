"""What was asked: a roll or a battle, checked and frozen."""

from dataclasses import dataclass

from riskexact.model import inputs
from riskexact.model.editions import RulesLike, read_rules
from riskexact.model.errors import RiskError
from riskexact.model.notation import PoolLike
from riskexact.model.rules import Matchup, Rules, matchup, single_roll


@dataclass(frozen=True)
class RollQuestion:
    rules: Rules
    attack_dice: int
    defend_dice: int

    @classmethod
    def read(cls, attack: PoolLike | None, defend: PoolLike | None, rules: RulesLike) -> "RollQuestion":
        return cls(*single_roll(read_rules(rules), attack, defend))

    @property
    def matchup(self) -> Matchup:
        return matchup(self.rules, self.attack_dice, self.defend_dice)


@dataclass(frozen=True)
class BattleQuestion:
    attackers: int
    defenders: int
    rules: Rules
    keep: int = 0
    stop_at: int = 0

    @classmethod
    def read(
        cls, attackers: object, defenders: object, rules: RulesLike, keep: object, stop_at: object
    ) -> "BattleQuestion":
        question = cls(
            inputs.armies(attackers, "attackers"),
            inputs.armies(defenders, "defenders"),
            read_rules(rules),
            inputs.armies(keep, "keep"),
            inputs.armies(stop_at, "stop_at"),
        )
        if question.attackers == question.defenders == 0:
            raise RiskError("a battle needs an army on at least one side, such as 3 against 2")
        return question


Question = RollQuestion | BattleQuestion
