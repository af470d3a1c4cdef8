"""Conditions on which the attacker stops, such as "a < d or a <= 3".

A condition compares linear expressions in the attackers `a`, the defenders `d`, and the chance `win` of winning if the
battle is fought to its end. A user's text is never evaluated. It is parsed by this grammar, in which braces mean
repetition and square brackets an optional part:

    condition   = conjunction {"or" conjunction}
    conjunction = clause {"and" clause}
    clause      = "(" condition ")" | sum relation sum {relation sum}
    sum         = product {("+" | "-") product}
    product     = factor {["*" | "/"] factor}         "*" may be left out only after a number, as in 2d
    factor      = ("+" | "-") factor | "(" sum ")" | number ["%"] | "a" | "d" | "win"

A condition starts as a `GivenCondition`. Before a battle is solved, battles/ evaluates the condition in every state,
and puts the `StopTable` of the answers in its place.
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

# Whether a condition holds, given the attackers, the defenders and the chance of a win.
Holds = Callable[[int, int, Fractional], bool]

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
_MOST_BRACKETS = 50  # the parser recurses at each bracket, and must stay within Python's recursion limit


@dataclass(frozen=True)
class GivenCondition:
    """A condition as a user gave it, by text or by a function. Call it with the attackers and the defenders.

    A condition that uses `win` cannot be called like that, because only battles/ can supply the chance to `holds`.
    """

    text: str  # empty if the user gave a function
    holds: Holds
    uses_win: bool = False

    def __call__(self, attackers: int, defenders: int) -> bool:
        assert not self.uses_win
        return self.holds(attackers, defenders, 0)


@dataclass(frozen=True)
class StopTable:
    """A condition's answers in all states up to some size: `rows[attackers][defenders]` is 1 where it holds."""

    rows: tuple[bytes, ...] = field(repr=False)
    text: str = field(default="", compare=False)

    def __call__(self, attackers: int, defenders: int) -> bool:
        try:
            return bool(self.rows[attackers][defenders])
        except IndexError:
            raise RiskError(f"the stop rule was not asked about {attackers} v {defenders}") from None


Condition = GivenCondition | StopTable


def read_condition(given: object, name: str = "stop_when") -> Condition | None:
    """Return the condition that a user gave as text or as a function of the armies, or None for None.

    >>> outnumbered = read_condition("2a < 3(d - 1) or a <= 3")
    >>> outnumbered(10, 8), outnumbered(10, 7), outnumbered(3, 1)
    (True, False, True)
    """
    if isinstance(given, str):
        limits.CONDITION.check(len(given))
        return GivenCondition(" ".join(given.split()), _Parser(given).parse(), "win" in given.lower())
    if given is None:
        return None
    if not callable(given) or hasattr(given, "free_symbols"):
        raise RiskError(f"{name} is a function of (attackers, defenders) or text like 'a < d', not {quoted(given)}")
    return GivenCondition("", lambda a, d, win: _as_bool(given(a, d), a, d))


def _as_bool(answer: object, attackers: int, defenders: int) -> bool:
    """Return what a user's function answered as a bool. Raises RiskError unless it is a bool or an integer."""
    if answer is True or answer is False:
        return answer
    # The name of the type recognises the bools of NumPy and sympy, without importing either.
    if type(answer).__name__.lower().startswith("bool") or inputs.is_whole(answer):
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
    """Return the test of `left relation right`. All denominators are cleared, so that it works in integers alone."""
    difference = left.plus(right.times(-1))
    per_a, per_d, per_win, constant = map(int, difference.times(lcm(*(c.denominator for c in difference))))
    return lambda a, d, win: relation((per_a * a + per_d * d + constant) * win.denominator + per_win * win.numerator, 0)


def _joined(parts: list[Holds], quantifier: Callable[..., bool]) -> Holds:
    """Return the test that any or all of the parts hold. `quantifier` is the builtin `any` or `all`."""
    return parts[0] if len(parts) == 1 else lambda a, d, win: quantifier([part(a, d, win) for part in parts])


class _Parser:
    """A recursive-descent parser, with one method for each line of the grammar at the top of this module."""

    def __init__(self, text: str) -> None:
        self._text, self._place = text, 0
        self._tokens = [*_TOKEN.findall(text.lower()), ""]  # the empty token marks the end

    def parse(self) -> Holds:
        """Return the test that the whole text stands for. Raises RiskError if the text does not fit the grammar."""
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
            right = self._sum()
            parts.append(_comparison(left, _RELATIONS[relation], right))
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
        while sign := self._take("*", "/") or self._implied_multiplication():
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
        if name := self._take(*_NAMES):
            return _Linear(**{name: Fraction(sign)})
        if _NUMBER.fullmatch(self._next):
            return _Linear(constant=sign * Fraction(self._take(self._next)) / (100 if self._take("%") else 1))
        raise self._unexpected("a, d, win or a number")

    def _implied_multiplication(self) -> str:
        """Return "*" if a number is directly followed by a name or a bracket, as in 2d, and otherwise ""."""
        if not (_NUMBER.fullmatch(self._tokens[self._place - 1]) and self._next in (*_NAMES, "(")):
            return ""
        if self._place > 1 and self._tokens[self._place - 2] == "/":
            raise self._error("a form such as 3/2d can be read in two ways, so write 3*d/2 or 3/2*d")
        return "*"

    def _brackets_hold_a_relation(self) -> bool:
        """Return whether the next token opens a bracket around comparisons, and not around the terms of a sum."""
        depth = 0
        for token in self._tokens[self._place :]:
            depth += {"(": 1, ")": -1}.get(token, 0)
            if depth <= 0 or token in _RELATIONS:
                return depth > 0
        return False

    @property
    def _next(self) -> str:
        return self._tokens[self._place]

    def _take(self, *wanted: str) -> str:
        """Consume and return the next token if it is one of those wanted. Otherwise return ""."""
        if self._next not in wanted:
            return ""
        self._place += 1
        return self._tokens[self._place - 1]

    def _expect(self, token: str, in_words: str) -> None:
        """Consume the token, which must come next. `in_words` describes it in the error."""
        if self._next != token:
            raise self._unexpected(in_words)
        self._take(token)

    def _unexpected(self, wanted: str) -> RiskError:
        where = f"in the place of {quoted(self._next)}" if self._next else "next"
        return self._error(f"{wanted} should come {where}")

    def _error(self, cause: str) -> RiskError:
        return RiskError(
            f"cannot read the stop rule {quoted(self._text)}: {cause}. "
            "Compare the attackers a and the defenders d, as in 'a < d or a <= 3'"
        )
