"""Results in another shape than a check reads. They get no verdict, but the call that works."""

from collections.abc import Collection, Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError, quoted
from riskexact.core.outcomes import as_key, label
from riskexact.evidence.names import Counted, what_name_says
from riskexact.game.armies import Losses, State

_RECIPES = "see 'Other shapes' in docs/verifying.md"
TRUTH, WHOLE, FRACTION = "true or false", "a whole number", "a fraction"


class Calls(NamedTuple):
    """How to check each shape that a program may have meant, in the terms of the check that was called."""

    pairs_won: str  # true or false for each pair
    shares: str
    chance: str
    truth: str
    whole: str


_COUNTED = "len(won := f(*armies)) - sum(won), sum(won)"
_PAIRS_WON = f"if it says for each pair whether the attacker won, check lambda *armies: ({_COUNTED})"
_SHARES = "if those are the shares of N trials, use assert_matches({}, trials=N)"
_OF_ONE_SIDE = "expected.map(lambda lost: lost.defender)"
OF_ARMIES = Calls(
    _PAIRS_WON,
    _SHARES.format("f(3, 2), rx.roll(3, 2)"),
    "if that is a win chance, use assert_odds(f), with trials=N if it is from N battles",
    "if that says whether the attacker won a battle, use assert_battles(f, returns='won')",
    "if those are the pairs won, use assert_exact(lambda: f(3, 2), rx.roll(3, 2).map(lambda lost: lost.defender))",
)
OF_A_FUNCTION = Calls(
    _PAIRS_WON,
    _SHARES.format("f(), expected"),
    "if that is the share of N trials with some outcome, use assert_matches([p := f(), 1 - p], "
    "{True: chance, False: 1 - chance}, trials=N)",
    "map the expected outcomes to the same, as in expected.map(lambda lost: lost.attacker == 0)",
    f"map the expected outcomes to the same, as in {_OF_ONE_SIDE}",
)
OF_OUTCOMES = OF_A_FUNCTION._replace(
    pairs_won="if each says for each pair whether the attacker won, give "
    "[(len(won) - sum(won), sum(won)) for won in outcomes]",
    shares="if those are the shares of batches, give one of them at a time, with trials=N",
    chance="if they are shares, give one from 0 to 1 for each expected outcome, with trials=N",
    whole=f"if they are counts, give dict(zip(expected, counts)); if each is a trial, map ours, as in {_OF_ONE_SIDE}",
)


def shape_of(outcome: Hashable) -> Hashable:
    """What kind of thing an outcome is. That of a tuple is the tuple of its parts' shapes."""
    if isinstance(outcome, tuple):
        return tuple(map(shape_of, outcome))
    if isinstance(outcome, bool):
        return TRUTH
    if isinstance(outcome, Real):
        return WHOLE if outcome % 1 == 0 else FRACTION
    return type(outcome)


def require_shape(seen: Collection[Hashable], expected: Collection[Hashable], calls: Calls) -> None:
    """Raise RiskError if what was seen is another kind of thing than the expected outcomes, by its shape or names."""
    _require_agreeing_names(next(iter(seen), None), next(iter(expected)))
    strays = [outcome for outcome in seen if outcome not in expected]
    if strays and set(map(shape_of, seen)).isdisjoint(map(shape_of, expected)):
        found = f"an outcome is expected to be like {label(next(iter(expected)))}, not like {label(strays[0])}"
        raise RiskError(f"{found}; {advice_on(strays[0], calls)}")


def _require_agreeing_names(seen: object, expected: object) -> None:
    """A named tuple equals the plain tuple of its values, so its names would otherwise go unnoticed."""
    if not isinstance(expected, Losses | State):
        return
    counted: Counted = "losses" if isinstance(expected, Losses) else "survivors"
    names: tuple[str, ...] = getattr(seen, "_fields", ())
    if len(names) == 2 and not all(what_name_says(name).allows(side, counted) for side, name in enumerate(names)):
        raise RiskError(
            f"an outcome has the fields {quoted(names[0])} and {quoted(names[1])}, but it is compared with the "
            f"attacker's {counted} and then the defender's; give those as a plain tuple, or correct the names"
        )


def unreadable(result: Any, wanted: str) -> RiskError:
    """The error for what a function of the armies returned."""
    return RiskError(f"the function must return {wanted}, not {quoted(result)}; {advice_on(result, OF_ARMIES)}")


def advice_on(result: Any, calls: Calls) -> str:
    try:
        shape = shape_of(as_key(list(result.values()) if isinstance(result, Mapping) else result))
    except RiskError:
        shape = None
    parts = set(shape) if isinstance(shape, tuple) else set()
    if parts == {TRUTH}:
        return calls.pairs_won
    if FRACTION in parts or (str, FRACTION) in parts:
        return calls.shares
    if result is None:
        return f"if it changes objects or prints, wrap it in a function that returns the result: {_RECIPES}"
    by_shape: dict[Hashable, str] = {FRACTION: calls.chance, TRUTH: calls.truth, WHOLE: calls.whole}
    return by_shape.get(shape, f"wrap it in a lambda that gives that shape, or use expected.map(...): {_RECIPES}")
