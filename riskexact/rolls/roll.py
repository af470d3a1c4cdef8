"""Each pair of a roll on its own, and what the roll would be if the pairs were independent.

A roll taken apart by the attacker's throw.

One roll as users see it: the distribution of losses, and what follows from it.

The entry point for a roll's derivation.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product
from math import prod
from typing import Any, NamedTuple

import sympy
from sympy import Expr

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.distribution import Distribution, Origin
from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.core.results import Displayed, FrozenMapping
from riskexact.core.symbolic import limit_of_powers, sum_of_powers
from riskexact.core.values import Ratio, Unreduced, Value, exact
from riskexact.game.dice import Die, count_throws, faces_of, is_plain, symbolic_sides
from riskexact.game.editions import RulesLike
from riskexact.game.notation import PoolLike
from riskexact.game.questions import RollQuestion
from riskexact.game.rules import DiceCounts, Losses, Matchup
from riskexact.rolls.any_number import outcomes_for_any_number, require_formula
from riskexact.rolls.derivation_steps import MOST_LIKE_DICE, Derivation, TabulatedDerivation
from riskexact.rolls.formula_sizes import SMALLER, formulas_cost
from riskexact.rolls.methods import FEWER_DICE, Method, mean_losses, require_rolls, roll_outcomes, throw_weights
from riskexact.rolls.outcomes import Throw, losses
from riskexact.rolls.polynomials import limit_of_many_sides, validity_of


def highest_pairs(matchup: Matchup) -> list[Matchup]:
    """The same roll with only the highest pair compared, with the two highest, and so on."""
    return [replace(matchup, pairs=pairs) for pairs in range(1, matchup.pairs + 1)]


def pair_chances(matchup: Matchup, method: Method = roll_outcomes) -> list[Unreduced]:
    """The attacker's chance in each pair, highest first: what comparing it adds to the expected wins."""
    expected_wins = [mean_losses(method(shorter)).defender for shorter in highest_pairs(matchup)]
    return [more - fewer for fewer, more in pairwise([Ratio(0), *expected_wins])]


def independent_wins(chances: Sequence[Unreduced]) -> list[Unreduced]:
    """The chances of 0, 1, ... successes among independent events."""
    wins: list[Unreduced] = [Ratio(1)]
    for p in chances:
        wins = [same * (1 - p) + one_fewer * p for same, one_fewer in zip([*wins, Ratio(0)], [Ratio(0), *wins])]
    return wins


class Split(NamedTuple):
    """One throw of the attacker, and how the defender's throws split against it."""

    throw: Throw
    ways: int  # in which the attacker's dice give it
    defender_ways: tuple[int, ...]  # in which the defender's dice lose 0, 1, ... armies to it


def splits(matchup: Matchup, shown: int) -> list[Split]:
    """The split for each value of the attacker's `shown` highest dice, after bonuses."""
    defend = throw_weights(matchup.defend, matchup.pairs)
    found = []
    for red, ways in progress(throw_weights(matchup.attack, shown).items(), "throws"):
        by_losses = [0] * (matchup.pairs + 1)
        for blue, weight in defend.items():
            by_losses[losses(matchup, red, blue).defender] += weight
        found.append(Split(red, ways, tuple(by_losses)))
    return found


def cases_in(table: Sequence[Split]) -> int:
    """The ways in which both sides can throw."""
    return sum(split.ways for split in table) * sum(table[0].defender_ways)


def splits_cost(matchup: Matchup, shown: int) -> Cost:
    throws, answers = count_throws(matchup.attack.dice, shown), count_throws(matchup.defend.dice, matchup.pairs)
    listing = budget.steps(throws + answers, overhead=100) + budget.held(throws + answers, overhead=2_500)
    return listing + budget.steps(throws * answers, overhead=1.5)


def roll(attack: PoolLike | None = None, defend: PoolLike | None = None, rules: RulesLike = None) -> "Roll":
    """The exact distribution of (attacker's losses, defender's losses) in one roll.

    Parameters
    ----------
    attack, defend : pool of dice, optional
        Such as "3d6", "d8+2d6", "3dn", "kd6" or a count. Left out, it is all the dice that the rules give that side.
        A letter for the number of dice allows up to two pairs. With one on both sides, the rules must give `pairs`.
    rules : Rules or str, optional
        Classic Risk unless given. Names may be joined by commas.

    Returns
    -------
    Roll
        Its chances are sympy Rationals, or formulas if a die has a symbol.

    Raises
    ------
    RiskError
        If the dice or rules cannot be read, or the roll is over a limit.

    Examples
    --------
    >>> roll("3d6", "2d6")
    {(0, 2): 1445/3888, (1, 1): 2611/7776, (2, 0): 2275/7776}
    >>> roll("3dn", "2dn")[2, 0]
    (n + 1)*(2*n + 1)*(3*n**2 + 3*n - 1)/(30*n**4)
    """
    question = RollQuestion.read_any_number(attack, defend, rules)
    if question.letters:
        require_formula(question.matchup)
        return RollOfAnyNumber(question)
    require_rolls([question.matchup])
    return Roll(question)


class Roll(Distribution[Losses]):
    """The losses in one roll, as `roll` returns them. A split that cannot happen is not listed, and has chance 0.

    Examples
    --------
    >>> classic = roll(3, 2)
    >>> classic[0, 2] * classic.cases, classic.cases
    (2890, 7776)
    """

    def __init__(self, question: RollQuestion) -> None:
        self.question = question
        super().__init__(self._outcomes(), Origin(question))

    def _outcomes(self) -> Mapping[Losses, Value]:
        return roll_outcomes(self.question.matchup)

    def __getitem__(self, losses: Any) -> Expr:
        if losses not in self and losses in self.splits_of_pairs:
            return sympy.S.Zero
        return super().__getitem__(losses)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.question,)

    @property
    def pairs(self) -> int:
        """How many pairs are compared."""
        return self.question.matchup.pairs

    @property
    def splits_of_pairs(self) -> list[Losses]:
        """Every way to share out the pairs, possible or not, the attacker's best first."""
        return [Losses(lost, self.pairs - lost) for lost in range(self.pairs + 1)]

    @property
    def valid(self) -> str:
        """For which values of its symbols a formula holds. Empty for numeric dice."""
        return validity_of(self.question)

    @property
    def expected_losses(self) -> Losses:
        """The mean losses of each side."""
        mean: Losses = self.mean
        return mean

    @property
    def loss_variance(self) -> Losses:
        """The variance of each side's losses. The two are equal, since the losses add up to the pairs."""
        variance: Losses = self.variance
        return variance

    @cached_property
    def attacker_share(self) -> Expr:
        """The share of all pairs that the attacker wins."""
        return exact(mean_losses(roll_outcomes(self.question.matchup)).defender / self.pairs)

    @property
    def cases(self) -> int | None:
        """The number of equally likely cases, or None if the faces are not equally likely."""
        return prod(die.cases or 0 if isinstance(die, Die) else 0 for die in self.question.matchup.dice) or None

    @cached_property
    def pair_chances(self) -> tuple[Expr, ...]:
        """The attacker's chance of winning the highest pair, the second pair and so on."""
        require_rolls(highest_pairs(self.question.matchup)[:-1])
        return tuple(map(exact, pair_chances(self.question.matchup)))

    @cached_property
    def if_independent(self) -> Distribution[Losses]:
        """What the outcomes would be if each pair were won or lost on its own. They are not."""
        # These are products of the pairs' own chances, and so have `pairs` times the roll's degree.
        formulas_cost(Counter(self.question.matchup.dice * self.pairs), 2 * (self.pairs + 1)).require(SMALLER)
        require_rolls(highest_pairs(self.question.matchup)[:-1])
        wins = independent_wins(pair_chances(self.question.matchup))
        return Distribution({losses: wins[losses.defender] for losses in self.splits_of_pairs})

    @cached_property
    def limit(self) -> Distribution[Losses] | None:
        """The outcomes as the number of sides grows, if a single symbol gives that number."""
        sides = symbolic_sides(self.question.matchup.dice)
        if len(sides) != 1:
            return None
        return Distribution({losses: limit_of_many_sides(self[losses], sides[0]) for losses in self})

    def by_throw(self) -> list[Split]:
        """The working: every sorted throw, or with one pair just the highest die, as Mander (2003) grouped them."""
        self.question.require_numeric("--by-throw")
        matchup = self.question.matchup
        shown = len(matchup.attack.dice) if matchup.pairs > 1 else 1
        splits_cost(matchup, shown).require(FEWER_DICE)
        return splits(matchup, shown)


class RollOfAnyNumber(Roll):
    """A roll with a letter for the number of dice. Its chances are no rational functions, so sympy adds them."""

    def _outcomes(self) -> Mapping[Losses, Value]:
        return outcomes_for_any_number(self.question)

    @cached_property
    def mean(self) -> Losses:
        lost = self._moment(1)
        return Losses(lost, sum_of_powers(self.pairs - lost))

    @cached_property
    def variance(self) -> Losses:
        variance = self._moment(2) - self._moment(1) ** 2
        return Losses(variance, variance)

    @cached_property
    def attacker_share(self) -> Expr:
        return sum_of_powers(self.mean.defender / self.pairs)

    @property
    def cases(self) -> None:
        return None

    @cached_property
    def pair_chances(self) -> tuple[Expr, ...]:
        if self.pairs == 1:
            return (self.attacker_share,)
        first = RollOfAnyNumber(replace(self.question, rules=replace(self.question.rules, pairs=1))).attacker_share
        return first, sum_of_powers(self.mean.defender - first)

    @cached_property
    def if_independent(self) -> Distribution[Losses]:
        if self.pairs == 1:
            return Distribution(self.unreduced)
        p, q = self.pair_chances
        return Distribution(dict(zip(self.splits_of_pairs, (p * q, p * (1 - q) + (1 - p) * q, (1 - p) * (1 - q)))))

    @cached_property
    def limit(self) -> Distribution[Losses] | None:
        """The outcomes as the number of dice grows, if their sides are numbered."""
        if symbolic_sides(self.question.matchup.dice):
            return None
        return Distribution({losses: limit for losses in self if (limit := limit_of_powers(self[losses])) != 0})

    def _moment(self, power: int) -> Expr:
        return sum_of_powers(sympy.Add(*(lost.attacker**power * chance for lost, chance in self.items())))


def roll_table(attack: PoolLike | None = None, defend: PoolLike | None = None, rules: RulesLike = None) -> "RollTable":
    """Every match-up of dice up to the given ones, as `riskexact table rolls` lists them.

    Parameters
    ----------
    attack, defend, rules
        The largest roll, as `roll` takes it.

    Returns
    -------
    mapping
        A `Roll` for each pair (attack dice, defence dice).

    Raises
    ------
    RiskError
        If the dice or rules cannot be read, or the rolls together are over a limit.

    Examples
    --------
    >>> roll_table()[2, 1]
    {(0, 1): 125/216, (1, 0): 91/216}
    """
    table = RollTable(RollQuestion.read(attack, defend, rules))
    require_rolls(question.matchup for question in table.questions.values())
    return table


class RollTable(FrozenMapping[DiceCounts, Roll], Displayed):
    """The roll for each number of dice a side, up to those of the largest."""

    def __init__(self, largest: RollQuestion) -> None:
        self.largest = largest

    @cached_property
    def questions(self) -> dict[DiceCounts, RollQuestion]:
        counts = product(range(1, self.largest.dice.attack + 1), range(1, self.largest.dice.defend + 1))
        return {dice: RollQuestion(self.largest.rules, dice) for dice in map(DiceCounts._make, counts)}

    @cached_property
    def _rolls(self) -> dict[DiceCounts, Roll]:
        return {dice: Roll(question) for dice, question in progress(self.questions.items(), "rolls")}

    def __getitem__(self, dice: Any) -> Roll:
        return self._rolls[dice]

    def __iter__(self) -> Iterator[DiceCounts]:
        return iter(self.questions)

    def __len__(self) -> int:
        return len(self.questions)

    def __repr__(self) -> str:
        return f"<every roll up to {self.largest.matchup.attack} against {self.largest.matchup.defend}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [
            (rf"P_{{{dice.attack}\text{{ v }}{dice.defend}}}({losses.attacker}, {losses.defender})", chance)
            for dice, each in self.items()
            for losses, chance in each.unreduced.items()
        ]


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
