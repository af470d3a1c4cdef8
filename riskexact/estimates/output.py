"""The work of writing an answer out."""

from riskexact.core import limits
from riskexact.estimates.rolls import FEWER_DICE, check_numeric_rolls, roll_bits
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules


def check_fractions(count: int, bits: float) -> None:
    """Refuse to reduce and print more or longer fractions than anyone could wait for."""
    advice = "ask for decimals, in a format other than JSON, or for fewer armies"
    limits.PRINTED_DIGITS.check(count * bits * 0.6, advice)
    limits.WORK.check(count * bits**2 * 6e-12, advice)  # both the gcd and the writing are quadratic


def check_chain_output(format: str, states: int, bits: float | None) -> None:
    """Refuse to write a chain with so many states, whose fractions grow to so many bits. None stands for formulas."""
    if format in ("dot", "graphml"):
        return
    limit = limits.FORMULA_STATES if bits is None and format != "tikz" else limits.MATRIX_STATES
    limit.check(states, "--format dot and graphml take larger chains")
    if format != "tikz":
        check_fractions(states**2 // 4, (bits or 0) / 2)


def check_page_rules(rules: Rules) -> None:
    """Refuse house rules whose rolls would take too long, or would by themselves make the page too large."""
    matchups = BattleQuestion(State(*rules.most_dice), rules).matchups.values()
    limits.PAGE_SIZE.check(sum((each.pairs + 1) * (30 + roll_bits(each) / 4) for each in matchups) / 1000, FEWER_DICE)
    check_numeric_rolls(matchups)
