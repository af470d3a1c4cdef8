"""The rules and battles for which there are formulas in the armies."""

from riskexact.core.errors import RiskError
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules


def at_full_dice(rules: RulesLike, keep: int, stop_at: int) -> BattleQuestion:
    """The battle in which each side has just enough armies for all its dice."""
    question = BattleQuestion.read(1, 1, numeric(fixed(rules)), keep, stop_at)
    require_full_roll(question.rules)
    return question.starting_at(*question.full_dice_corner)


def require_full_roll(rules: Rules) -> None:
    """Raise RiskError if the rules forbid the roll in which both sides have all their dice."""
    if not rules.allows(rules.most_dice):
        raise RiskError("no formula here for an attacker who never has as many dice as the defender, and so must stop")


def fixed(given: RulesLike) -> Rules:
    """The rules, which must roll the same dice whatever was thrown."""
    rules = read_rules(given)
    if rules.defender_chooses:
        raise RiskError(
            "no formula here for a defender who chooses, since the choice changes with the armies; "
            "'battle' with numbers would work, and so would 'formula --asymptotics' or rx.long_run_defence"
        )
    return rules


def numeric(rules: Rules) -> Rules:
    """The rules, whose dice must be numbered."""
    if not rules.is_numeric:
        raise RiskError(
            "no formula here in both the armies and the dice; numbered dice would work, "
            "and so would numbers of armies, as in 'formula 5 3 --attack 3dn --defend 2dn'"
        )
    return rules
