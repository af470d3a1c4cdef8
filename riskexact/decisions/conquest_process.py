"""A turn of attacks as a process: place the armies, roll, and move in after each win. Its payoff is 1 for taking all.

A state keeps only what can still matter, and each of these reductions is exact:

- A stack is known only by its spare armies and the territories that it borders on. Without either, it is dropped.
- So is a territory that cannot be reached, or from which no wanted one can.
- Parts of the board that no longer touch are states of their own, whose chances multiply.
- A part with fewer spare armies than wanted territories is lost.
- One stack can play as two would. So if a territory borders on all that its neighbour does, and all the spare
  armies can be brought together there, they are. Those that are forced to move in may prevent that.

A set of their territories is an integer, with a bit for each.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, reduce
from itertools import combinations, pairwise
from math import comb
from operator import or_
from typing import NamedTuple

import networkx as nx

from riskexact.battles.process import BattleProcess, RollDecision, RollLottery
from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.game.board import Border, ConquestQuestion, Territory
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules, State
from riskexact.markov.processes import Action, AllOf, Decision, Lottery, Process

Defenders = tuple[int, ...]  # in each of their territories; 0 where it is taken, or belongs to another part


class Stack(NamedTuple):
    spare: int  # all but the one that stays
    borders: int


class Position(NamedTuple):
    """Before a roll. The largest stack comes first."""

    defenders: Defenders
    stacks: tuple[Stack, ...]


class Moving(NamedTuple):
    """The stack `source` has just won, and must move at least so many into a territory with these `borders`."""

    defenders: Defenders
    stacks: tuple[Stack, ...]  # the others
    source: Stack
    borders: int
    least: int


class Placing(NamedTuple):
    """So many armies are to be placed among some of these groups of my territories, which do not affect one another."""

    groups: tuple[tuple[Territory, ...], ...]
    armies: int


class Part(NamedTuple):
    """Some of their territories, the stacks that can reach them, and how many of them are wanted."""

    region: int
    stacks: tuple[int, ...]
    wanted: int


class Attack(NamedTuple):
    stack: Stack
    target: int
    dice: int
    roll: RollLottery | RollDecision


Turn = Position | Moving | Placing


class ConquestProcess(Process[Turn]):
    """Of equally good actions, the one with more armies comes first.

    A fixed plan gives the only borders that are attacked across, and a stack then finishes each battle it begins.
    """

    def __init__(self, question: ConquestQuestion, fixed: Iterable[Border] | None, share_of_budget: float = 1) -> None:
        self.question, self.share_of_budget, self.targets = question, share_of_budget, list(question.theirs)
        self._is_fixed = fixed is not None
        self.bit = {territory: 1 << place for place, territory in enumerate(self.targets)}
        self.borders = dict.fromkeys([*question.mine, *question.theirs], 0)
        for source, target in question.useful_borders if fixed is None else fixed:
            self.borders[source] |= self.bit[target]
        self._beyond = [self.borders[territory] for territory in self.targets]
        self._wanted = sum(self.bit[territory] for territory in question.wanted)
        self._defenders = tuple(defence.armies for defence in question.theirs.values())
        self._battles = [_battle(defence.rules, defence.armies) for defence in question.theirs.values()]
        # There are far fewer of these than states.
        for name in (
            "_parts",
            "_useful",
            "_held",
            "_within",
            "_fewer_defenders",
            "_fewer_attackers",
            "_rolls",
            "_members",
        ):
            setattr(self, name, cache(getattr(self, name)))
        mine = list(question.mine)
        parts = self._parts(self._held(self._defenders), tuple(self.borders[each] for each in mine)) or ()
        self._regions = {tuple(mine[stack] for stack in part.stacks): part.region for part in parts}
        self.start = Placing(tuple(self._regions), question.armies)
        self._all_of = [AllOf(cost) for cost in range(self.level(self.start) + 1)]

    def level(self, state: Turn) -> int:
        if isinstance(state, Placing):  # each choice among the groups must lower it too
            spare = sum(self.question.mine[each] - 1 for group in state.groups for each in group)
            region = sum(map(self._regions.__getitem__, state.groups))
            return state.armies + spare + sum(self._within(self._defenders, region)) + 3 * len(state.groups)
        level = sum(state.defenders) + sum([stack.spare for stack in state.stacks])
        return level + state.source.spare if isinstance(state, Moving) else level

    @property
    def levels(self) -> range:
        return range(self.level(self.start) + 1)

    def payoff(self, end: Turn) -> int:
        """A part that is won is left out of its product, so an end is lost, unless nothing was wanted."""
        return int(not self._wanted)

    def lotteries(self) -> Iterable[Lottery | Decision]:
        return [*(roll for battle in self._battles for roll in battle.lotteries()), *self._all_of]

    def cost_of_an_action(self) -> Cost:
        rolls = [roll for battle in self._battles for roll in battle.lotteries()]
        replies = max((sum(map(len, roll.replies)) for roll in rolls if isinstance(roll, Decision)), default=0)
        bits = self.level(self.start) * self.base.bit_length()
        return budget.steps(4 + replies, bits, overhead=3) + budget.held(0.2, bits, overhead=600)

    def actions(self, state: Turn) -> Sequence[Action[Turn]]:
        if isinstance(state, Position):
            return self._rolling(state)
        options = self.moves(state) if isinstance(state, Moving) else self.placements(state)
        return [self._into(state, parts) for _, parts in options]

    def attacks(self, position: Position) -> list[Attack]:
        """Those of a position that is in one part, in the order of its actions."""
        return [
            Attack(stack, target, dice, roll)
            for stack in dict.fromkeys(position.stacks)
            for target in self._targets_of(stack, position.defenders)
            for dice, roll in self._rolls(target, stack.spare, position.defenders[target])
        ]

    def moves(self, state: Moving) -> Iterator[tuple[int, Sequence[Turn]]]:
        """Each number of armies that is worth moving in, and the parts that it leaves."""
        defenders, others, source, borders, least = state
        is_better_to_stay = not borders or (least == 1 and not borders & ~source.borders)
        for moved in range(least if is_better_to_stay else source.spare, least - 1, -1):
            stacks = *others, Stack(source.spare - moved, source.borders), Stack(moved - 1, borders)
            if (parts := self.parts_of(defenders, stacks)) is not None:
                yield moved, parts

    def placements(self, state: Placing) -> Iterator[tuple[Mapping[Territory, int], Sequence[Turn]]]:
        """Each way to go on placing: the armies that it places for good, and the parts that it leaves."""
        groups, armies = state
        if len(groups) > 1:
            for share in range(armies, -1, -1):
                yield {}, [Placing(groups[:1], share), Placing(groups[1:], armies - share)]
            return
        for group in groups:
            ways = comb(armies + len(group) - 1, armies)
            (self.cost_of_an_action() * (ways / self.share_of_budget)).require(
                "place fewer armies, or on fewer territories"
            )
            defenders = self._within(self._defenders, self._regions[group])
            for bars in combinations(range(armies + len(group) - 1, 0, -1), len(group) - 1):
                added = [high - low - 1 for high, low in pairwise([armies + len(group), *bars, 0])][::-1]
                stacks = [Stack(self.question.mine[each] - 1 + n, self.borders[each]) for each, n in zip(group, added)]
                if (parts := self.parts_of(defenders, stacks)) is not None:
                    yield dict(zip(group, added)), parts

    def parts_of(self, defenders: Defenders, stacks: Iterable[Stack]) -> list[Position] | None:
        """The positions that must each be won, with all that does not matter left out. None if one is lost."""
        live = [stack for stack in stacks if stack.spare]
        if (parts := self._parts(self._held(defenders), tuple([stack.borders for stack in live]))) is None:
            return None
        positions = []
        for region, places, wanted in parts:
            own = sorted([Stack(live[place].spare, live[place].borders & region) for place in places], reverse=True)
            if sum([stack.spare for stack in own]) < wanted:
                return None
            positions.append(Position(self._within(defenders, region), tuple(own)))
        return positions

    def after_winning(self, position: Position, stack: Stack, target: int, dice: int) -> Moving:
        defenders = self._fewer_defenders(position.defenders, target, position.defenders[target])
        left, others = self._useful(self._held(defenders)), list(position.stacks)
        others.remove(stack)
        source, borders = Stack(stack.spare, stack.borders & left), self._beyond[target] & left
        least = stack.spare if not source.borders & ~borders else dice if self.question.moves_its_dice else 1
        return Moving(defenders, tuple(others), source, borders, least)

    def _rolling(self, position: Position) -> list[Action[Turn]]:
        defenders, stacks = position
        if (parts := self.parts_of(defenders, stacks)) != [position]:  # a stack has just been spent
            return [] if parts is None else [self._into(position, parts)]
        actions = []
        for stack, target, dice, roll in self.attacks(position):
            successors: list[Turn] = [
                tuple.__new__(  # Position(...), but twice as quick
                    Position,
                    (self._fewer_defenders(defenders, target, won), self._fewer_attackers(stacks, stack, lost)),
                )
                if won < defenders[target]
                else self.after_winning(position, stack, target, dice)
                for lost, won in roll.losses
            ]
            actions.append(Action(successors, roll))
        return actions

    def _into(self, state: Turn, parts: Sequence[Turn]) -> Action[Turn]:
        return Action(parts, self._all_of[self.level(state) - sum(map(self.level, parts))])

    def _parts(self, held: int, borders: tuple[int, ...]) -> list[Part] | None:
        """Stacks with these borders, grouped by what they can reach. None if they cannot reach all that is wanted."""
        useful = self._useful(held)
        regions = [self._reached(each & useful, useful) for each in borders]
        if held & self._wanted & ~reduce(or_, regions, 0):
            return None
        overlapping: nx.Graph[int] = nx.Graph()
        places = [place for place, region in enumerate(regions) if region]
        overlapping.add_edges_from((i, j) for i in places for j in places if regions[i] & regions[j])
        groups = sorted(tuple(sorted(group)) for group in nx.connected_components(overlapping))
        joined = (reduce(or_, (regions[place] for place in group)) for group in groups)
        return [Part(region, group, (region & self._wanted).bit_count()) for region, group in zip(joined, groups)]

    def _useful(self, held: int) -> int:
        """Those of the held territories from which a wanted one can be reached."""
        return sum(1 << each for each in self._members(held) if self._reached(1 << each, held) & self._wanted)

    def _reached(self, found: int, within: int) -> int:
        while more := reduce(or_, map(self._beyond.__getitem__, self._members(found)), 0) & within & ~found:
            found |= more
        return found

    def _targets_of(self, stack: Stack, defenders: Defenders) -> list[int]:
        targets = self._members(stack.borders)
        begun = [each for each in targets if defenders[each] < self._defenders[each]] if self._is_fixed else []
        return begun or targets

    def _rolls(self, target: int, spare: int, defenders: int) -> list[tuple[int, RollLottery | RollDecision]]:
        battle = self._battles[target]
        counts = range(min(spare, battle.question.rules.most_dice.attack), 0, -1)
        return [(dice, roll) for dice in counts if (roll := battle.roll(State(dice, defenders)))]

    def _members(self, territories: int) -> list[int]:
        return [place for place in range(territories.bit_length()) if territories >> place & 1]

    def _held(self, defenders: Defenders) -> int:
        return sum(1 << place for place, armies in enumerate(defenders) if armies)

    def _within(self, defenders: Defenders, region: int) -> Defenders:
        return tuple(armies if region >> place & 1 else 0 for place, armies in enumerate(defenders))

    def _fewer_defenders(self, defenders: Defenders, target: int, lost: int) -> Defenders:
        return *defenders[:target], defenders[target] - lost, *defenders[target + 1 :]

    def _fewer_attackers(self, stacks: tuple[Stack, ...], stack: Stack, lost: int) -> tuple[Stack, ...]:
        left = list(stacks)
        left[stacks.index(stack)] = Stack(stack.spare - lost, stack.borders)
        return tuple(sorted([each for each in left if each.spare], reverse=True))


def battle_for(rules: Rules, defenders: int) -> BattleQuestion:
    """A battle that has every roll which can be made against this territory."""
    return BattleQuestion(State(rules.most_dice.attack, min(defenders, rules.most_dice.defend)), rules)


def _battle(rules: Rules, defenders: int) -> BattleProcess:
    return _process_of(battle_for(rules, defenders))


_process_of = lru_cache(maxsize=64)(BattleProcess)
