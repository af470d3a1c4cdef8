"""Conditions on the two armies, such as "a < d or a <= 3". The text is parsed here, and never evaluated.

condition   = conjunction {"or" conjunction}
conjunction = clause {"and" clause}
clause      = "(" condition ")" | sum relation sum {relation sum}
sum         = product {("+" | "-") product}
product     = factor {["*" | "/"] factor}         the sign may be left out only after a number, as in 2d
factor      = ("+" | "-") factor | "(" sum ")" | number ["%"] | "a" | "d" | "win"
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import Fractional

Holds = Callable[[int, int, Fractional], bool]  # of the attackers, the defenders and the chance of a win

_TOKEN = re.compile(r"\d+(?:\.\d+)?|\.\d+|[a-z_]+|[<>=!]=|\S", re.ASCII)
_NUMBER = re.compile(r"\d*\.?\d+", re.ASCII)
_RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
}
_NAMES = "a", "d", "win"
_MOST_BRACKETS = 50  # the parser calls itself for each


@dataclass(frozen=True)
class Written:
    """A condition as a user gave it. One that uses `win` cannot be asked until battles/ has tabulated it."""

    text: str  # empty for a function
    holds: Holds
    uses_win: bool = False

    def __call__(self, attackers: int, defenders: int) -> bool:
        assert not self.uses_win
        return self.holds(attackers, defenders, 0)


@dataclass(frozen=True)
class StopTable:
    """A condition's answers for all states up to some size, with a byte for each, by attackers and then defenders."""

    rows: tuple[bytes, ...] = field(repr=False)
    text: str = field(default="", compare=False)

    def __call__(self, attackers: int, defenders: int) -> bool:
        try:
            return bool(self.rows[attackers][defenders])
        except IndexError:
            raise RiskError(f"the stop rule was not asked about {attackers} v {defenders}") from None


Condition = Written | StopTable


def read_condition(given: object, name: str = "stop_when") -> Condition | None:
    """The condition that a user gave, as text or as a function of the armies.

    >>> outnumbered = read_condition("2a < 3(d - 1) or a <= 3")
    >>> outnumbered(10, 8), outnumbered(10, 7), outnumbered(3, 1)
    (True, False, True)
    """
    if isinstance(given, str):
        limits.CONDITION.check(len(given))
        return Written(" ".join(given.split()), _Parser(given).whole(), "win" in given.lower())
    if given is None:
        return None
    if not callable(given) or hasattr(given, "free_symbols"):
        raise RiskError(f"{name} is a function of (attackers, defenders) or text like 'a < d', not {quoted(given)}")
    return Written("", lambda a, d, win: _truth(given(a, d), a, d))


def _truth(answer: object, attackers: int, defenders: int) -> bool:
    if answer is True or answer is False:
        return answer
    if type(answer).__name__.lower().startswith("bool") or inputs.is_whole(answer):  # of NumPy or sympy
        return bool(answer)
    raise RiskError(f"stop_when must return True or False, but for {attackers} v {defenders} it gave {quoted(answer)}")


class _Linear(NamedTuple):
    """The expression a * attackers + d * defenders + win * the chance of a win + constant."""

    a: Fraction = Fraction(0)
    d: Fraction = Fraction(0)
    win: Fraction = Fraction(0)
    constant: Fraction = Fraction(0)

    @property
    def is_constant(self) -> bool:
        return not (self.a or self.d or self.win)

    def plus(self, other: "_Linear") -> "_Linear":
        return _Linear(*map(operator.add, self, other))

    def times(self, factor: Fraction | int) -> "_Linear":
        return _Linear(*(factor * coefficient for coefficient in self))


def _comparison(left: _Linear, relation: Callable[[int, int], bool], right: _Linear) -> Holds:
    difference = left.plus(right.times(-1))
    per_a, per_d, per_win, constant = map(int, difference.times(lcm(*(c.denominator for c in difference))))
    return lambda a, d, win: relation((per_a * a + per_d * d + constant) * win.denominator + per_win * win.numerator, 0)


def _joined(parts: list[Holds], quantifier: Callable[..., bool]) -> Holds:
    return parts[0] if len(parts) == 1 else lambda a, d, win: quantifier([part(a, d, win) for part in parts])


class _Parser:
    """Recursive descent, with a method for each line of the grammar."""

    def __init__(self, text: str) -> None:
        self._text, self._tokens, self._place = text, [*_TOKEN.findall(text.lower()), ""], 0

    def whole(self) -> Holds:
        if self._tokens.count("(") > _MOST_BRACKETS:
            raise self._error(f"it has over {_MOST_BRACKETS} brackets")
        condition = self._condition()
        self._expect("", "'and', 'or' or the end")
        return condition

    def _condition(self) -> Holds:
        parts = [self._conjunction()]
        while self._take("or"):
            parts.append(self._conjunction())
        return _joined(parts, any)

    def _conjunction(self) -> Holds:
        parts = [self._clause()]
        while self._take("and"):
            parts.append(self._clause())
        return _joined(parts, all)

    def _clause(self) -> Holds:
        if self._brackets_hold_a_relation():
            self._take("(")
            condition = self._condition()
            self._expect(")", "')'")
            return condition
        left, parts = self._sum(), []
        while relation := self._take(*_RELATIONS):
            parts.append(_comparison(left, _RELATIONS[relation], right := self._sum()))
            left = right
        if not parts:
            raise self._unexpected("a comparison such as < or <=")
        return _joined(parts, all)

    def _sum(self) -> _Linear:
        total = self._product()
        while sign := self._take("+", "-"):
            total = total.plus(self._product().times(-1 if sign == "-" else 1))
        return total

    def _product(self) -> _Linear:
        product = self._factor()
        while sign := self._take("*", "/") or self._unwritten_times():
            factor = self._factor()
            if not (factor.is_constant or (sign == "*" and product.is_constant)):
                raise self._error("it is not linear, since a, d and win may be multiplied and divided only by numbers")
            if sign == "*":
                product = product.times(factor.constant) if factor.is_constant else factor.times(product.constant)
            elif factor.constant:
                product = product.times(1 / factor.constant)
            else:
                raise self._error("it divides by zero")
        return product

    def _factor(self) -> _Linear:
        sign = 1
        while written := self._take("+", "-"):
            sign *= -1 if written == "-" else 1
        if self._take("("):
            inner = self._sum()
            self._expect(")", "')'")
            return inner.times(sign)
        if letter := self._take(*_NAMES):
            return _Linear(**{letter: Fraction(sign)})
        if _NUMBER.fullmatch(self._next):
            return _Linear(constant=sign * Fraction(self._take(self._next)) / (100 if self._take("%") else 1))
        raise self._unexpected("a, d, win or a number")

    def _unwritten_times(self) -> str:
        if not (_NUMBER.fullmatch(self._tokens[self._place - 1]) and self._next in (*_NAMES, "(")):
            return ""
        if self._place > 1 and self._tokens[self._place - 2] == "/":
            raise self._error("a form such as 3/2d can be read in two ways, so write 3*d/2 or 3/2*d")
        return "*"

    def _brackets_hold_a_relation(self) -> bool:
        """Whether a bracket opens here that groups comparisons, and not the terms of a sum."""
        depth = 0
        for token in self._tokens[self._place :]:
            depth += (token == "(") - (token == ")")
            if depth <= 0 or token in _RELATIONS:
                return depth > 0
        return False

    @property
    def _next(self) -> str:
        return self._tokens[self._place]

    def _take(self, *wanted: str) -> str:
        """The next token, which is then used up, if it is one of these. Otherwise the empty string."""
        token = self._next if self._next in wanted else ""
        self._place += bool(token)
        return token

    def _expect(self, token: str, in_words: str) -> None:
        if self._next != token:
            raise self._unexpected(in_words)
        self._take(token)

    def _unexpected(self, wanted: str) -> RiskError:
        return self._error(
            f"{wanted} should come " + (f"in the place of {quoted(self._next)}" if self._next else "next")
        )

    def _error(self, cause: str) -> RiskError:
        return RiskError(
            f"cannot read the stop rule {quoted(self._text)}: {cause}. "
            "Compare the attackers a and the defenders d, as in 'a < d or a <= 3'"
        )
