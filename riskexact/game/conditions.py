"""Conditions on the two armies, such as "a < d or a <= 3". The text is parsed here, and never evaluated.

condition   = conjunction {"or" conjunction}
conjunction = clause {"and" clause}
clause      = "(" condition ")" | sum relation sum {relation sum}
sum         = product {("+" | "-") product}
product     = factor {["*" | "/"] factor}         the sign may be left out only after a number, as in 2d
factor      = ("+" | "-") factor | "(" sum ")" | number | "a" | "d"
"""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted

Condition = Callable[[int, int], bool]  # of the attackers and the defenders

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
_MOST_BRACKETS = 50  # the parser calls itself for each


def read_condition(text: str) -> Condition:
    """The condition that a user wrote, as a function of the armies.

    >>> outnumbered = read_condition("2a < 3(d - 1) or a <= 3")
    >>> outnumbered(10, 8), outnumbered(10, 7), outnumbered(3, 1)
    (True, False, True)
    """
    limits.CONDITION.check(len(text))
    return _Parser(text).whole()


class _Linear(NamedTuple):
    """The expression a * attackers + d * defenders + constant."""

    a: Fraction = Fraction(0)
    d: Fraction = Fraction(0)
    constant: Fraction = Fraction(0)

    @property
    def is_constant(self) -> bool:
        return not (self.a or self.d)

    def plus(self, other: "_Linear") -> "_Linear":
        return _Linear(*map(operator.add, self, other))

    def times(self, factor: Fraction | int) -> "_Linear":
        return _Linear(*(factor * coefficient for coefficient in self))


def _comparison(left: _Linear, relation: Callable[[int, int], bool], right: _Linear) -> Condition:
    difference = left.plus(right.times(-1))
    per_attacker, per_defender, constant = map(int, difference.times(lcm(*(c.denominator for c in difference))))
    return lambda a, d: relation(per_attacker * a + per_defender * d + constant, 0)


def _joined(parts: list[Condition], quantifier: Callable[..., bool]) -> Condition:
    return parts[0] if len(parts) == 1 else lambda a, d: quantifier([part(a, d) for part in parts])


class _Parser:
    """Recursive descent, with a method for each line of the grammar."""

    def __init__(self, text: str) -> None:
        self._text, self._tokens, self._place = text, [*_TOKEN.findall(text.lower()), ""], 0

    def whole(self) -> Condition:
        if self._tokens.count("(") > _MOST_BRACKETS:
            raise self._error(f"it has over {_MOST_BRACKETS} brackets")
        condition = self._condition()
        self._expect("", "'and', 'or' or the end")
        return condition

    def _condition(self) -> Condition:
        parts = [self._conjunction()]
        while self._take("or"):
            parts.append(self._conjunction())
        return _joined(parts, any)

    def _conjunction(self) -> Condition:
        parts = [self._clause()]
        while self._take("and"):
            parts.append(self._clause())
        return _joined(parts, all)

    def _clause(self) -> Condition:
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
                raise self._error("it is not linear, since a and d may be multiplied and divided only by numbers")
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
        if letter := self._take("a", "d"):
            return _Linear(**{letter: Fraction(sign)})
        if _NUMBER.fullmatch(self._next):
            return _Linear(constant=sign * Fraction(self._take(self._next)))
        raise self._unexpected("a, d or a number")

    def _unwritten_times(self) -> str:
        if not (_NUMBER.fullmatch(self._tokens[self._place - 1]) and self._next in ("a", "d", "(")):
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
