"""A path of territories, and a front: a path with its attackers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any, NamedTuple

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import State
from riskexact.game.editions import RulesLike, read_rules, territory_rules
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules, require_numeric
from riskexact.game.stop_rules import StopRule

PathLike = Sequence[int | tuple[int, RulesLike]]


class Territory(NamedTuple):
    defenders: int
    rules: Rules


@dataclass(frozen=True)
class Path:
    """The territories to take in turn, and when the attacker stops in each battle."""

    territories: tuple[Territory, ...]
    stop: StopRule

    @classmethod
    def read(cls, territories: object, rules: RulesLike, keep: object, stop_at: object) -> "Path":
        """The path that a user asked for, checked."""
        if not isinstance(territories, list | tuple | range) or not territories:
            raise RiskError(f"a path lists territories, such as [3, 4, (1, 'capital')], not {quoted(territories)}")
        if territories[limits.PATH.in_force :]:
            raise limits.PATH.refusal("this path is longer")
        read_rules(rules)  # even if no territory uses them
        return cls(tuple(_territory(item, rules) for item in territories), StopRule.read(keep, stop_at))

    def battles(self, attackers: int) -> list[BattleQuestion]:
        """Each territory's battle, with the most attackers that could reach it."""
        return [
            BattleQuestion(State(max(0, attackers - taken), territory.defenders), territory.rules, self.stop)
            for taken, territory in enumerate(self.territories)
        ]


class Front(NamedTuple):
    """A stack of attackers, and the territories in its way."""

    attackers: int
    path: Path

    @property
    def defenders(self) -> tuple[int, ...]:
        return tuple(territory.defenders for territory in self.path.territories)

    def battles(self) -> list[BattleQuestion]:
        return self.path.battles(self.attackers)

    def reinforced(self, added: Sequence[int]) -> "Front":
        """The same front with so many more defenders on its first territory, its second and so on."""
        more = chain(added, repeat(0))
        territories = tuple(Territory(held + n, rules) for (held, rules), n in zip(self.path.territories, more))
        return Front(self.attackers, replace(self.path, territories=territories))


def read_fronts(given: object, rules: RulesLike, keep: object, stop_at: object) -> tuple[Front, ...]:
    """The fronts that a user gave, checked."""
    are_pairs = isinstance(given, list | tuple) and all(isinstance(f, list | tuple) and len(f) == 2 for f in given)
    if not (isinstance(given, list | tuple) and given and are_pairs):
        raise RiskError(
            f"fronts lists the attackers and the path of each, as in [(10, [1, 1, 1])], not {quoted(given)}"
        )
    limits.PATH.check(len(given))
    return tuple(
        Front(inputs.armies(attackers, "a front's attackers"), Path.read(path, rules, keep, stop_at))
        for attackers, path in given
    )


def _territory(item: Any, shared: RulesLike) -> Territory:
    """A territory's own Rules replace the shared ones."""
    defenders, own = item if isinstance(item, list | tuple) and len(item) == 2 else (item, None)
    rules = read_rules(own or shared) if own is None or isinstance(own, Rules) else territory_rules(own, shared)
    require_numeric(rules, "a path of territories")
    return Territory(inputs.armies(defenders, "a territory's defenders", 1), rules)
