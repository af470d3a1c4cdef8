"""The derivation of a roll: each step's equations, with a sentence."""

from collections.abc import Iterator
from functools import cached_property

import sympy

from riskexact.core import numerals
from riskexact.presentation.document import Amount, Cell, Column, Equation, Passage, Table
from riskexact.presentation.formats import formulas
from riskexact.presentation.formats.display_printer import code_of
from riskexact.presentation.setting import Setting, roll_setting
from riskexact.presentation.views.base import CHANCE, LOSSES, View
from riskexact.rolls.derivation_steps import Derivation, Equality, TabulatedDerivation
from riskexact.rolls.polynomials import validity_of

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six")


class DerivationView(View[Derivation], shows=[Derivation]):
    @property
    def title(self) -> str:
        each = self.result.question.matchup
        return f"The chances of {each.attack} against {each.defend}, derived"

    @cached_property
    def setting(self) -> Setting:
        return roll_setting(self.result.question).valid_for(validity_of(self.result.question))

    def tables(self) -> list[Table]:
        steps, result = list(self._steps()), self._result()
        rows: list[list[Cell]] = [
            [
                number,
                formulas.as_text(step.sentence),
                formulas.as_text(each.left),
                formulas.as_text(each.condition),
                *cells,
            ]
            for number, step in enumerate(steps, 1)
            for each in step.equations
            for cells in [(Amount(each.sides[0]), Amount(each.sides[-1]))]
        ]
        columns = [Column(key, key) for key in ("step", "sentence", "name", "condition", "definition", "value")]
        chances = [[*losses, chance] for losses, chance in self.result.chances.items()]
        return [
            Table("steps", "", columns, rows, "fraction", passages=steps),
            Table("outcomes", "", [*LOSSES, CHANCE], chances, passages=[result]),
        ]

    def bare_tables(self) -> list[str]:
        return ["steps", "outcomes"]

    def _steps(self) -> Iterator[Passage]:
        steps, each = self.result, self.result.question.matchup
        x, y, u, v, k = map(code_of, steps.variables)
        most, top = map(code_of, steps.sides)
        if isinstance(steps, TabulatedDerivation):
            whose = "an attacking die, and $G$ that of a defending die" if len(set(each.dice)) > 1 else "a die"
            dice = f"Let $F$ be the distribution function of {whose}. From 0, such a function steps up at each face:"
        elif len(steps.cdfs) == 1:
            dice = f"A die shows each of $1, \\dots, {top}$ with equal chance, so its distribution function is"
        else:
            dice = (
                f"An attacking die shows each of the faces $1, \\dots, {most}$ with equal chance, and a defending die "
                f"each of $1, \\dots, {top}$. Up to those faces, their distribution functions are"
            )
        yield Passage(dice, list(map(_equation, steps.cdfs)))

        attack, defend = steps.pmfs
        red, blue = (
            _NUMBERS[len(hand.dice)] if hand.count is None else f"${code_of(hand.count)}$"
            for hand in (each.attack, each.defend)
        )
        if each.pairs == 1:
            highest = f"the highest of the attacker's {red} dice" if red != "one" else "the attacker's die"
            other = f"the highest of the defender's {blue} dice" if blue != "one" else "the defender's die"
            yield Passage(
                f"Let $f({x})$ be the chance that {highest} shows ${x}$, and $g({u})$ the chance that {other} shows "
                f"${u}$. A highest die is at most ${k}$ exactly when all are, so",
                list(map(_equation, attack + defend)),
            )
        else:
            highest, other = (
                f"the {side}'s dice, in order," if count == "two" else f"the highest two of the {side}'s {count} dice"
                for side, count in (("attacker", red), ("defender", blue))
            )
            yield Passage(
                f"Let $f({x}, {y})$ be the chance that {highest} are "
                f"${x} \\ge {y}$. For ${x} > {y}$, any one die shows ${x}$ and the highest of the others ${y}$. "
                f"For ${x} = {y}$, the highest die is ${x}$, and another shows ${x}$ too. So",
                [_equation(attack[0], f"{x} > {y}"), _equation(attack[1])],
            )
            yield Passage(
                f"In the same way, {other} are ${u} \\ge {v}$ with the chance",
                [_equation(defend[0], f"{u} > {v}"), _equation(defend[1])],
            )

        beats = "\\le" if each.attacker_wins_ties else "<"
        pairs = f"the pair if ${u} {beats} {x}$"
        if each.pairs == 2:
            pairs = f"the first pair if ${u} {beats} {x}$, and the second if ${v} {beats} {y}$"
        throw = ", ".join((x, y)[: each.pairs])
        within = f", for ${x} \\le {code_of(steps.cap)}$" * (steps.sides[0] != steps.sides[1])
        yield Passage(
            f"The attacker wins {pairs}. Let $h_i({throw})$ be the chance that the attacker loses $i$ armies with "
            f"that throw. It is the sum of $g$ over the defender's throws that give this loss{within}:",
            list(map(_equation, steps.inner_sums.values())),
        )

        i, outer = sympy.Symbol("i"), next(iter(steps.outer_sums.values()))
        general = outer.replace(sympy.Function("h_0"), sympy.Function(f"h_{i}"))
        beyond = f" A die above ${top}$ beats every defending die, just as ${code_of(steps.cap)}$ does."
        yield Passage(
            "The two sides throw independently."
            + beyond * bool(outer.has(sympy.Piecewise) or outer.is_Add)
            + " So the chance $P_i$ that the attacker loses $i$ armies is",
            [Equation("P_i", (general,))],
        )

    def _result(self) -> Passage:
        write = numerals.guarded(self.output.digits, distance=False)
        equations = [
            Equation(
                f"P_{losses.attacker}", (chance,), decimal=numerals.written(write, chance) * (not chance.is_Integer)
            )
            if chance.is_Rational
            else Equation(f"P_{losses.attacker}", (chance,))
            for losses, chance in self.result.chances.items()
        ]
        if any(chance.has(sympy.Sum) for chance in self.result.chances.values()):
            sentence = "Written out, these finite sums are"
        elif isinstance(self.result, TabulatedDerivation) or self.result.question.letters:
            sentence = "Adding up the terms gives"
        else:
            sentence = "Each summand is a polynomial, and the sums of powers give"
        return Passage(sentence, equations, is_result=True)


def _equation(equality: Equality, condition: str = "") -> Equation:
    sides = tuple(dict.fromkeys([equality.definition, equality.value]))
    return Equation(code_of(equality.name), sides, condition=condition)
