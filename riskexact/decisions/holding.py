"""The fewest defenders who hold a territory with a given chance, against one stack or the best use of several.

One more defender never hurts, for the reason that one more attacker does not, and with the same exceptions.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import count
from typing import Unpack

from sympy import Expr

from riskexact.battles.armies_needed import PATIENCE, least_that_is_enough, one_more_never_hurts
from riskexact.battles.battle import Battle, battle
from riskexact.core import budget, inputs, limits
from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value, exact, ratio
from riskexact.core.writing import in_short
from riskexact.decisions.assault import Assault, best_assault, read_stacks
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.paths import Path
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import require_numeric
from riskexact.game.tactics import TacticsOptions


def defenders_needed(
    attackers: int | Sequence[int], chance: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> int:
    """The fewest defenders who hold a territory with at least a given chance.

    Parameters
    ----------
    attackers : int or sequence of int
        One stack, or several that attack as `best_assault` does.
    chance : str, fraction or float
        Such as "80%", "4/5" or 0.8.
    rules, **tactics
        As `battle` and `best_assault` take them. The dice must be numbered.

    Returns
    -------
    int

    Raises
    ------
    RiskError
        If an argument cannot be read, no number of defenders is enough, or the search is over a limit.

    Examples
    --------
    >>> defenders_needed(9, "80%"), defenders_needed([3, 3], "50%")
    (15, 6)
    """
    return need_to_hold(attackers, chance, rules, **tactics).defenders


def need_to_hold(
    attackers: object, chance: object, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> "Hold":
    """The fewest defenders and the chances on both sides of the line, as `riskexact need --to-hold` gives them.

    Parameters
    ----------
    attackers, chance, rules, **tactics
        As `defenders_needed` takes them.

    Returns
    -------
    Hold
        It has `defenders`, `hold_probability` and `with_one_fewer`.

    Raises
    ------
    RiskError
        As `defenders_needed` does.

    Examples
    --------
    >>> need_to_hold(1, "50%").hold_probability
    7/12
    """
    stacks, wanted = read_stacks(attackers), inputs.chance(chance)
    require_numeric(rules := read_rules(rules), "the defenders needed")

    @cache
    def fight(defenders: int) -> Battle | Assault:
        if len(stacks) > 1:
            return best_assault(stacks, defenders, rules, **tactics)
        return battle(stacks[0], defenders, rules, **tactics)

    def holds(defenders: int) -> Ratio:
        return 1 - ratio(fight(defenders).unreduced_win) if defenders > 0 else Ratio(0)

    guess = sum(stacks) + (question := fight(1).question).tactics.until + 1
    # So many outlast the attackers, if every roll that can cost the attackers an army does.
    plenty = guess * rules.most_pairs + rules.most_dice.defend
    is_hopeless = (wanted == 1 or not holds(guess)) and (not holds(plenty) or holds(plenty) < wanted == 1)
    if one_more_never_hurts(Path((question,))):
        fewest = None if is_hopeless else least_that_is_enough(lambda d: holds(d) >= wanted, guess, "defenders")
    else:  # fewer defenders may hold where more do not, so each number is tried in turn
        numbers: Iterable[int] = count(1)
        if is_hopeless:
            numbers = _under_a_stop_rule(question, plenty) if question.tactics.conditions else range(1, plenty)
        tries = budget.counted(numbers, budget.steps(len(stacks) * guess**2, overhead=30), "use fewer armies")
        fewest = next((defenders for defenders in tries if holds(defenders) >= wanted), None)
    if fewest is None:
        raise RiskError("no number of defenders reaches that chance, since every roll could go against them")
    return Hold(stacks, fight(fewest).question, wanted, (holds(fewest), holds(fewest - 1)))


def _under_a_stop_rule(question: BattleQuestion, plenty: int) -> Iterator[int]:
    """Yield the numbers of defenders to try when only the user's stop rule could save them, and then give up.

    The rule may be any function of the armies, so no search can show that it never will.
    """
    for defenders in count(1):
        cost = budget.steps(question.start.attackers * defenders**2 / 2, overhead=10)  # of all the battles so far
        if defenders > plenty and cost.seconds * PATIENCE > limits.WORK.in_force:
            raise RiskError(
                f"under this stop rule no number of defenders up to {defenders - 1:,} reaches that chance; "
                "to search further, add --unlimited, or use rx.unlimited()"
            )
        yield defenders


@dataclass(frozen=True, repr=False)
class Hold(Displayed):
    """The fewest defenders who hold against the stacks with the chance that was wanted."""

    stacks: tuple[int, ...]
    question: BattleQuestion  # of the largest stack alone
    wanted: Fraction
    chances: tuple[Ratio, Ratio]  # of holding with those defenders, and with one fewer

    @property
    def defenders(self) -> int:
        return self.question.start.defenders

    @property
    def hold_probability(self) -> Expr:
        return exact(self.chances[0])

    @property
    def with_one_fewer(self) -> Expr:
        return exact(self.chances[1])

    def __repr__(self) -> str:
        return f"<{self.defenders} defenders needed: hold {in_short(self.hold_probability)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"P(\text{{{self.defenders - fewer} hold}})", chance) for fewer, chance in enumerate(self.chances)]
