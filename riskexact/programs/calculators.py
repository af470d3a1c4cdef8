"""A function that calculates or simulates win chances, held against the exact ones."""

from fractions import Fraction
from random import Random
from typing import Any

from riskexact.battles.grids import grid_cost
from riskexact.core import decimals
from riskexact.core.errors import RiskError
from riskexact.core.integers import digits
from riskexact.core.outcomes import as_key
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio
from riskexact.core.words import plural
from riskexact.evidence import causes
from riskexact.evidence.odds import causes_of, exact_odds_of
from riskexact.evidence.shares import Share
from riskexact.game.armies import State
from riskexact.programs.calls import Program
from riskexact.programs.examples import in_words
from riskexact.programs.numbers import as_shares, value_of
from riskexact.programs.plans import Cases
from riskexact.programs.proofs.prover import Call
from riskexact.programs.sampling import seeded, seeding
from riskexact.programs.shapes import TRUTH, shape_of, unreadable

_NO_NUMBER = Ratio(10**400)  # the error of nan, which is worse than that of any float
_FLOAT_ERROR = Fraction(1, 2**53)  # of a chance that is rounded rightly, and then stored as a float


def check_calculator(program: Program, asked: Cases, places: int, trials: int | None, alpha: float, seed: int) -> None:
    """Raise AssertionError unless every chance is right to its places, or else fits so many trials."""
    __tracebackhide__ = True
    grid_cost(asked.largest).require("give a smaller up_to")
    cases = asked.listed
    right = exact_odds_of(asked.largest, cases)
    with seeded(seed) as rng:
        program = program.as_judged(cases[0], value_of)
        returned = _returned(program, cases, rng)
    values = {case: value_of(result) for case, result in returned.items()}
    shares = _shares(returned, places, is_simulated=trials is not None)

    def fits(case: State, chance: Ratio) -> bool:
        # Each battle gets an equal share of alpha, so they may share their dice.
        return values[case] is not None and shares[case].fits(chance, trials, alpha / len(cases))

    def error_at(case: State, chance: Ratio) -> Ratio:
        value = values[case]
        return _NO_NUMBER if value is None else max(chance - value, value - chance)

    def described(case: State) -> str:
        write = decimals.plain(5 if trials else places + 1)
        shown = str(returned[case]) if values[case] is None else decimals.written(write, values[case] or 0)
        return f"{in_words(case)}, where it gives {shown} for {decimals.written(write, right(case))}"

    if not (wrong := [case for case in cases if not fits(case, right(case))]):
        return
    _require_chances(program, returned, wrong[0], trials)
    worst = max(wrong, key=lambda case: error_at(case, right(case)))
    found = causes_of(asked.largest, cases, wrong, fits)
    if all(error_at(case, 100 * right(case)) <= Fraction(1, 2) for case in cases):
        found = ["it returns percentages; divide them by 100"]
    standard = f"are not right to {plural(places, 'place')}"
    if trials:
        standard = f"do not fit {trials:,} trials (alpha={alpha:g}, seed={digits(seed)})"
    lines = [
        f"{len(wrong):,} of {len(cases):,} win chances {standard}.",
        f"It is furthest off with {described(worst)}.",
        f"The smallest wrong battle is {described(wrong[0])}." if wrong[0] != worst else "",
        causes.in_words(found if len(found) == 1 else []),
        program.in_words,
    ]
    raise AssertionError("\n".join(filter(None, lines)))


def _returned(program: Program, cases: list[State], rng: Random) -> dict[State, Any]:
    returned = {}
    with seeding(program.generators, rng):
        for case in progress(cases, "battles"):
            try:
                returned[case] = program.given(case)(rng)
                value_of(returned[case])
            except Exception as error:
                error.add_note(f"This was with {in_words(case)}.")
                raise
    return returned


def _shares(returned: dict[State, Any], places: int, is_simulated: bool) -> dict[State, Share]:
    """The values that each result may stand for. A simulation's may also be rounded as its figures show."""
    shares = {}
    for (case, result), shown in zip(returned.items(), as_shares(list(returned.values()))):
        value = value_of(result) or Fraction(0)
        half = Fraction(1, 2 * 10**places) + (_FLOAT_ERROR if isinstance(result, float) else 0)
        half = max(half, shown.high - value) if is_simulated else half
        shares[case] = Share(shown.text, value - half, value + half)
    return shares


def _require_chances(program: Program, returned: dict[State, Any], wrong: State, trials: int | None) -> None:
    """Raise RiskError if the results are something else than the chances that they were judged as."""
    if all(shape_of(as_key(result)) == TRUTH for result in returned.values()):
        raise unreadable(returned[wrong], "the attacker's win chance")
    if trials and 2 * sum((value_of(result) or 0) > 1 for result in returned.values()) > len(returned):
        raise RiskError(
            "a share is at most 1, and the function returns more; divide counts of wins by the trials, "
            "and percentages by 100, as in lambda a, d: f(a, d) / 100"
        )
    if not trials and (seen := program.prover().observe(Call(program.given(wrong), value_of), calls=2)).is_random:
        raise RiskError(
            f"the function {'gives another chance on each call' if not seen.generators else 'draws random numbers'}, "
            "so it is a simulation; give the battles behind each chance, as in assert_odds(f, trials=N)"
        )
