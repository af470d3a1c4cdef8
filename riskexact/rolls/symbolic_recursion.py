"""Fast path for dice with symbols: the recursion over faces, with polynomials for weights.

Let T be the recursion's step at one face of a run, and N = T - 1 the part that places at least one
die. Then a run of L faces is T^L = sum of C(L, j) N^j, where j counts the distinct values that
occur. The sum ends at the number of dice, so L can be a symbol.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from math import factorial

import sympy
from sympy.polys.rings import PolyElement

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.symbolic import RationalFunction
from riskexact.core.values import Weight
from riskexact.game.dice import symbolic_sides
from riskexact.game.rules import Hand, Matchup
from riskexact.rolls.face_recursion import (
    Joint,
    Layer,
    ThrowChain,
    ThrowSteps,
    TimesZ,
    attack_step,
    chain_size,
    defence_step,
    joint_steps,
    placements,
    wins_polynomial,
)
from riskexact.rolls.formula_sizes import count_cases, count_runs, count_terms, formulas_cost
from riskexact.rolls.polynomials import Case, DiceRing, FaceRun, cases_of


def chances_by_wins(matchup: Matchup) -> list[RationalFunction]:
    """The chance of the attacker winning 0, 1, ... pairs."""
    ring = DiceRing(matchup.dice)

    def times_z(weight: Weight, power: int) -> Weight:
        return weight * ring.z**power

    if symbolic_sides(matchup.dice):
        cases = {case.condition: _through_runs(matchup, case, ring, times_z) for case in cases_of(matchup.dice, ring)}
    else:
        attack, defend = (
            ThrowChain.of(ThrowSteps(h, matchup.pairs, ring.weights)) for h in (matchup.attack, matchup.defend)
        )
        whole = wins_polynomial(attack, defend, matchup.attacker_wins_ties, ring.ring.one, times_z)
        cases = {sympy.true: ring.ring(whole)}
    field = ring.ring.drop(ring.z).to_field()
    by_case = []
    for polynomial in cases.values():
        weights = [field(polynomial.coeff_wrt(ring.z, wins).drop(ring.z)) for wins in range(matchup.pairs + 1)]
        by_case.append([weight / sum(weights) for weight in weights])
    return [RationalFunction(pieces, tuple(cases)) for pieces in zip(*by_case)]


def _through_runs(matchup: Matchup, case: Case, ring: DiceRing, times_z: TimesZ) -> PolyElement:
    """The polynomial in z of the whole roll, in one case."""
    attack, defend = (_Unplaced(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))

    def one_face(attack_layer: Layer, defence_layer: Layer, joint: Joint) -> Joint:
        if not matchup.attacker_wins_ties:
            joint = defence_step(joint, defence_layer)
        joint = attack_step(joint, attack_layer, attack.shown, defend.shown, times_z)
        return defence_step(joint, defence_layer) if matchup.attacker_wins_ties else joint

    joint: Joint = {0: {0: ring.ring.one}}
    for run in reversed(case.runs):
        step = partial(one_face, attack.layer(run), defend.layer(run))
        joint = _repeated(step, joint, ring.ring(run.high - run.low), len(matchup.dice))
    return ring.ring(joint[attack.all_placed][defend.all_placed])


class _Unplaced:
    """One side's partial throws, with an id for each. Without bonuses, only the unplaced dice of each kind matter."""

    def __init__(self, hand: Hand, pairs: int) -> None:
        self._kinds = Counter(hand.dice)
        states = list(product(*(range(count, -1, -1) for count in self._kinds.values())))
        self._ids = {unplaced: index for index, unplaced in enumerate(states)}
        self.shown = [min(pairs, len(hand.dice) - sum(unplaced)) for unplaced in states]
        self.all_placed = len(states) - 1

    def layer(self, run: FaceRun) -> Layer:
        """The steps at any one face of the run."""
        weights = [run.weights[die] for die in self._kinds]
        return {
            index: {self._ids[rest]: ways for rest, ways in placements(unplaced, weights)}
            for unplaced, index in self._ids.items()
        }


def _repeated(step: Callable[[Joint], Joint], joint: Joint, length: PolyElement, dice: int) -> Joint:
    """`step` taken `length` times, scaled by dice! so that the coefficients stay whole."""
    result: Joint = defaultdict(lambda: defaultdict(int))
    falling = length.ring.one  # length (length - 1) ... (length - j + 1)
    for j in progress(range(dice + 1), "formula"):
        binomial = falling * (factorial(dice) // factorial(j))
        stepped = step(joint)
        for state, row in joint.items():
            for other, weight in row.items():
                result[state][other] += weight * binomial
                stepped[state][other] -= weight
        joint = {state: {other: w for other, w in row.items() if w} for state, row in stepped.items()}
        falling *= length - j
        if not falling:
            break
    return result


def symbolic_cost(matchup: Matchup) -> Cost:
    """The cost of the recursion with polynomials for weights, and of factoring what it gives."""
    thrown = Counter(matchup.dice)
    runs = count_cases(matchup.dice) * count_runs(matchup.dice) if symbolic_sides(matchup.dice) else 0
    terms = 3 * matchup.pairs if runs == 1 else count_terms(thrown)
    each_run = joint_steps(*(chain_size(hand, len(hand.dice)) for hand in (matchup.attack, matchup.defend)))
    recursion = budget.steps(each_run * (20 + terms) * (runs * len(matchup.dice) or 1), overhead=0.5)
    return recursion + formulas_cost(thrown, matchup.pairs + 1)
