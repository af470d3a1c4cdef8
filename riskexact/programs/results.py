"""Results in another shape than a check reads. They get no verdict, but the call that works.

Reading what a program returns: its losses, its survivors, or whether the attacker won.

The chances and shares that a program gives, as exact values.

The distribution that a user expects of a function or a sample.
"""

import dataclasses
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Rational, Real
from operator import index
from typing import Any, NamedTuple

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, listed, quoted
from riskexact.core.values import as_key, as_ratio, label, ratio, to_fraction, total
from riskexact.evidence.names import ATTACKER, DEFENDER, Counted, NameSays, what_name_says
from riskexact.evidence.significance import Share
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Losses, State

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


class Returns(NamedTuple):
    """One kind of result that a program may return, and its value for a battle that has had some losses."""

    name: str
    from_losses: Callable[[BattleQuestion, Losses], Hashable]
    meaning: str
    verb: str  # as in "the dice 3, 5 against 3 cost (1, 0)"


LOSSES = Returns("losses", lambda battle, lost: tuple(lost), "the attacker's and the defender's losses", "cost")
SURVIVORS = Returns(
    "survivors",
    lambda battle, lost: tuple(battle.start.after(lost)),
    "the attackers and the defenders that are left",
    "leave",
)
WON = Returns("won", lambda battle, lost: battle.is_won(battle.start.after(lost)), "whether the attacker won", "give")
RETURNS = {returns.name: returns for returns in (LOSSES, SURVIVORS, WON)}


def read_returns(name: object) -> Returns:
    """Return the kind of result that a user named with `returns=`."""
    if not isinstance(name, str) or name not in RETURNS:
        raise RiskError(f"returns must be 'survivors', 'losses' or 'won', not {quoted(name)}")
    return RETURNS[name]


class ResultReader:
    """Reads each result of one program as an outcome, and remembers which of its named fields were judged."""

    def __init__(self, returns: Returns, is_battle: bool) -> None:
        self._returns, self._is_battle = returns, is_battle
        self._counted: Counted = "losses" if returns is LOSSES else "survivors"
        self.read: Callable[[Any], Hashable] = _won if returns is WON else self._pair
        self._judged: list[Any] = []
        self._not_judged: dict[Any, None] = {}

    @property
    def names_its_quantity(self) -> bool:
        """Whether the fields that were judged say in their names what they count."""
        return any(what_name_says(str(name)).counted for name in self._judged)

    @property
    def fields_in_words(self) -> str:
        """A sentence on the fields that were not judged. It is empty if there were none."""
        others = [quoted(name) for name in self._not_judged if name not in self._judged]
        if not others:
            return ""
        return f"Only the fields {listed(list(map(quoted, self._judged)))} were judged, and not {listed(others, 'or')}."

    def _pair(self, result: Any) -> tuple[int, int]:
        """Return the attacker's number and the defender's."""
        if type(result) is tuple and len(result) == 2 and type(result[0]) is type(result[1]) is int:
            return result
        if type(result) is tuple and len(result) == 2 and bool not in map(type, result):
            with suppress(TypeError):  # NumPy's integers are read nearly as quickly as Python's
                return index(result[0]), index(result[1])
        if (fields := _fields(result)) is not None:
            parts = self._two_fields(fields)
        else:
            parts = result.tolist() if hasattr(result, "tolist") else result
        if isinstance(parts, list | tuple) and len(parts) == 2:
            attacker, defender = map(_whole, parts)
            if attacker is not None and defender is not None:
                return attacker, defender
        raise unreadable(result, f"{self._returns.meaning} as two whole numbers")

    def _two_fields(self, fields: Mapping[Any, Any]) -> list[Any] | None:
        """Return the values of the attacker's field and of the defender's, or None if they cannot be found."""
        counts = [name for name, value in fields.items() if _is_count(value)]
        if names := _names_of_pair(fields, counts, self._counted):
            self._judged = names
            self._not_judged.update(dict.fromkeys(fields))
            return [fields[name] for name in names]
        other: Counted = "survivors" if self._counted == "losses" else "losses"
        if names := _names_of_pair(fields, counts, other):
            way = f"give returns={other!r}" if self._is_battle else "wrap the function so that it returns the losses"
            raise RiskError(
                f"the fields {listed(list(map(quoted, names)))} are named as the {other}, but the check reads the "
                f"{self._counted}; if they do hold the {other}, {way}, and otherwise correct their names"
            )
        if len(fields) == len(counts) == 2:
            raise RiskError(
                f"the names of the fields {listed(list(map(quoted, counts)))} say that they are not "
                f"{self._returns.meaning}; correct the names, or return a plain tuple"
            )
        return None


def _names_of_pair(fields: Mapping[Any, Any], counts: list[Any], counted: Counted) -> list[Any] | None:
    """Return the names of the fields that hold this quantity for the attacker and for the defender, if any do.

    The fields whose names say most are preferred. Two fields whose names say too little are taken in their
    order, but no field is ever read against its name.
    """
    says = {name: what_name_says(str(name)) for name in fields}
    preferred = [(NameSays(ATTACKER, counted), NameSays(DEFENDER, counted))]
    if counted == "losses":
        preferred.append((NameSays(DEFENDER, "wins"), NameSays(ATTACKER, "wins")))
    preferred.append((NameSays(ATTACKER, None), NameSays(DEFENDER, None)))
    for pair in preferred:
        attackers, defenders = ([name for name in counts if says[name] == wanted] for wanted in pair)
        if len(attackers) == len(defenders) == 1:
            return [*attackers, *defenders]
    if len(fields) != 2:
        return None
    # Here `wins` could be either side's, and so could be either side's losses.
    if any(each.counted == "wins" and each.side is None for each in says.values()):
        return None
    for names in (list(fields), list(fields)[::-1]):
        if all(says[name].allows(side, counted) for side, name in enumerate(names)):
            return names
    return None


def _fields(result: Any) -> Mapping[Any, Any] | None:
    """Return the fields of a dict, a named tuple, a dataclass or any other object that names its parts."""
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result))
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if hasattr(result, "iloc") and hasattr(result, "index") and result.ndim == 1:  # a pandas Series
        return dict(result.items())
    if record := getattr(getattr(result, "dtype", None), "names", None):  # one of NumPy's records
        return {name: result[name] for name in record}
    if isinstance(result, list | tuple) or hasattr(result, "tolist"):
        return None
    names = [name for kind in type(result).__mro__ for name, each in vars(kind).items() if type(each) is property]
    stored = [*getattr(result, "__dict__", ()), *getattr(result, "__slots__", ())]
    names += [name for name in stored if not (names and name.startswith("_"))]  # a property hides its own field
    return {name: getattr(result, name) for name in names if hasattr(result, name)} or None


def _is_count(value: Any) -> bool:
    return type(value).__name__ not in ("bool", "bool_") and _whole(value) is not None


def _whole(value: Any) -> int | None:
    """Return the value as an int, or None if it is no whole number. True and False stay, since they count no armies."""
    if type(number := value.tolist() if hasattr(value, "tolist") else value) is bool:
        return number
    return int(number) if isinstance(number, Real) and number % 1 == 0 else None  # type: ignore[call-overload]


def _won(result: Any) -> bool:
    if (number := _whole(result)) not in (0, 1):
        raise unreadable(result, "True or False with returns='won'")
    return bool(number)


_MOST_PLACES = 9  # that are trusted of a frequency, which may be a long sum of floats
_MOST_SINGLE_PLACES = 6  # the same in single precision


def value_of(given: Any) -> Fraction | None:
    """The exact value of a float, a fraction, a Decimal, or one of NumPy's or sympy's. None if it is not finite."""
    number = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(number, Rational):
        return to_fraction(number)
    try:
        if isinstance(number, str | bytes):
            raise TypeError
        number = number if isinstance(number, Decimal) else float(number)
    except TypeError:
        raise unreadable(given, "the attacker's win chance as a number") from None
    try:
        return Fraction(number)
    except (ValueError, OverflowError):
        return None


def as_shares(given: Sequence[Any]) -> list[Share]:
    """Finite numbers as frequencies, rounded to the most places that any of them shows."""
    values = [value_of(each) or Fraction(0) for each in given]
    places = max((_places(each) for each, value in zip(given, values) if value % 1), default=_MOST_PLACES)
    half = Fraction(1, 2 * 10**places) + Fraction(1, 10**15)  # a float is not quite the decimal that it shows
    return [Share(str(each), value - half, value + half) for each, value in zip(given, values)]


def _places(number: Any) -> int:
    most = _MOST_SINGLE_PLACES if getattr(number, "itemsize", 8) < 8 else _MOST_PLACES
    try:
        return min(most, -int(Decimal(str(number)).as_tuple().exponent))
    except InvalidOperation:  # a fraction
        return most


def read_expected(expected: Any) -> Distribution[Any]:
    """A roll, a battle (its losses), any distribution, or a mapping of exact chances."""
    given = getattr(expected, "losses", expected)
    if not isinstance(given, Mapping):
        raise RiskError(f"expected must be a distribution, such as rx.roll(3, 2), not {quoted(expected)}")
    chances = given.unreduced if isinstance(given, Distribution) else given
    if any(as_ratio(chance) is None for chance in chances.values()):
        raise RiskError("the expected chances must be exact numbers, such as Fractions: no floats, no letters")
    if isinstance(given, Distribution):
        return given
    fractions = {outcome: ratio(chance) for outcome, chance in chances.items()}
    if any(fraction < 0 for fraction in fractions.values()) or total(fractions.values()) != 1:
        raise RiskError("the expected chances must not be negative, and must add up to 1")
    return Distribution({outcome: fraction for outcome, fraction in fractions.items() if fraction}).map(as_key)
