"""Win chances that someone else has worked out, held against the exact ones, and the likely cause of wrong ones."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache

from riskexact.battles.grids import grid
from riskexact.core.errors import RiskError
from riskexact.core.values import Value, ratio, total
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion

Odds = Callable[[State], Fraction]
Fits = Callable[[State, Fraction], bool]  # whether what was claimed for a battle fits this chance

TRANSPOSED = "the attackers and the defenders have changed places"
_FEWEST_TO_EXPLAIN = 3  # wrong values; one number fits many mistakes
_MOST_COMPARED = 60  # battles, for a mistake in the dice


def exact_odds(largest: BattleQuestion) -> Odds:
    """The win chance of any battle up to the largest, even one in which a side has no army."""
    attackers, defenders = (max(1, armies) for armies in largest.start)
    chances = grid(attackers, defenders, largest.rules, keep=largest.stop.keep, stop_at=largest.stop.stop_at).rows()
    return lambda case: (
        _fraction(chances[case.attackers - 1][case.defenders - 1]) if all(case) else Fraction(not case.defenders)
    )


def causes_of(largest: BattleQuestion, cases: Collection[State], wrong: Collection[State], fits: Fits) -> list[str]:
    """The known mistakes that give all the claimed chances, of which some are wrong."""
    if len(wrong) < _FEWEST_TO_EXPLAIN:
        return []
    by_size = sorted(cases, key=lambda case: case.armies)
    smallest_wrong = sorted(wrong, key=lambda case: case.armies)[:_FEWEST_TO_EXPLAIN]
    compared = list(dict.fromkeys(smallest_wrong + by_size[:_MOST_COMPARED]))
    found = []
    for mistake, odds in _suspects(largest, State(*map(max, zip(*compared)))):
        with suppress(RiskError):  # too much work, or no sense with these dice
            if mistake not in found and all(fits(case, odds(case)) for case in compared):
                found.append(mistake)
    return found


def _suspects(largest: BattleQuestion, most: State) -> Iterator[tuple[str, Odds]]:
    from riskexact.verification.mistakes import wrong_programs  # networkx is not needed until a check fails

    right, turned = (
        cache(lambda armies=armies: exact_odds(largest.starting_at(*armies))) for armies in (most, most[::-1])
    )
    yield TRANSPOSED, lambda case: turned()(State(case.defenders, case.attackers))
    yield "these are the defender's chances", lambda case: 1 - right()(case)
    for program in wrong_programs(largest.rules, largest.stop, "battle"):

        def odds(case: State, losses: Callable[[State], dict] = program.battle) -> Fraction:  # type: ignore[type-arg]
            return _fraction(total(ratio(p) for lost, p in losses(case).items() if lost.defender >= case.defenders))

        yield program.mistake, odds


def _fraction(value: Value) -> Fraction:
    exact = ratio(value)
    return Fraction(int(exact.numerator), int(exact.denominator))
