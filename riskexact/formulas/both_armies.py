"""The win chance in both armies at once, as finite sums and with no recursion.

While both sides roll all their dice, every roll is the same. So the attacker's losses after m rolls
are a sum of multinomial terms. Sum over the last roll before one side is short of dice: from there
on one side's armies are fixed, and the formula in the other's takes over.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr, Function, binomial, floor

from riskexact.core.sums import FiniteSum
from riskexact.game.armies import Losses
from riskexact.game.questions import BattleQuestion

W, c = Function("W"), Function("c")
OneSided = Callable[[Any, Any], Expr]  # the win chance for a number of armies on one side and a symbol on the other


@dataclass(frozen=True)
class BothArmies:
    """The parts of the formula. `corner` is the battle in which each side has just enough armies for all its dice."""

    corner: BattleQuestion
    roll: dict[Losses, Expr]
    a: Expr
    d: Expr
    one_sided: OneSided

    @cached_property
    def indices(self) -> tuple[Expr, Expr, Expr]:
        """The number of rolls m, the attacker's losses i, and the rolls s that cost the attacker two."""
        taken = {str(self.a), str(self.d)}
        m, i, s = (sympy.Symbol(f"{name}_1" if name in taken else name) for name in "mis")
        return m, i, s

    @cached_property
    def chances(self) -> dict[Expr, Expr]:
        """p_t, the chance that the attacker loses t armies in a roll of all the dice, by its symbol."""
        splits = (Losses(lost, self._pairs - lost) for lost in range(self._pairs + 1))
        return {sympy.Symbol(f"p_{lost.attacker}"): self.roll.get(lost, sympy.S.Zero) for lost in splits}

    @cached_property
    def losing(self) -> Expr:
        """c(m, i), the chance that the attacker loses i armies in m such rolls."""
        (m, i, s), p = self.indices, list(self.chances)

        def power(t: int, times: Expr) -> Expr:
            # Where a binomial coefficient is 0 the exponent may be negative, and 0 has no such power.
            return p[t] ** times if self.chances[p[t]] else sympy.KroneckerDelta(times, 0)

        if self._pairs == 1:
            return binomial(m, i) * power(0, m - i) * power(1, i)
        term = binomial(m, s) * binomial(m - s, i - 2 * s) * power(0, m - i + s) * power(1, i - 2 * s) * power(2, s)
        return FiniteSum(term, (s, 0, floor(i / 2)))

    @cached_property
    def exits(self) -> list[Expr]:
        """The terms of W(a, d) inside the full-dice region, one for each way to leave it, in c and W by name."""
        return list(self._exits())

    @cached_property
    def edges(self) -> dict[Expr, Expr]:
        """W where a side is short of dice: in d for each such number of attackers, and in a for the defenders."""
        attackers, defenders = self.corner.start
        fixed = [(n, self.d) for n in range(self.corner.tactics.floor + 1, attackers)]
        return {W(*armies): self.one_sided(*armies) for armies in [*fixed, *((self.a, n) for n in range(1, defenders))]}

    @cached_property
    def expression(self) -> Expr:
        """The whole formula, for all a >= 1 and d >= 1."""
        m, i, _ = self.indices
        losing = self.losing.xreplace(self.chances)

        def on_an_edge(attackers: Expr, defenders: Expr) -> Expr:
            if attackers.is_Integer:
                return self.edges[W(attackers, self.d)].xreplace({self.d: defenders})
            return self.edges[W(self.a, defenders)].xreplace({self.a: attackers})

        inside = sympy.Add(*self.exits).xreplace(self.chances).replace(W, on_an_edge)
        inside = inside.replace(c, lambda rolls, lost: losing.xreplace({m: rolls, i: lost}))
        cases: list[tuple[Any, Any]] = [(0, self.a <= self.corner.tactics.floor)] * bool(self.corner.tactics.floor)
        for name, formula in self.edges.items():
            attackers, defenders = name.args
            letter, number = (self.a, attackers) if attackers.is_Integer else (self.d, defenders)
            cases.append((formula.xreplace({letter: number}), sympy.Eq(letter, number)))
        return sympy.Piecewise(*cases, (inside, True))

    def _exits(self) -> Iterator[Expr]:
        (least_a, least_d), k, m, p = self.corner.start, self._pairs, self.indices[0], list(self.chances)
        armies = self.a + self.d

        def over_rolls(term: Expr, fewest_armies: int) -> Expr:
            spare = armies - fewest_armies
            if k == 2 and self.a == self.d:  # sympy does not know that the letter is whole
                return FiniteSum(term, (m, 0, self.a + -fewest_armies // 2))
            return FiniteSum(term, (m, 0, spare if k == 1 else floor(spare / k)))

        # The attacker falls short: from `last` attackers, by a roll that costs t of them.
        for last in range(least_a, least_a + k):
            for t in range(last - least_a + 1, k + 1):
                if last - t > self.corner.tactics.floor and self.chances[p[t]]:
                    after = W(last - t, armies - k * m - last - k + t)
                    yield p[t] * over_rolls(c(m, self.a - last) * after, last + least_d)
        # The defender falls short, and the attacker does not.
        for last in range(least_d, least_d + k):
            for t in range(k - (last - least_d)):
                if self.chances[p[t]]:
                    after = W(armies - k * m - last - t, last - k + t) if last - k + t else 1
                    yield p[t] * over_rolls(c(m, k * m - self.d + last) * after, last + least_a + t)

    @property
    def _pairs(self) -> int:
        return self.corner.rules.most_pairs
