"""The work of closed forms in the number of armies."""

from math import lcm

from riskexact.core import limits
from riskexact.estimates.battles import battle_bits
from riskexact.estimates.rolls import check_numeric_rolls, roll_bits
from riskexact.game.questions import BattleQuestion

_SMALLER = "fewer armies, dice or faces would work, and so would 'battle' with numbers"


def check_win_formula(question: BattleQuestion, fixed: int) -> None:
    """Refuse the formula against so many fixed armies. The other side of the question has just its full dice."""
    _check_stop(question)
    limits.FORMULA_ARMIES.check(fixed, _SMALLER)
    matchups = question.matchups.values()
    limits.FORMULA_CASES.check(lcm(*(matchup.pairs for matchup in matchups)), "fewer pairs would work")
    bits = max(map(roll_bits, matchups), default=0)
    limits.FORMULA_WORK.check(fixed**4 * question.rules.most_pairs**3 * bits**1.5 / 2e8, _SMALLER)
    check_numeric_rolls(matchups)


def check_generating_function(question: BattleQuestion) -> None:
    """Refuse a generating function with too many terms. Both sides of the question have just their full dice."""
    _check_stop(question)
    corner, most, pairs = question.full_dice_corner, question.rules.most_dice, question.rules.most_pairs
    terms = (corner.attackers + pairs * most.defend) * (corner.defenders + pairs * most.attack) * pairs
    limits.FORMULA_TERMS.check(terms, "fewer dice would work, and so would 'formula a 3'")
    check_numeric_rolls(question.matchups.values())


def can_compare_with_grid(question: BattleQuestion) -> bool:
    """Whether every exact chance up to this battle takes only a second or two."""
    bits = battle_bits(question) / 2
    return limits.seconds(question.state_count * (question.rules.most_pairs + 4), bits, overhead=1) < 1.5


def _check_stop(question: BattleQuestion) -> None:
    limits.FORMULA_ARMIES.check(question.stop.floor, "a smaller keep or stop_at would work")
