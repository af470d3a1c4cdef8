"""The distribution that a user expects of a function or a sample."""

from collections.abc import Mapping
from typing import Any

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.outcomes import as_key
from riskexact.core.values import as_ratio, ratio, total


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
