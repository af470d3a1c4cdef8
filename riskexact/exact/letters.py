"""One roll of dice that have letters in them.

Let T be the sweep's step at one face of a run, and N = T - 1 the part that places at least one
die. Then a run of L faces is T^L = sum of C(L, j) N^j, where j counts the distinct values that
occur. The sum ends at the number of dice, so L can be a letter.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from math import comb, factorial, prod

from riskexact.exact.cases import Case, Run, cases_of
from riskexact.exact.laws import Algebra, Weight, degree_of, letters_in
from riskexact.exact.sweep import Joint, Odds, attack_step, defence_step, sweep
from riskexact.exact.throws import Layer, States, descent, descent_size, placements
from riskexact.model import limits
from riskexact.model.dice import AnyDie, LetterDie, WeightedDie
from riskexact.model.progress import progress
from riskexact.model.rules import Hand, Matchup
from riskexact.model.values import Expr

SMALLER = "fewer dice, armies or letters would work, and so would numbered dice"


class Letters:
    """The cases of some dice, and their rolls in each."""

    def __init__(self, dice: Sequence[AnyDie]) -> None:
        self.algebra = Algebra(dice)
        self._has_runs = any(isinstance(die, LetterDie) for die in dice)
        self.cases = cases_of(dice if self._has_runs else (), self.algebra)

    def check_size(self, matchups: Iterable[Matchup]) -> None:
        steps = 0
        for matchup in matchups:
            hands = matchup.attack, matchup.defend
            limits.FORMULA_DICE.check(max(len(hand.dice) for hand in hands), "numbered dice would work")
            check_terms(Counter(matchup.dice), len(self.cases) * (matchup.pairs + 1))
            (a_states, a_edges), (d_states, d_edges) = (
                descent_size(hand, len(hand.dice), lambda die: len(self.algebra.law(die).weights) or 1)
                for hand in hands
            )
            runs = sum(len(case.runs) for case in self.cases) * len(matchup.dice) or 1
            terms = _terms(Counter(matchup.dice)) if not self._has_runs or runs > len(matchup.dice) else 1
            steps += (a_states * d_edges + d_states * a_edges) * runs * (20 + terms)
        limits.FORMULA_WORK.check(limits.seconds(steps, overhead=0.5), SMALLER)

    def odds(self, matchup: Matchup, case: Case) -> Odds:
        marker = self.algebra.marker

        def lift(weight: Weight, wins: int) -> Weight:
            return weight * marker**wins

        if self._has_runs:
            polynomial = self._through_runs(matchup, case, lift)
        else:
            attack, defend = (descent(h, matchup.pairs, self.algebra.law) for h in (matchup.attack, matchup.defend))
            polynomial = sweep(attack, defend, matchup.attacker_wins_ties, self.algebra.ring.one, lift)
        by_wins: list[dict[tuple[int, ...], int]] = [{} for _ in range(matchup.pairs + 1)]
        for (wins, *powers), coefficient in polynomial.primitive()[1].items():
            by_wins[wins][0, *powers] = coefficient
        return Odds.by_wins([self.algebra.ring.from_dict(terms) for terms in by_wins])

    def _through_runs(self, matchup: Matchup, case: Case, lift: Callable[[Weight, int], Weight]) -> Weight:
        attack, defend = (_Side(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))

        def one_face(layers: tuple[Layer, Layer], joint: Joint) -> Joint:
            if not matchup.attacker_wins_ties:
                joint = defence_step(joint, layers[1])
            joint = attack_step(joint, layers[0], attack.states.shown, defend.states.shown, lift)
            return defence_step(joint, layers[1]) if matchup.attacker_wins_ties else joint

        joint: Joint = {0: {0: self.algebra.ring.one}}
        for run in reversed(case.runs):
            step = partial(one_face, (attack.layer(run), defend.layer(run)))
            joint = _repeated(step, joint, self.algebra.ring(run.high - run.low), len(matchup.dice))
        return joint[attack.done][defend.done]


class _Side:
    """One hand's states: how many dice of each kind are still unplaced."""

    def __init__(self, hand: Hand, pairs: int) -> None:
        self.kinds = Counter(hand.dice)
        self.states = States()
        self.numbers = {
            left: self.states.number(left, min(pairs, len(hand.dice) - sum(left)))
            for left in product(*(range(count, -1, -1) for count in self.kinds.values()))
        }
        self.done = len(self.numbers) - 1

    def layer(self, run: Run) -> Layer:
        weights = [run.weights[die] for die in self.kinds]
        return {
            number: [(self.numbers[rest], ways) for rest, ways in placements(left, weights)]
            for left, number in self.numbers.items()
        }


def _repeated(step: Callable[[Joint], Joint], joint: Joint, length: Weight, dice: int) -> Joint:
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


def check_terms(thrown: Mapping[AnyDie, int], formulas: int = 1) -> None:
    """Refuse so many formulas if they are too large to factor, given how many times each die is thrown."""
    degree, terms = sum(_degrees(thrown).values()), _terms(thrown)
    limits.FORMULA_DEGREE.check(degree, SMALLER)
    limits.FORMULA_TERMS.check(terms, SMALLER)
    each = degree**4 / 1e8 if terms == degree + 1 else (degree * terms) ** 1.5 / 1e6
    limits.FORMULA_WORK.check(formulas * each, SMALLER)


def _degrees(thrown: Mapping[AnyDie, int]) -> Counter[frozenset[Expr]]:
    """The formula's degree in each die's set of letters."""
    degrees: Counter[frozenset[Expr]] = Counter()
    for die, count in thrown.items():
        if letters := frozenset(letters_in([die])):
            degrees[letters] += count * (degree_of(die) if isinstance(die, WeightedDie) else 1)
    return degrees


def _terms(thrown: Mapping[AnyDie, int]) -> int:
    return prod(comb(degree + len(letters), degree) for letters, degree in _degrees(thrown).items())
