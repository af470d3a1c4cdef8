"""Exact win chances to compare someone else's with, and the search for what explains wrong ones.

A table that disagrees with the rules is often right in another sense. It may be transposed, count the army that stays
at home, number its armies from 0, or give the defender's chances. We call a combination of these a *layout*. The table
may also come from a program with a known mistake, in any layout. So there is one search over all the combinations, and
it returns those that fit with the fewest departures from what was asked.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import groupby, product
from typing import TYPE_CHECKING, NamedTuple

from riskexact.battles.grids import Grid
from riskexact.battles.methods import require_grid, require_runs, tabulation_cost
from riskexact.battles.policies import tabulated
from riskexact.battles.process import QUANTITIES, Quantity
from riskexact.core.errors import RiskError
from riskexact.core.values import Ratio, ratio, total
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import State

if TYPE_CHECKING:
    from riskexact.evidence.mistakes import WrongProgram

Odds = Callable[[State], Ratio]
Fits = Callable[[State, Ratio], bool]  # whether the figure that was claimed for a battle fits this exact value

FEWEST_TO_EXPLAIN = 3  # wrong values that are needed to name a cause, since one number fits many mistakes
_MOST_COMPARED = 100  # battles that the search looks at


def exact_odds_of(battle: BattleQuestion, cases: Collection[State], of: str = "win") -> Odds:
    """Return a function from the armies of any of the `cases` to the exact win chance of that battle.

    `battle` gives the rules and the tactics. If `of` names another of the QUANTITIES than "win", the function returns
    that quantity's mean instead. A case may give one side no army.
    """
    largest = battle.starting_at(*(max(1, *armies) for armies in zip(*cases)))
    quantity = QUANTITIES[of]
    if largest.state_count > 10_000 + 500 * len(cases):  # a few large battles are quicker one by one
        chance = cache(partial(_one_battle, battle, quantity))
    else:
        require_grid(largest)
        rows = Grid(tabulated(largest), of).rows()
        chance = cache(lambda case: ratio(rows[case.attackers - 1][case.defenders - 1]))
    return lambda case: chance(case) if all(case) else Ratio(quantity.for_a_win * battle.is_won(case))


class Explanation(NamedTuple):
    """The ways in which some figures depart from what was asked. A field that is false or None is no departure."""

    is_transposed: bool = False
    keep: int | None = None  # the armies at home that the figures count, if that is not as asked
    labels_start_at_zero: bool = False
    is_for_defender: bool = False
    mistake: str | None = None

    @property
    def departures(self) -> int:
        """The number of ways in which the figures depart from what was asked."""
        return sum(field is not None and field is not False for field in self)

    @property
    def in_words(self) -> str:
        """All the departures as one phrase, to follow "Likely cause:"."""
        parts = []
        if self.is_transposed:
            parts.append("it is transposed: the attackers and the defenders have changed places")
        if self.keep is not None:
            how = f"among the attackers, as keep={self.keep} does" if self.keep else "as one that fights"
            parts.append(f"the army at home is counted {how}")
        if self.labels_start_at_zero:
            parts.append("the armies are labelled from 0, but counted from 1: the labels start at 0 where 1 is meant")
        if self.is_for_defender:
            parts.append("these are the defender's chances")
        if self.mistake:
            parts.append(self.mistake)
        return ", and ".join(parts)

    def battle_behind(self, label: State) -> State:
        """Return the armies of the battle whose value the table really shows where it is labelled with these armies."""
        attackers, defenders = (armies + self.labels_start_at_zero for armies in label)
        return State(defenders, attackers) if self.is_transposed else State(attackers, defenders)


class Search:
    """The search for an explanation of the figures that were claimed for `cases`, of which some are `wrong`.

    `of` names the quantity that the figures give, as for `exact_odds_of`. The search compares only the smallest battles
    and the smallest wrong ones, and remembers each value that it has worked out.
    """

    def __init__(self, battle: BattleQuestion, cases: Collection[State], wrong: Collection[State], of: str) -> None:
        def smallest(among: Collection[State], count: int) -> list[State]:
            return sorted(among, key=lambda case: (case.armies, case))[:count]

        self._battle, self._of = battle, of
        self._compared = list(dict.fromkeys(smallest(cases, _MOST_COMPARED) + smallest(wrong, FEWEST_TO_EXPLAIN)))
        self._right_odds = cache(self._find_right_odds)

    def under_the_rules(self, fits: Fits) -> list[Explanation]:
        """Return the simplest layouts in which every figure is right. No mistake in the dice is considered."""
        return self._simplest(self._right_candidates(), fits)

    def explanations(self, fits: Fits) -> list[Explanation]:
        """Return the simplest explanations of all. Where two are as simple, one without a mistake is preferred."""
        with_a_mistake = [
            (layout._replace(mistake=mistake), odds)
            for layout in self._layouts
            for mistake, odds in self._mistaken_odds.get(layout.keep, ())
            if layout.keep is None or "army at home" not in mistake  # two ways to miscount it could cancel out
        ]
        return self._simplest(self._right_candidates() + with_a_mistake, fits)

    def _right_candidates(self) -> list[tuple[Explanation, Odds]]:
        """Return each layout with the values that the right rules give in it."""
        return [(layout, partial(self._right_value, layout)) for layout in self._layouts]

    def _simplest(self, candidates: list[tuple[Explanation, Odds]], fits: Fits) -> list[Explanation]:
        """Return the explanations with the fewest departures among the candidates that fit.

        The candidates are tried simplest first, so the values of more complex ones are never worked out.
        """

        def complexity(candidate: tuple[Explanation, Odds]) -> tuple[int, bool]:
            return candidate[0].departures, candidate[0].mistake is not None

        for _, group in groupby(sorted(candidates, key=complexity), complexity):
            if fitting := [explanation for explanation, odds in group if self._fits(explanation, odds, fits)]:
                return list(dict.fromkeys(fitting))
        return []

    def _fits(self, explanation: Explanation, odds: Odds, fits: Fits) -> bool:
        """Return whether every compared figure fits the value that this explanation gives for it."""

        def value(label: State) -> Ratio:
            exact = odds(explanation.battle_behind(label))
            return 1 - exact if explanation.is_for_defender else exact

        try:
            return all(fits(label, value(label)) for label in self._compared)
        except RiskError:  # the values are too much work, or the mistake makes no sense with these dice
            return False

    @cached_property
    def _layouts(self) -> list[Explanation]:
        """Every combination of the departures that are no mistake in the dice."""
        either = [False, True]
        keeps = [None, 0 if self._battle.tactics.keep else 1]
        labels = either if any(0 in armies for armies in self._compared) else [False]
        sides = either if self._of == "win" else [False]
        return [Explanation(*departures) for departures in product(either, keeps, labels, sides)]

    def _keeping(self, keep: int | None) -> BattleQuestion:
        """Return the battle with `keep` armies at home, or as it was asked if `keep` is None."""
        return self._battle if keep is None else replace(self._battle, tactics=replace(self._battle.tactics, keep=keep))

    def _right_value(self, layout: Explanation, case: State) -> Ratio:
        """Return the exact value of a battle for the attacker, with the army at home counted as in this layout."""
        return self._right_odds(layout._replace(is_for_defender=False))(case)

    def _find_right_odds(self, layout: Explanation) -> Odds:
        """Return the exact values of all the battles that stand behind the compared figures in this layout."""
        return exact_odds_of(self._keeping(layout.keep), list(map(layout.battle_behind, self._compared)), self._of)

    @cached_property
    def _mistaken_odds(self) -> dict[int | None, list[tuple[str, Odds]]]:
        """For each way to count the army at home, each known mistake with the win chances that it gives."""
        if self._of != "win" or self._battle.rules.defender_chooses:
            return {}
        return {keep: list(self._mistakes(self._keeping(keep))) for keep in {layout.keep for layout in self._layouts}}

    def _mistakes(self, battle: BattleQuestion) -> Iterator[tuple[str, Odds]]:
        """Yield each known mistake with the win chances that it gives in battles like this one."""
        from riskexact.evidence.mistakes import wrong_programs  # networkx is not needed until a check fails

        most = max(map(max, self._compared)) + 2  # the labels may start at 0, and a wrong program may add an attacker
        largest = battle.starting_at(most, most)
        if tabulation_cost(largest).seconds <= 1:  # a hint is not worth a long wait
            for program in wrong_programs(battle.rules, tabulated(largest).tactics, "battle"):
                yield program.mistake, cache(partial(_wrong_odds, program))


def causes_of(battle: BattleQuestion, cases: Collection[State], wrong: Collection[State], fits: Fits) -> list[str]:
    """Return in words the simplest explanations of the win chances that were claimed for `cases`.

    The list is empty if none fits, or if fewer than FEWEST_TO_EXPLAIN of the cases are `wrong`.
    """
    if len(wrong) < FEWEST_TO_EXPLAIN:
        return []
    return [explanation.in_words for explanation in Search(battle, cases, wrong, "win").explanations(fits)]


def _wrong_odds(program: "WrongProgram", case: State) -> Ratio:
    """Return the win chance that a wrong program gives for these armies."""
    until = program.tactics.until
    if not all(case):
        return Ratio(int(case.defenders <= until))
    return ratio(total(ratio(p) for lost, p in program.battle(case).items() if case.after(lost).defenders <= until))


def _one_battle(battle: BattleQuestion, quantity: Quantity, case: State) -> Ratio:
    """Return the exact value of the quantity in one battle, solved by itself."""
    from riskexact.battles.battle import battle_of  # networkx is slow to import

    require_runs(question := battle.starting_at(*case), 1)
    return ratio(quantity.battle_result(battle_of(tabulated(question))))
