"""The outcomes of a roll in which a letter stands for the number of dice.

The joint pmf of order_statistics.py then has that letter in its exponents. With numbered faces there are
finitely many throws, and each outcome is a sum of powers. With a letter for the sides too, it stays a sum.
"""

from collections import defaultdict
from functools import lru_cache

import sympy
from sympy import Expr

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError
from riskexact.core.symbolic import sum_of_powers
from riskexact.game.dice import count_throws, faces_of, is_numeric, is_plain, symbolic_sides
from riskexact.game.questions import RollQuestion
from riskexact.game.rules import Hand, Losses, Matchup
from riskexact.rolls.derivation_steps import MOST_LIKE_DICE, Derivation
from riskexact.rolls.methods import roll_cost, throw_weights
from riskexact.rolls.outcomes import Throw, losses, throws


@lru_cache(maxsize=64)
def outcomes_for_any_number(question: RollQuestion) -> dict[Losses, Expr]:
    """The chance of each outcome that can happen, the attacker's best first."""
    each = question.matchup
    chances = Derivation(question).chances if symbolic_sides(each.dice) else _over_throws(each)
    return {outcome: chance for outcome, chance in sorted(chances.items()) if chance != 0}


def _over_throws(matchup: Matchup) -> dict[Losses, Expr]:
    """The sum of P(red) P(blue), with the defender's throws added up first, since to multiply formulas is slow."""
    attack, defend = (_joint_pmf(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    terms = defaultdict(list)
    for red, p in attack.items():
        given_red = defaultdict(list)
        for blue, q in defend.items():
            given_red[losses(matchup, red, blue)].append(q)
        for outcome, chances in given_red.items():
            terms[outcome].append(p * sympy.Add(*chances))
    return {outcome: sum_of_powers(sympy.Add(*parts)) for outcome, parts in terms.items()}


def _joint_pmf(hand: Hand, compared: int) -> dict[Throw, Expr]:
    if hand.count is not None or not is_numeric(hand.dice):
        return throws(hand, compared)
    weights = throw_weights(hand, compared)
    cases = sum(weights.values())
    return {throw: sympy.Rational(weight, cases) for throw, weight in weights.items()}


def require_formula(matchup: Matchup) -> None:
    """Refuse a roll with a letter for the number of dice, if it has no formula here or is over the budget."""
    hands = matchup.attack, matchup.defend
    are_alike = all(len(set(hand.dice)) == 1 and len(hand.dice) <= MOST_LIKE_DICE for hand in hands)
    if symbolic_sides(matchup.dice) and not (are_alike and all(map(is_plain, matchup.dice))):
        raise RiskError(
            f"with letters for both the number of dice and the sides, each side needs up to {MOST_LIKE_DICE} like "
            "dice with the faces 1 to n; numbered sides would work, and so would a number of dice"
        )
    (roll_cost(matchup) + sum_cost(matchup)).require("use fewer faces, or a number of dice")


def sum_cost(matchup: Matchup) -> Cost:
    """The cost of adding up the terms for every throw."""
    red, blue = (count_throws(hand.dice, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    powers = 1 if matchup.defend.count is None else len(faces_of(matchup.defend.dice))
    return budget.steps(red * blue, overhead=12) + budget.steps((red + blue) * powers, overhead=4_000)
