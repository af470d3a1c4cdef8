"""The entry point for a roll's derivation."""

from riskexact.core.errors import RiskError
from riskexact.game.dice import faces_of, is_plain, symbolic_sides
from riskexact.game.editions import RulesLike
from riskexact.game.notation import PoolLike
from riskexact.game.questions import RollQuestion
from riskexact.rolls.any_number import require_formula
from riskexact.rolls.derivation_steps import MOST_LIKE_DICE, Derivation
from riskexact.rolls.tabulated_derivation import TabulatedDerivation

_MOST_FACES = 20


def derivation(attack: PoolLike | None = None, defend: PoolLike | None = None, rules: RulesLike = None) -> Derivation:
    """The working behind one roll, from each die's distribution to the result, to `render` for a paper.

    Parameters
    ----------
    attack, defend, rules
        As `roll` takes them. The roll must have one or two pairs and no bonus, and each side up to
        six like dice, or a letter for their number. The sides' dice may differ.
        Dice with the faces 1 to n may have a letter for n;
        any others must lie within 20 consecutive numbers.

    Returns
    -------
    Derivation
        Its `sums` give each outcome as unevaluated sympy Sums over the joint pmfs, and its `chances` their values.

    Raises
    ------
    RiskError
        If the roll is of another kind, or cannot be read.

    Examples
    --------
    >>> steps = derivation("1dn", "1dn")
    >>> steps.sums[0, 1]
    Sum(Sum(1/n, (u, 1, x - 1))/n, (x, 1, n))
    >>> steps.chances[0, 1]
    (n - 1)/(2*n)
    """
    question = RollQuestion.read_any_number(attack, defend, rules)
    each = question.matchup
    if question.letters:
        require_formula(each)
    are_alike = all(
        len(set(hand.dice)) == 1 and len(hand.dice) <= MOST_LIKE_DICE for hand in (each.attack, each.defend)
    )
    if each.pairs <= 2 and are_alike and not (each.attack.bonus or each.defend.bonus):
        if all(map(is_plain, each.dice)):
            return Derivation(question)
        faces = faces_of(each.dice)
        if not symbolic_sides(each.dice) and max(faces) - min(faces) < _MOST_FACES:
            return TabulatedDerivation(question)
    raise RiskError(
        f"a derivation covers one or two pairs with no bonus, and up to {MOST_LIKE_DICE} like dice a side, whose "
        f"faces are 1 to n or lie within {_MOST_FACES} numbers; for other numbered dice, --by-throw shows the working"
    )
