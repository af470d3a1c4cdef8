"""A path of territories, as the battles that are fought along it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import State
from riskexact.game.editions import RulesLike, read_rules, territory_rules
from riskexact.game.policies import require_a_choice
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules, require_numeric
from riskexact.game.tactics import Aspect, Tactics

PathLike = Sequence[int | tuple[int, RulesLike]]


@dataclass(frozen=True)
class Path:
    """Each territory's battle, with the most attackers that could reach it. Only the last has `until`."""

    battles: tuple[BattleQuestion, ...]

    @classmethod
    def read(cls, attackers: int, territories: object, rules: RulesLike, tactics: Tactics) -> "Path":
        """The path that a user asked for, checked."""
        if not isinstance(territories, list | tuple | range) or not territories:
            raise RiskError(f"a path lists territories, such as [3, 4, (1, 'capital')], not {quoted(territories)}")
        if territories[limits.PATH.in_force :]:
            raise limits.PATH.refusal("this path is longer")
        read_rules(rules)  # even if no territory uses them
        *earlier, last = (territory_battle(item, rules, tactics) for item in territories)
        require_a_choice(tactics.policy, *(battle.rules for battle in [*earlier, last]))
        on_the_way = tactics.without(Aspect.GOAL)
        return cls((*(replace(battle, tactics=on_the_way) for battle in earlier), last)).with_attackers(attackers)

    @property
    def attackers(self) -> int:
        return self.battles[0].start.attackers

    @property
    def defenders(self) -> tuple[int, ...]:
        return tuple(battle.start.defenders for battle in self.battles)

    @property
    def tactics(self) -> Tactics:
        return self.battles[-1].tactics

    def with_attackers(self, attackers: int) -> "Path":
        """The same path with other attackers at its start."""
        arriving = (max(0, attackers - taken * self.tactics.garrison) for taken in range(len(self.battles)))
        return Path(tuple(map(BattleQuestion.starting_at, self.battles, arriving, self.defenders)))

    def reinforced(self, added: Sequence[int]) -> "Path":
        """The same path with so many more defenders on its first territory, its second and so on."""
        battles = zip(self.battles, chain(added, repeat(0)))
        return Path(tuple(each.starting_at(each.start.attackers, each.start.defenders + n) for each, n in battles))


def read_fronts(given: object, rules: RulesLike, tactics: Tactics) -> tuple[Path, ...]:
    """The paths that a user gave, each with its own attackers, checked."""
    are_pairs = isinstance(given, list | tuple) and all(isinstance(f, list | tuple) and len(f) == 2 for f in given)
    if not (isinstance(given, list | tuple) and given and are_pairs):
        raise RiskError(
            f"fronts lists the attackers and the path of each, as in [(10, [1, 1, 1])], not {quoted(given)}"
        )
    limits.PATH.check(len(given))
    return tuple(Path.read(inputs.armies(stack, "a front's attackers"), path, rules, tactics) for stack, path in given)


def territory_battle(item: Any, shared: RulesLike, tactics: Tactics) -> BattleQuestion:
    """A territory's own Rules replace the shared ones."""
    defenders, own = item if isinstance(item, list | tuple) and len(item) == 2 else (item, None)
    rules = read_rules(own or shared) if own is None or isinstance(own, Rules) else territory_rules(own, shared)
    require_numeric(rules, "a path of territories")
    return BattleQuestion(State(0, inputs.armies(defenders, "a territory's defenders", 1)), rules, tactics)
