"""Which method answers a battle: the definition if it is an everyday one, or else the fast paths."""

from riskexact.battles.choosing_defender import DefencePolicy
from riskexact.battles.transitions import Transitions, with_all_dice
from riskexact.game.questions import BattleQuestion
from riskexact.rolls.methods import by_recursion, roll_outcomes

EVERYDAY_STATES = 1_024  # 31 v 31, whose graph is built and solved in about a tenth of a second


def is_everyday(*battles: BattleQuestion) -> bool:
    """Whether these battles are solved on their graph. The fast paths need numbers, so formulas always are."""
    return sum(battle.state_count for battle in battles) <= EVERYDAY_STATES or not battles[0].rules.is_numeric


def transitions_of(question: BattleQuestion, is_small: bool = True) -> Transitions:
    """The battle's transitions. A defender who chooses plays the question's policy, or else the best one.

    `is_small` is false if the battle is part of a large question.
    """
    if question.rules.defender_chooses:
        return DefencePolicy(question).transitions
    # To derive the rolls' order statistics would take longer than all the rest of a large battle.
    return with_all_dice(question, roll_outcomes if is_small and is_everyday(question) else by_recursion)
