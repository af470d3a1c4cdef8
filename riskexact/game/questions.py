"""What was asked: a roll or a battle, checked and frozen.

A path of territories, as the battles that are fought along it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, product, repeat
from typing import Any

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.game.dice import Pool
from riskexact.game.editions import RulesLike, read_rules, territory_rules
from riskexact.game.notation import PoolLike, any_number, bare_count
from riskexact.game.rules import DiceCounts, Matchup, Rules, State, Survivors, matchup, require_numeric
from riskexact.game.tactics import Aspect, PolicyTable, Tactics, require_a_choice


@dataclass(frozen=True)
class RollQuestion:
    """One roll: the rules, and how many of their dice each side throws."""

    rules: Rules
    dice: DiceCounts
    given_rules: Rules | None = field(default=None, compare=False)  # before the user's pools replaced their dice
    counts: tuple[Any, Any] = (None, None)  # the letter for each side's number of dice, if it has one

    @classmethod
    def read(cls, attack: PoolLike | None, defend: PoolLike | None, rules: RulesLike) -> "RollQuestion":
        """The roll that a user's two pools ask for. None is all of a side's dice."""
        given = read_rules(rules)
        if given.defender_chooses:
            raise RiskError(
                "a single roll has no best choice outside a battle, since the choice depends on the armies "
                "left; ask for a battle, such as 'battle 3 2 --rules dutch'"
            )
        written = {"attack": attack, "defend": defend}
        pools: dict[str, Any] = {side: p for side, p in written.items() if p is not None and not bare_count(p)}
        most = replace(given, **pools).most_dice
        dice = DiceCounts(bare_count(attack) or most.attack, bare_count(defend) or most.defend)
        if pools and dice in given.special_pools:  # the user's pools replace the dice of this match-up too
            pools = dict(zip(written, given.special_pools[dice])) | pools | {"matchups": ()}
        return cls(replace(given, **pools).called(given.name), dice, given)

    @classmethod
    def read_any_number(cls, attack: PoolLike | None, defend: PoolLike | None, rules: RulesLike) -> "RollQuestion":
        """The same, where a letter may give the number of dice. The rules then hold the fewest that it stands for."""
        given, red, blue = read_rules(rules), any_number(attack), any_number(defend)
        if red is None and blue is None:
            return cls.read(attack, defend, rules)
        if given.matchups:
            raise RiskError("no formula here for any number of dice, where some match-ups have dice of their own")
        if red is not None and blue is not None and not given.pairs:
            raise RiskError("with a letter for both sides' dice, say how many pairs are compared: --pairs 1 or 2")

        def with_so_many(dice: int) -> RollQuestion:
            return cls.read(Pool(red.dice * dice) if red else attack, Pool(blue.dice * dice) if blue else defend, given)

        if (pairs := min(*with_so_many(3).dice, given.pairs or 3)) > 2:
            raise RiskError("no formula here for any number of dice in more than two pairs; --pairs 2 would work")
        counts = None if red is None else red.count, None if blue is None else blue.count
        for count, side in zip(counts, given.sides):
            if count is not None and (len(side.bonus) > pairs or min(side.bonus, default=0) < 0):
                raise RiskError("no formula here for any number of dice with a bonus that changes which are compared")
        return replace(with_so_many(pairs), counts=counts)

    @property
    def letters(self) -> list[Any]:
        """Those that stand for a number of dice."""
        return list(dict.fromkeys(count for count in self.counts if count is not None))

    @cached_property
    def matchup(self) -> Matchup:
        each = matchup(self.rules, *self.dice)
        attack, defend = (
            hand if count is None else replace(hand, count=count + side.extra)
            for hand, count, side in zip((each.attack, each.defend), self.counts, self.rules.sides)
        )
        return replace(each, attack=attack, defend=defend) if self.letters else each

    def require_numeric(self, task: str) -> None:
        """Raise RiskError, naming the task, if the dice or their number have a letter."""
        if self.letters:
            raise RiskError(f"{task} needs a number of dice, such as 3d6")
        require_numeric(self.rules, task)


@dataclass(frozen=True)
class BattleQuestion:
    """One battle: where it starts, its rules, and how it is fought."""

    start: State
    rules: Rules
    tactics: Tactics = field(default_factory=Tactics)

    @classmethod
    def read(cls, attackers: object, defenders: object, rules: RulesLike, tactics: Tactics) -> "BattleQuestion":
        """The battle that a user asked for, checked."""
        start = State(inputs.armies(attackers, "attackers"), inputs.armies(defenders, "defenders"))
        question = cls(start, read_rules(rules), tactics)
        if not start.armies:
            raise RiskError("a battle needs an army on at least one side, such as 3 against 2")
        require_a_choice(tactics.policy, question.rules)
        return question

    @property
    def policy(self) -> PolicyTable | None:
        """How a defender who chooses plays, if not so as to leave the least chance. It must have been tabulated."""
        policy = self.tactics.policy if self.rules.defender_chooses else None
        assert policy is None or isinstance(policy, PolicyTable)
        return policy

    def is_won(self, state: State | Survivors) -> bool:
        """Whether the attacker has taken the territory, or worn its defenders down as far as was wanted."""
        return state.defenders <= self.tactics.until

    def is_over(self, state: State) -> bool:
        """Whether the battle ends in this state."""
        attackers, defenders = state
        if defenders <= self.tactics.until or self.tactics.stops(attackers, defenders):
            return True
        return self.rules.attacker_must_match and not self.rules.allows(self.dice(state))

    @property
    def fewest_attackers(self) -> int:
        """The fewest attackers that a roll can leave."""
        return max(0, self.tactics.floor + 1 - self.rules.most_pairs)

    @property
    def may_stop_short(self) -> bool:
        """Whether anything can make the attacker stop with armies left."""
        return bool(self.tactics.floor or self.tactics.conditions or self.rules.attacker_must_match)

    def dice(self, state: State) -> DiceCounts:
        """The dice that each side may roll in this state: one for each army that fights, up to the most."""
        fighting, defenders, most = state.attackers - self.tactics.keep, state.defenders, self.rules.most_dice
        if fighting >= most.attack and defenders >= most.defend:  # as in nearly all states, so spare the rest
            return most
        return DiceCounts(min(fighting, most.attack), min(defenders, most.defend))

    @cached_property
    def matchups(self) -> dict[DiceCounts, Matchup]:
        """Every roll that this battle or a smaller one could make."""
        if self.start.attackers <= self.tactics.floor or self.is_won(self.start):
            return {}
        return _matchups_between(self.rules, self.dice(State(self.tactics.floor + 1, 1)), self.dice(self.start))

    @property
    def full_dice_corner(self) -> State:
        """The fewest armies with which the battle goes on and both sides roll all their dice."""
        most = self.rules.most_dice
        return State(
            max(self.tactics.keep + most.attack, self.tactics.floor + 1), max(most.defend, self.tactics.until + 1)
        )

    @property
    def depends_on_both_armies(self) -> bool:
        """Whether what happens in a state can change even where both sides have armies for all their dice."""
        return self.rules.defender_chooses or bool(self.tactics.conditions)

    @property
    def has_full_dice_region(self) -> bool:
        """Whether the battle starts among states that all make the same roll, with all the dice."""
        corner = self.full_dice_corner
        return not self.depends_on_both_armies and min(self.start.losses_to(corner)) >= 0 and not self.is_over(corner)

    @property
    def state_count(self) -> int:
        """About how many states the battle's chain has."""
        return (max(0, self.start.attackers - self.tactics.floor) + 1) * (self.start.defenders + 1)

    @property
    def armies_at_stake(self) -> int:
        return max(0, self.start.attackers - self.tactics.floor) + self.start.defenders

    @property
    def bits_per_army(self) -> float:
        """The most by which a lost army lengthens the denominator of a chance."""
        return max((each.bits / each.pairs for each in self.matchups.values()), default=0)

    @property
    def bits(self) -> float:
        """About how long the denominators of the battle's chances grow."""
        return self.bits_per_army * self.armies_at_stake

    def smaller_states(self, fewest_attackers: int = 0) -> Iterator[State]:
        """The states up to the start, row by row."""
        attackers, defenders = range(fewest_attackers, self.start.attackers + 1), range(self.start.defenders + 1)
        return map(tuple.__new__, repeat(State), product(attackers, defenders))  # State._make, but twice as quick

    def starting_at(self, attackers: int, defenders: int) -> "BattleQuestion":
        """The same battle with other armies."""
        return BattleQuestion(State(attackers, defenders), self.rules, self.tactics)


@lru_cache(maxsize=64)  # the territories of a path mostly share them
def _matchups_between(rules: Rules, fewest: DiceCounts, most: DiceCounts) -> dict[DiceCounts, Matchup]:
    counts = product(range(fewest.attack, most.attack + 1), range(fewest.defend, most.defend + 1))
    return {DiceCounts(*dice): matchup(rules, *dice) for dice in counts}


Question = RollQuestion | BattleQuestion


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
