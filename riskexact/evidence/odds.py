"""Exact win chances to hold someone else's against, and the likely cause of wrong ones."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from riskexact.battles.grids import SMALLER_TABLE, Grid, grid_cost
from riskexact.battles.quantities import QUANTITIES, Quantity
from riskexact.battles.tabulation import tabulated, tabulation_cost
from riskexact.core.errors import RiskError
from riskexact.core.ratios import Ratio
from riskexact.core.values import ratio, total
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion

if TYPE_CHECKING:
    from riskexact.evidence.wrong_programs import WrongProgram

Odds = Callable[[State], Ratio]
Fits = Callable[[State, Ratio], bool]  # whether what was claimed for a battle fits this chance

_TRANSPOSED = "it is transposed: the attackers and the defenders have changed places"
_FEWEST_TO_EXPLAIN = 3  # wrong values; one number fits many mistakes
_MOST_COMPARED = 100  # battles, for a cause


def exact_odds_of(battle: BattleQuestion, cases: Collection[State], of: str = "win") -> Odds:
    """The win chance, or the mean that `of` names, in each case under the battle's rules. A side may have no army."""
    largest, quantity = battle.starting_at(*(max(1, *armies) for armies in zip(*cases))), QUANTITIES[of]
    if largest.state_count > 10_000 + 500 * len(cases):  # a few large battles are quicker one by one
        chance = cache(partial(_one_battle, battle, quantity))
    else:
        grid_cost(largest).require(SMALLER_TABLE)
        rows = Grid(tabulated(largest), of).rows()
        chance = cache(lambda case: ratio(rows[case.attackers - 1][case.defenders - 1]))
    return lambda case: chance(case) if all(case) else Ratio(quantity.for_a_win * battle.is_won(case))


def causes_of(battle: BattleQuestion, cases: Collection[State], wrong: Collection[State], fits: Fits) -> list[str]:
    """The known mistakes that give the claimed chances, of which some are wrong."""
    if len(wrong) < _FEWEST_TO_EXPLAIN:
        return []
    smallest_wrong = sorted(wrong, key=lambda case: (case.armies, case))[:_FEWEST_TO_EXPLAIN]
    compared = list(dict.fromkeys(smallest_wrong + sorted(cases, key=lambda case: case.armies)[:_MOST_COMPARED]))
    found = []
    for mistake, odds in _suspects(battle, compared):
        with suppress(RiskError):  # too much work, or no sense with these dice
            if mistake not in found and all(fits(case, odds(case)) for case in compared):
                found.append(mistake)
    return found


def _suspects(battle: BattleQuestion, cases: list[State]) -> Iterator[tuple[str, Odds]]:
    from riskexact.evidence.mistakes import wrong_programs  # networkx is not needed until a check fails

    def moved(question: BattleQuestion, move: Callable[[State], State]) -> Odds:
        odds = cache(lambda: exact_odds_of(question, list(map(move, cases))))
        return lambda case: odds()(move(case))

    def turned(case: State) -> State:
        return State(case.defenders, case.attackers)

    keep, right = battle.tactics.keep + 1, moved(battle, lambda case: case)
    yield _TRANSPOSED, moved(battle, turned)
    at_home = replace(battle, tactics=replace(battle.tactics, keep=keep))
    yield f"{_TRANSPOSED}, and the army at home is counted, as keep={keep} does", moved(at_home, turned)
    yield "these are the defender's chances", lambda case: 1 - right(case)
    yield (
        "the armies are labelled from 0, but counted from 1: the labels start at 0 where 1 is meant",
        moved(battle, lambda case: State(*(n + 1 for n in case))),
    )
    largest = battle.starting_at(*(max(armies) + 1 for armies in zip(*cases)))  # a wrong program may add an attacker
    if battle.rules.defender_chooses or tabulation_cost(largest).seconds > 1:
        return
    for program in wrong_programs(battle.rules, tabulated(largest).tactics, "battle"):
        yield program.mistake, partial(_wrong_odds, program)


def _wrong_odds(program: "WrongProgram", case: State) -> Ratio:
    until = program.tactics.until
    if not all(case):
        return Ratio(int(case.defenders <= until))
    return ratio(total(ratio(p) for lost, p in program.battle(case).items() if case.after(lost).defenders <= until))


def _one_battle(battle: BattleQuestion, quantity: Quantity, case: State) -> Ratio:
    from riskexact.battles.battle import battle_of, require_runs  # networkx is slow to import

    require_runs(question := battle.starting_at(*case), 1)
    return ratio(quantity.battle_result(battle_of(tabulated(question))))
