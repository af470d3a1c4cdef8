"""A whole battle. Each result is worked out when it is first asked for."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

from riskexact.exact.arena import Ground, State, best_first
from riskexact.exact.arenas import arena_seconds, arenas_by_case, thrown_in
from riskexact.exact.cases import by_case, validity
from riskexact.exact.course import Course, Moments, Sum, course_seconds
from riskexact.exact.laws import Weight
from riskexact.exact.letters import check_terms
from riskexact.exact.strategy import Strategy, arena_of
from riskexact.model import inputs, limits
from riskexact.model.distribution import Distribution, Losses, Origin, Survivors, unreduced
from riskexact.model.editions import RulesLike
from riskexact.model.errors import RiskError
from riskexact.model.questions import BattleQuestion
from riskexact.model.rules import is_numeric, require_numeric
from riskexact.model.values import Expr, Ratio, exact
from riskexact.model.writing import as_mathematics, in_short

PASSES = 4  # the work of a battle with all its statistics, in runs of its chain


def battle(attackers: int, defenders: int, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0) -> "Battle":
    """Rolls repeated until a side is gone or the attacker stops.

    `attackers` are the armies that can fight. `keep` of them never do, so `keep=1` counts as the
    board does. With `stop_at` the attacker rolls full dice, and stops on having that many or fewer.

    >>> fight = battle(3, 2)
    >>> fight.win_probability
    6610505/10077696
    >>> fight.survivors[3, 0] == fight.losses[0, 2]
    True
    """
    return Battle(BattleQuestion.read(attackers, defenders, rules, keep, stop_at))


class Battle:
    """The exact results of a battle: Rationals, or formulas if the dice have letters."""

    def __init__(self, question: BattleQuestion) -> None:
        self._question = question
        self._ground = ground = Ground(question)
        if is_numeric(question.rules):
            work = PASSES * course_seconds(ground) + arena_seconds(ground)
            limits.WORK.check(work, "use fewer armies, dice or faces")

    @cached_property
    def _courses(self) -> list[tuple[Course, Expr]]:
        if self._question.rules.defender_chooses:
            return [(Course.shortest(arena_of(self.policy)), True)]
        return [(Course.shortest(arena), when) for arena, when in arenas_by_case(self._ground)]

    @cached_property
    def policy(self) -> Strategy:
        """A choosing defender's best play: `policy(attackers, defenders, throw)` is the number of dice."""
        if not self._question.rules.defender_chooses:
            raise RiskError("only a defender who chooses has a policy; use rules='dutch'")
        return Strategy(self._ground)

    @property
    def valid(self) -> str:
        """For which values of its letters a formula holds. Empty for numeric dice."""
        return validity(die for each in self._ground.matchups.values() for die in each.dice)

    @cached_property
    def win_probability(self) -> Expr:
        """The chance that no defender is left."""
        if "moments" in vars(self._courses[0][0]):  # which hold the answer, so spare a run
            return self._from_moments(lambda m: (m.won[0], m.total))
        return self._chance(lambda state: state[1] == 0)

    @cached_property
    def wipeout_probability(self) -> Expr:
        """The chance that no attacker is left."""
        return self._from_moments(lambda m: (sum(d[0] for a, d in m.stopped.items() if a == 0), m.total))

    @cached_property
    def stop_probability(self) -> Expr:
        """The chance that the attacker stops with armies left, because of `keep` or `stop_at`."""
        return self._from_moments(lambda m: (sum(d[0] for a, d in m.stopped.items() if a > 0), m.total))

    @cached_property
    def survivors(self) -> Distribution[Survivors]:
        """The chance of each end, from the attacker's best to the worst."""
        ground = self._ground
        if is_numeric(self._question.rules):
            held = limits.megabytes(sum(ground.start) - min(ground.floor, ground.start[0]), ground.bits())
            limits.MEMORY.check(held, "a battle this large gives its statistics, but no list of its ends")
        else:
            check_terms(thrown_in(ground), len(self._courses) * sum(ground.start))
        cases = [(dict(course.end_chances()), when) for course, when in self._courses]
        states = sorted(set().union(*(ends for ends, _ in cases)), key=best_first)
        chances = {Survivors(*s): by_case([(ends.get(s, Ratio(0, 1)), when) for ends, when in cases]) for s in states}
        return Distribution(chances, Origin(self._question, lambda losses: Survivors(*self._left(losses))))

    @cached_property
    def losses(self) -> Distribution[Losses]:
        """The same chances as `survivors`, by the armies lost."""
        chances = {Losses(*self._left(state)): chance for state, chance in unreduced(self.survivors).items()}
        return Distribution(chances, Origin(self._question))

    @cached_property
    def expected_losses(self) -> Losses:
        return self._each_side(lambda m, side: (self._ground.start[side] * m.total - _power(m, side, 1), m.total))

    @cached_property
    def loss_variance(self) -> Losses:
        check_terms(thrown_in(self._ground) + thrown_in(self._ground), 2 * len(self._courses))
        return self._each_side(
            lambda m, side: (_power(m, side, 2) * m.total - _power(m, side, 1) ** 2, m.total * m.total)
        )

    @cached_property
    def expected_losses_given_win(self) -> Losses:
        """Expected losses in the battles that the attacker wins."""
        if not all(course.moments.won[0] for course, _ in self._courses):
            raise RiskError("the attacker cannot win this battle, so there are no losses given a win")
        attackers, defenders = self._ground.start
        lost = self._from_moments(lambda m: (attackers * m.won[0] - m.won[1], m.won[0]))
        return Losses(lost, exact(Ratio(defenders, 1)))

    @cached_property
    def expected_rolls(self) -> Expr:
        return self._from_moments(lambda m: (m.rolls, m.total))

    def chance_of_losing(self, at_least: int) -> Expr:
        """The chance that the attacker loses at least so many armies."""
        most_left = self._question.attackers - inputs.whole(at_least, "the armies lost")
        return self._chance(lambda state: state[0] <= most_left)

    def chance_of_winning_with(self, at_least: int) -> Expr:
        """The chance that the attacker wins with at least so many armies left."""
        least = inputs.whole(at_least, "the armies left")
        return self._chance(lambda state: state[1] == 0 and state[0] >= least)

    def loss_quantile(self, chance: object) -> int:
        """The fewest armies such that the attacker loses no more, with at least this chance.

        >>> battle(10, 10).loss_quantile("50%")
        8
        """
        return loss_quantiles(self, [inputs.chance(chance, "a quantile")])[0]

    def _left(self, taken: tuple[int, int]) -> State:
        return self._question.attackers - taken[0], self._question.defenders - taken[1]

    def _chance(self, event: Callable[[State], bool]) -> Expr:
        return exact(by_case([(c.arena.quotient(*c.ratio(event)), when) for c, when in self._courses]))

    def _from_moments(self, fraction: Callable[[Moments], tuple[Weight, Weight]]) -> Expr:
        return exact(by_case([(c.arena.quotient(*fraction(c.moments)), when) for c, when in self._courses]))

    def _each_side(self, fraction: Callable[[Moments, int], tuple[Weight, Weight]]) -> Losses:
        return Losses(self._from_moments(lambda m: fraction(m, 0)), self._from_moments(lambda m: fraction(m, 1)))

    def __reduce__(self) -> tuple[type, tuple[BattleQuestion]]:
        return Battle, (self._question,)

    def __repr__(self) -> str:
        return "<Battle {} v {}: win {}>".format(*self._ground.start, in_short(self.win_probability))

    def _repr_latex_(self) -> str:
        return as_mathematics([(r"P(\text{{{} beat {}}})".format(*self._ground.start), self.win_probability)])


def _power(moments: Moments, side: int, power: int) -> Weight:
    """The weighted sum of a power of one side's survivors."""
    if side == 0:
        return moments.won[power] + sum(a**power * d[0] for a, d in moments.stopped.items())
    return sum(d[power] for d in moments.stopped.values())


def loss_quantiles(fight: Battle, levels: list[Fraction]) -> list[int]:
    """Several quantiles of the attacker's losses, in one run of the chain."""
    require_numeric(fight._question.rules, "a quantile")
    course, attackers = fight._courses[0][0], fight._question.attackers
    moments, found = course.moments, {}
    # Every win costs less than every defeat, and wins come in the order of their cost.
    in_wins = sorted({q for q in levels if moments.won[0] * q.denominator >= q.numerator * moments.total})
    below, denominator = Sum(course.scale.base), course.scale.running()
    for state, weight in course.ends() if in_wins else ():
        if state[1] == 0:
            below.add(state, weight)
            total = denominator.at(sum(state))
            while in_wins and below.value * in_wins[0].denominator >= in_wins[0].numerator * total:
                found[in_wins.pop(0)] = attackers - state[0]
            if not in_wins:
                break
    so_far = moments.won[0]
    for left in sorted(moments.stopped, reverse=True):
        so_far += moments.stopped[left][0]
        reached = (q for q in levels if so_far * q.denominator >= q.numerator * moments.total)
        found = dict.fromkeys(reached, attackers - left) | found
    return [found[q] for q in levels]
