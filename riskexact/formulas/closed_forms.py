"""Closed forms for battles, as users ask for them."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sympy import Expr

from riskexact.battles.battle import battle
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.methods import transitions_of
from riskexact.core import inputs
from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError
from riskexact.core.values import Value, exact
from riskexact.core.writing import in_short
from riskexact.estimates.formulas import check_generating_function, check_win_formula
from riskexact.estimates.symbols import check_rolls
from riskexact.formulas.recurrences import Player, one_sided_series, two_sided_series
from riskexact.formulas.series import coefficient
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.rules import Rules
from riskexact.game.stop_rules import StopRule
from riskexact.rolls.methods import mean_losses, roll_outcomes


def win_formula(
    attackers: object, defenders: object, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> Expr:
    """The win chance as a formula in one side's armies. It holds from 1 army on.

    Parameters
    ----------
    attackers, defenders : int, letter or sympy Symbol
        One of them is the variable. With two numbers the result is the battle's win chance,
        which is a formula if the dice have symbols.
    rules, keep, stop_at
        As `battle` takes them.

    Returns
    -------
    sympy expression
        Of a Piecewise, the first case that applies is meant.

    Raises
    ------
    RiskError
        If both armies are symbols, or one is and the dice have symbols or the defender chooses,
        or the formula is over a limit.

    Examples
    --------
    >>> win_formula("a", 1)
    Piecewise((5/12, Eq(a, 1)), (1 - 637*(49/144)**(a - 2)/2592, True))
    """
    return formula(attackers, defenders, rules, keep=keep, stop_at=stop_at).expression


def generating_function(
    x: object = "x", y: object = "y", rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> Expr:
    """The sum of P(win | a, d) x^a y^d over a >= 1 and d >= 1, as a rational function.

    Parameters
    ----------
    x, y : letter or sympy Symbol
        The variables for the attackers and for the defenders.
    rules, keep, stop_at
        As `battle` takes them.

    Returns
    -------
    sympy expression
        The sum converges to it for |x| < 1 and |y| < 1.

    Raises
    ------
    RiskError
        If the variables are alike, the dice have symbols, the defender chooses, or the formula is over a limit.

    Examples
    --------
    >>> from sympy.abc import x, y
    >>> generating_function(x, y).diff(x, y).subs({x: 0, y: 0})
    5/12
    """
    symbols = inputs.symbol(x), inputs.symbol(y)
    if None in symbols or str(symbols[0]) == str(symbols[1]):
        raise RiskError("the generating function needs two different letters, such as x and y")
    question = _at_full_dice(rules, keep, stop_at)
    check_generating_function(question)
    return two_sided_series(IntegerTransitions(transitions_of(question)), symbols)


def loss_ratio(rules: RulesLike = None) -> Expr:
    """The armies that the attacker loses for each that the defender does, in the long run.

    Parameters
    ----------
    rules : Rules or str, optional
        Classic Risk unless given.

    Returns
    -------
    sympy Rational or expression
        The ratio of the expected losses in a roll with full dice. A formula holds where the
        defender can lose an army; a case in which the defender never does is nan.

    Raises
    ------
    RiskError
        If the defender chooses, or never loses an army.

    Examples
    --------
    >>> loss_ratio()
    2387/2797
    """
    matchup = RollQuestion.read(None, None, _fixed(rules)).matchup
    check_rolls([matchup])
    lost, won = mean_losses(roll_outcomes(matchup))
    if not won:
        raise RiskError("with these dice the defender never loses an army, so the losses have no ratio")
    return exact(lost / won)


def formula(
    attackers: object = None,
    defenders: object = None,
    rules: RulesLike = None,
    *,
    keep: int = 0,
    stop_at: int = 0,
    generating_function: bool = False,
) -> "Formula":
    """A closed form together with what it is for, as `riskexact formula` gives it, to `render`.

    Parameters
    ----------
    attackers, defenders, rules, keep, stop_at
        As `win_formula` takes them.
    generating_function : bool
        Give the generating function in x and y instead. The armies are then left out.

    Returns
    -------
    Formula
        It has the sympy `expression`, and `valid`, which says where that holds.

    Raises
    ------
    RiskError
        As `win_formula` and `generating_function` do.

    Examples
    --------
    >>> formula("a", 1).valid
    'whole a >= 1'
    """
    setting = read_rules(rules), StopRule.read(keep, stop_at)
    if inputs.switch(generating_function, "generating_function"):
        if attackers is not None or defenders is not None:
            raise RiskError("give two armies, as in 'formula a 3', or else 'formula --generating-function' alone")
        series = _generating_function(rules=rules, keep=keep, stop_at=stop_at)
        return Formula(series, "|x| < 1 and |y| < 1", None, *setting)
    symbols = [inputs.symbol(attackers), inputs.symbol(defenders)]
    if symbols == [None, None]:
        fight = battle(attackers, defenders, rules, keep=keep, stop_at=stop_at)  # type: ignore[arg-type]
        return Formula(fight.win_probability, fight.valid, fight.question.start, *setting)
    if None not in symbols:
        raise RiskError(
            "no formula here with both armies as letters; one letter and one number would work, "
            "as in 'formula a 3', and so would the generating function"
        )
    running = Player.ATTACKER if symbols[Player.ATTACKER] is not None else Player.DEFENDER
    fixed = inputs.whole((attackers, defenders)[running.opponent], "the armies that are not a letter", 1)
    expression = _in_one_sides_armies(_at_full_dice(rules, keep, stop_at), running, symbols[running], fixed)
    armies = (symbols[running], fixed) if running is Player.ATTACKER else (fixed, symbols[running])
    return Formula(expression, f"whole {symbols[running]} >= 1", armies, *setting)


_generating_function = generating_function  # which an argument of `formula` hides


@dataclass(frozen=True, repr=False)
class Formula(Displayed):
    """A win chance in closed form, or the generating function if it has no `armies`."""

    expression: Expr = field(compare=False)  # which the others determine
    valid: str
    armies: tuple[Any, Any] | None
    rules: Rules
    stop: StopRule

    @cached_property
    def loss_ratio(self) -> Expr | None:
        """The long-run ratio of losses under these rules, if they have numbered dice and such a ratio."""
        with suppress(RiskError):
            return loss_ratio(_numeric(self.rules))
        return None

    def __repr__(self) -> str:
        return f"<Formula {in_short(self.expression)}>"

    def equations(self) -> list[tuple[str, Value]]:
        from riskexact.presentation.notebook import event

        name = "G(x, y)" if self.armies is None else rf"P(\text{{win}} \mid {event(self.armies)})"
        return [(name, self.expression)]


def _in_one_sides_armies(at_full_dice: BattleQuestion, running: Player, symbol: Expr, fixed: int) -> Expr:
    full, is_attacker = at_full_dice.start[running], running is Player.ATTACKER
    question = at_full_dice.starting_at(full, fixed) if is_attacker else at_full_dice.starting_at(fixed, full)
    check_win_formula(question, fixed)
    series = one_sided_series(IntegerTransitions(transitions_of(question)), running)[fixed]
    return coefficient(series, symbol, zero_up_to=question.stop.floor if is_attacker else 0)


def _at_full_dice(rules: RulesLike, keep: int, stop_at: int) -> BattleQuestion:
    """The battle in which each side has just enough armies for all its dice."""
    question = BattleQuestion.read(1, 1, _numeric(_fixed(rules)), keep, stop_at)
    return question.starting_at(*question.full_dice_corner)


def _fixed(given: RulesLike) -> Rules:
    rules = read_rules(given)
    if rules.defender_chooses:
        raise RiskError(
            "no formula here for a defender who chooses, since the choice changes with the armies; "
            "rules with a fixed way of rolling would work, and so would 'battle' with numbers"
        )
    return rules


def _numeric(rules: Rules) -> Rules:
    if not rules.is_numeric:
        raise RiskError(
            "no formula here in both the armies and the dice; numbered dice would work, "
            "and so would numbers of armies, as in 'formula 5 3 --attack 3dn --defend 2dn'"
        )
    return rules
