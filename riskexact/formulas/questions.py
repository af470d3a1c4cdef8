"""The rules and battles for which there are formulas in the armies."""

from riskexact.core.errors import RiskError
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules
from riskexact.game.tactics import Tactics


def at_full_dice(rules: RulesLike, tactics: Tactics) -> BattleQuestion:
    """The battle in which each side has just enough armies for all its dice."""
    question = BattleQuestion.read(1, 1, rules, tactics)
    require_fixed_dice(question.rules)
    require_numbered_dice(question.rules)
    require_full_roll(question.rules)
    return question.starting_at(*question.full_dice_corner)


def require_full_roll(rules: Rules) -> None:
    """Raise RiskError if the rules forbid the roll in which both sides have all their dice."""
    if not rules.allows(rules.most_dice):
        raise RiskError("no formula here for an attacker who never has as many dice as the defender, and so must stop")


def require_fixed_dice(rules: Rules) -> None:
    """Raise RiskError unless the same dice are rolled whatever was thrown."""
    if rules.defender_chooses:
        raise RiskError(
            "no formula here for a defender who chooses, since the choice changes with the armies; "
            "'battle' with numbers would work, and so would 'formula --asymptotics' or rx.long_run_defence"
        )


def require_numbered_dice(rules: Rules) -> None:
    """Raise RiskError if a die has a symbol, since the armies have one already."""
    if not rules.is_numeric:
        raise RiskError(
            "no formula here in both the armies and the dice; numbered dice would work, "
            "and so would numbers of armies, as in 'formula 5 3 --attack 3dn --defend 2dn'"
        )
