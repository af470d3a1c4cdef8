"""Battles along a path. All who survive move in, and one stays behind before the next attack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import lcm
from typing import Any, NamedTuple

from riskexact.exact.arena import Arena, Ground, State, best_first
from riskexact.exact.arenas import arena_seconds, numeric_arena
from riskexact.exact.chains import ends_among, push, successors_in
from riskexact.exact.course import Course, Scale, course_seconds
from riskexact.model import inputs, limits
from riskexact.model.distribution import Distribution, Survivors
from riskexact.model.editions import RulesLike, read_names, read_rules, stack
from riskexact.model.errors import RiskError, quoted
from riskexact.model.progress import progress
from riskexact.model.questions import BattleQuestion
from riskexact.model.rules import Rules, require_numeric
from riskexact.model.values import Expr, Ratio, exact
from riskexact.model.writing import as_mathematics, in_short

PathLike = Sequence[int | tuple[int, RulesLike]]
SHORTER = "use fewer armies or territories"


class Territory(NamedTuple):
    defenders: int
    rules: Rules


@dataclass(frozen=True)
class Path:
    """The territories to take, and how the attacker's armies are counted."""

    territories: tuple[Territory, ...]
    keep: int
    stop_at: int

    @classmethod
    def read(cls, territories: object, rules: RulesLike, keep: object, stop_at: object) -> "Path":
        if not isinstance(territories, list | tuple | range) or not territories:
            raise RiskError(f"a path lists territories, such as [3, 4, (1, 'capital')], not {quoted(territories)}")
        if territories[limits.PATH.most :]:
            raise limits.PATH.passed("this path is longer")
        read_rules(rules)  # even if no territory uses them
        read = tuple(_territory(item, rules) for item in territories)
        return cls(read, inputs.armies(keep, "keep"), inputs.armies(stop_at, "stop_at"))

    def grounds(self, attackers: int) -> list[Ground]:
        """Each battle, with the most attackers that could reach it."""
        return [
            Ground(BattleQuestion(max(0, attackers - index), *territory, self.keep, self.stop_at))
            for index, territory in enumerate(self.territories)
        ]


def _territory(item: Any, shared: RulesLike) -> Territory:
    """A territory's own names stack on the shared rules; its own Rules replace them."""
    defenders, own = item if isinstance(item, list | tuple) and len(item) == 2 else (item, None)
    if own is None or isinstance(own, Rules):
        rules = read_rules(own or shared)
    elif isinstance(shared, Rules):
        rules = stack(read_names(own), shared)
    else:
        rules = stack(read_names(shared or "classic") + read_names(own), Rules())
    require_numeric(rules, "a path of territories")
    return Territory(inputs.armies(defenders, "a territory's defenders", 1), rules)


def campaign(
    attackers: int, territories: PathLike, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> "Campaign":
    """An attack along a path. A territory is its number of defenders, or that and its own rules.

    >>> round(campaign(20, [3, 4, 1, 10]).win_probability.evalf(), 5)
    0.61580
    """
    return Campaign(inputs.armies(attackers, "attackers"), Path.read(territories, rules, keep, stop_at))


class Stage(NamedTuple):
    """One territory: the chance of getting past it, and the ways in which the campaign ends there."""

    scale: Scale
    taken: Ratio
    ends: list[tuple[State, int]]


def _armies(grounds: list[Ground]) -> int:
    return grounds[0].start[0] + sum(ground.start[1] for ground in grounds)


def campaign_bits(grounds: list[Ground]) -> float:
    """About how long a campaign's integers grow."""
    return _armies(grounds) * max(ground.bits_per_army for ground in grounds)


def campaign_seconds(grounds: list[Ground]) -> float:
    """The estimated work of a campaign, found without starting it."""
    first, *later = grounds
    bits = campaign_bits(grounds)
    if later:
        limits.MEMORY.check(limits.megabytes(_armies(grounds), bits), SHORTER)
    steps = sum(ground.states() * (ground.most_pairs + 1) for ground in later)
    return course_seconds(first) + sum(map(arena_seconds, grounds)) + limits.seconds(steps, bits / 2, 1.5)


def common_arenas(grounds: list[Ground]) -> list[Arena]:
    """The battles' arenas, all with one base."""
    arenas = [numeric_arena(ground) for ground in grounds]
    base = lcm(*(arena.base for arena in arenas))
    return [replace(arena, base=base) for arena in arenas]


def stages_of(grounds: list[Ground]) -> list[Stage]:
    """Each battle's wins flow into the next. Only the first has a single start, and so the shortcut."""
    first, *later = common_arenas(grounds)
    course = Course.shortest(first)
    stages = [_stage(course.scale, list(course.ends()))]
    for arena in progress(later, "campaign"):
        last, defenders = stages.pop(), arena.ground.start[1]
        stages.append(last._replace(ends=[end for end in last.ends if end[0][1]]))
        arrivals = [((a - 1, defenders), weight) for (a, d), weight in last.ends if not d]
        visits = progress(push(successors_in(arena), arrivals), "battle", arena.ground.states())
        scale = last.scale._replace(size=last.scale.size - 1 + defenders)
        stages.append(_stage(scale, list(ends_among(visits, arena.ground))))
    return stages


def _stage(scale: Scale, ends: list[tuple[State, int]]) -> Stage:
    return Stage(scale, scale.ratio((state, weight) for state, weight in ends if state[1] == 0), ends)


class Campaign:
    """The exact results of an attack along a path."""

    def __init__(self, attackers: int, path: Path) -> None:
        self._question = attackers, path
        self._grounds = grounds = path.grounds(attackers)
        limits.WORK.check(campaign_seconds(grounds), SHORTER)
        limits.MEMORY.check(limits.megabytes(sum(grounds[0].start), grounds[0].bits() / 2), SHORTER)

    @cached_property
    def _stages(self) -> list[Stage]:
        return stages_of(self._grounds)

    @cached_property
    def win_probability(self) -> Expr:
        """The chance of taking every territory."""
        return exact(self._stages[-1].taken)

    @cached_property
    def step_probabilities(self) -> tuple[Expr, ...]:
        """The chance of taking the first territory, the first two, and so on."""
        return tuple(exact(stage.taken) for stage in self._stages)

    @cached_property
    def survivors(self) -> Distribution[Survivors]:
        """The chance of each end: the attackers at the front, and the defenders left on the whole path."""
        chances: dict[Survivors, Ratio] = {}
        beyond = 0
        for stage, ground in zip(reversed(self._stages), reversed(self._grounds)):
            denominator = stage.scale.running()
            chances |= {Survivors(a, d + beyond): Ratio(w, denominator.at(a + d)) for (a, d), w in stage.ends}
            beyond += ground.start[1]
        return Distribution({end: chances[end] for end in sorted(chances, key=best_first)})

    def __reduce__(self) -> tuple[type, tuple[int, Path]]:
        return Campaign, self._question

    def __repr__(self) -> str:
        attackers = self._grounds[0].start[0]
        return f"<Campaign of {attackers} over {len(self._grounds)} territories: win {in_short(self.win_probability)}>"

    def _repr_latex_(self) -> str:
        return as_mathematics([(rf"P(\text{{take {n}}})", p) for n, p in enumerate(self.step_probabilities, 1)])
