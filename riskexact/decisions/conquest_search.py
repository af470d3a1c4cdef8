"""The best play across some borders, asked in terms of the armies on the board.

Plans that fix beforehand from where each territory is attacked: along one path, or along a forest.

Each is the same process across fewer borders. Its parts soon cease to touch, so it is quick to solve.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress, count, pairwise
from typing import Any, NamedTuple

import networkx as nx

from riskexact.battles.campaigns import Campaign, campaign_cost
from riskexact.core import budget, limits
from riskexact.core.errors import LimitError
from riskexact.core.values import Ratio, ratio
from riskexact.decisions.conquest_process import Attack, ConquestProcess, Placing, Position, Stack, Turn
from riskexact.game.board import Border, ConquestQuestion, Territory
from riskexact.game.questions import Path
from riskexact.game.tactics import Tactics
from riskexact.markov.forward import ForwardPass
from riskexact.markov.induction import best_play
from riskexact.markov.processes import Action, Decision, Lottery, Played, Process

Armies = Mapping[Territory, int]


class NextAttack(NamedTuple):
    source: Territory
    target: Territory
    dice: int


class Capture(NamedTuple):
    """A territory that falls, the armies lost since the last one fell, and those that then move in and stay."""

    source: Territory
    target: Territory
    lost: int  # by the source
    moved: int
    staying: int
    lost_elsewhere: Armies  # by other territories, which attacked in the meantime


class NotSolved(LookupError):
    """The position is none that the plan's own could have led to."""


class Plan:
    """The solution of a conquest: the best play, or the best across some `fixed` borders only."""

    def __init__(self, question: ConquestQuestion, fixed: Iterable[Border] | None, share_of_budget: float = 1) -> None:
        self.question, self.process = question, ConquestProcess(question, fixed, share_of_budget)
        self.value, _, self._choices = best_play(self.process)
        self.played = Played(self.process, self._choices)

    @property
    def placement(self) -> dict[Territory, int]:
        """Where no placement helps, the armies go to the largest stack."""
        question, placed = self.question, dict[Territory, int]()
        if not (self.value and question.wanted):
            placed[max(question.mine, key=question.mine.__getitem__)] = question.armies
        waiting: list[Turn] = [] if placed else [self.process.start]
        for state in waiting:  # which grows meanwhile
            if isinstance(state, Placing):
                added, parts = list(self.process.placements(state))[self._choices[state][0]]
                placed, waiting[len(waiting) :] = placed | dict(added), parts
        return {territory: placed[territory] for territory in question.mine if placed.get(territory)}

    def next_roll(self, mine: Armies, theirs: Armies) -> tuple[Territory, Position, Attack] | None:
        """The territory to roll from, the part of the board that it is in, and the roll. None if all is won or lost."""
        if any(armies > self.question.theirs[territory].armies for territory, armies in theirs.items()):
            raise NotSolved
        if not (parts := self._parts(mine, theirs)):
            return None
        if any(part not in self._choices and self.process.attacks(part) for part in parts):
            raise NotSolved
        if not all(part in self._choices for part in parts):
            return None
        attack = self.process.attacks(parts[0])[self._choices[parts[0]][0]]
        return next(each for each in mine if self._stack(each, mine, parts[0]) == attack.stack), parts[0], attack

    def next_attack(self, mine: Armies, theirs: Armies) -> NextAttack | None:
        if (found := self.next_roll(mine, theirs)) is None:
            return None
        source, _, attack = found
        return NextAttack(source, self.process.targets[attack.target], attack.dice)

    def armies_to_move(self, mine: Armies, theirs: Armies, attack: NextAttack) -> int:
        """If this roll takes the territory. Where it makes no difference, they all move."""
        target = self.process.targets.index(attack.target)
        for part in self._parts(mine, theirs) or ():
            if part.defenders[target]:
                state = self.process.after_winning(part, self._stack(attack.source, mine, part), target, attack.dice)
                with suppress(KeyError):
                    return list(self.process.moves(state))[self._choices[state][0]][0]
        return mine[attack.source] - 1

    def likeliest_line(self) -> list[Capture]:
        """Battle by battle, the likeliest way in which the next territory falls."""
        mine = {each: armies + self.placement.get(each, 0) for each, armies in self.question.mine.items()}
        theirs, line = {territory: defence.armies for territory, defence in self.question.theirs.items()}, []
        while self.value and self.next_attack(mine, theirs):
            ends = ForwardPass(_UntilOneFalls(self, mine, theirs)).chances(lambda end: end)
            if not (falls := {end: ratio(chance) for end, chance in ends.items() if end.before}):
                break
            before = max(falls, key=falls.__getitem__).before
            losses = {each: had - has for (each, had), has in zip(mine.items(), before.mine) if has < had}
            mine, theirs = dict(zip(mine, before.mine)), dict(zip(theirs, before.theirs))
            attack = self.next_attack(mine, theirs)
            assert attack is not None
            moved, lost = self.armies_to_move(mine, theirs, attack), losses.pop(attack.source, 0)
            mine |= {attack.source: mine[attack.source] - moved, attack.target: moved}
            del theirs[attack.target]
            line.append(Capture(attack.source, attack.target, lost, moved, mine[attack.source], losses))
        return line

    def _parts(self, mine: Armies, theirs: Armies) -> list[Position] | None:
        defenders = tuple(theirs.get(territory, 0) for territory in self.process.targets)
        borders = self.process.borders
        return self.process.parts_of(defenders, (Stack(n - 1, borders.get(each, 0)) for each, n in mine.items()))

    def _stack(self, territory: Territory, mine: Armies, part: Position) -> Stack:
        region = sum(bit for bit, armies in zip(self.process.bit.values(), part.defenders) if armies)
        return Stack(mine[territory] - 1, self.process.borders.get(territory, 0) & region)


class _Board(NamedTuple):
    """The armies in each territory. Once one has fallen, `before` is the board before that roll."""

    mine: tuple[int, ...]
    theirs: tuple[int, ...]
    before: Any = None


class _UntilOneFalls(Process[_Board]):
    """The chain of a plan's rolls, up to the first territory that is taken."""

    def __init__(self, plan: Plan, mine: Armies, theirs: Armies) -> None:
        self._plan, self._mine, self._theirs = plan, list(mine), list(theirs)
        self.start = _Board(tuple(mine.values()), tuple(theirs.values()))

    def level(self, board: _Board) -> int:
        return sum(board.mine) + sum(board.theirs)

    def payoff(self, end: _Board) -> Ratio:
        return Ratio(bool(end.before))

    def lotteries(self) -> Iterable[Lottery | Decision]:
        return self._plan.process.lotteries()

    def actions(self, board: _Board) -> Sequence[Action[_Board]]:
        mine, theirs = dict(zip(self._mine, board.mine)), dict(zip(self._theirs, board.theirs))
        if board.before or not (found := self._plan.next_roll(mine, theirs)):
            return ()
        source, part, attack = found
        target = self._plan.process.targets[attack.target]
        is_possible, lottery = self._plan.played.lottery_in(part)

        def after(lost: int, won: int) -> _Board:
            left = (mine | {source: mine[source] - lost}).values(), (theirs | {target: theirs[target] - won}).values()
            return _Board(tuple(left[0]), tuple(left[1]), board if won == theirs[target] else None)

        return [Action([after(*losses) for losses in compress(attack.roll.losses, is_possible)], lottery)]


_SHARE = 0.01  # of the budget, for each search among paths or forests
_FINALISTS = 3
_ROOT = object()  # from which all my territories hang


class BestPath(NamedTuple):
    """The best plan in which one stack takes everything, if there is one, and whether all paths were tried."""

    territories: Sequence[Territory]
    plan: Plan | None
    is_certain: bool


def best_path(question: ConquestQuestion) -> BestPath:
    """The paths are ranked as campaigns, and the first few then solved, since a plan may also roll fewer dice."""
    chances, routes, seconds, is_certain = {}, dict[Path, Sequence[Territory]](), 0.0, True
    for route in _paths(question):
        if route is None or seconds > _SHARE * limits.WORK.most:
            is_certain = False
            break
        source, *taken = route
        path = Path.read(
            question.mine[source] + question.armies, [question.theirs[t] for t in taken], None, Tactics(keep=1)
        )
        if routes.setdefault(path, route) is route:
            (cost := campaign_cost(path)).require("use fewer armies")
            chances[path], seconds = Campaign(path).unreduced_win, seconds + cost.seconds
    finalists = (routes[path] for path in heapq.nlargest(_FINALISTS, chances, key=chances.__getitem__))  # type: ignore[arg-type]
    solved = (BestPath(route, Plan(question, pairwise(route)), is_certain) for route in finalists)
    return max(solved, key=lambda each: each.plan.value, default=BestPath((), None, is_certain))  # type: ignore[union-attr]


def good_forest(question: ConquestQuestion, path: BestPath) -> Plan:
    """The best of a few forests, improved by attacking one territory from elsewhere for as long as that helps."""
    graph: nx.DiGraph[Territory] = nx.DiGraph(question.useful_borders)
    graph.add_edges_from((_ROOT, each) for each in sorted(question.mine, key=question.mine.__getitem__, reverse=True))

    def detour(_: Territory, territory: Territory, __: object) -> int:
        return (
            1 if territory in question.mine or territory in question.wanted else 2 + question.theirs[territory].armies
        )

    def narrowest_first(territories: Iterator[Territory]) -> list[Territory]:
        return sorted(
            territories,
            key=lambda each: 0 if each in question.mine else detour(each, each, None) * 100 + len(graph[each]),
        )

    # The deepest forest has the fewest forks, and the one of shortest paths the fewest detours.
    deepest = {child: parent for parent, child in nx.dfs_edges(graph, _ROOT, sort_neighbors=narrowest_first)}
    shortest = {
        child: found[-2]
        for child, found in nx.single_source_dijkstra_path(graph, _ROOT, weight=detour).items()
        if found[1:]
    }
    search = _Search(question)
    forests = [deepest, shortest]
    if path.plan:
        forests.append(shortest | {child: parent for parent, child in pairwise(path.territories)})
        search.take(path.plan, list(pairwise(path.territories)))
    best = forests[-1] if path.plan else deepest
    for forest in forests:
        if search.improves(_to_the_wanted(forest, question)):
            best = forest
    while search.has_time:
        before = best
        for parent, child in question.useful_borders:
            other = best | {child: parent}
            if child not in _ancestry(best, parent) and search.improves(_to_the_wanted(other, question)):
                best = other
        if best is before:
            break
    # Last, let a second stack of mine join in an attack. That joins two trees, so a forest remains.
    for source, target in question.useful_borders:
        trees: nx.Graph[Territory] = nx.Graph(search.borders)
        if source in question.mine and target in trees and not (source in trees and nx.has_path(trees, source, target)):
            search.improves([*search.borders, (source, target)], overtime=2)
    assert search.plan
    return search.plan


class _Search:
    """The best fixed plan so far. The first is solved whatever it takes, and the others while there is time."""

    def __init__(self, question: ConquestQuestion) -> None:
        self._question, self._tried, self._seconds = question, set[frozenset[Border]](), 0.0
        self.plan: Plan | None = None
        self.borders: list[Border] = []

    @property
    def has_time(self) -> bool:
        return self._seconds < _SHARE * limits.WORK.most

    def take(self, plan: Plan, borders: list[Border]) -> None:
        self.plan, self.borders = plan, borders

    def improves(self, borders: list[Border], overtime: int = 1) -> bool:
        if frozenset(borders) in self._tried or self._seconds >= overtime * _SHARE * limits.WORK.most:
            return False
        self._tried.add(frozenset(borders))
        try:
            plan = Plan(self._question, borders, _SHARE if self.plan else 1)
        except LimitError:
            if self.plan is None:
                raise
            self._seconds += _SHARE * limits.WORK.most / 2  # it was explored, but not solved
            return False
        self._seconds += plan.process.actions_found * plan.process.cost_of_an_action().seconds if self.plan else 0
        if is_better := self.plan is None or plan.value > self.plan.value:
            self.take(plan, borders)
        return is_better


def _paths(question: ConquestQuestion) -> Iterator[Sequence[Territory] | None]:
    """The simple paths from one of mine through all that is wanted, those with the least detours first.

    One that could take a short cut is left out. The last is None if there were too many to list.
    """
    graph: nx.DiGraph[Territory] = nx.DiGraph(question.useful_borders)
    wanted, order = set(question.wanted), count()
    steps = _SHARE * limits.WORK.most / budget.steps(len(graph) + 10, overhead=4).seconds
    sources = sorted((each for each in question.mine if each in graph), key=question.mine.__getitem__, reverse=True)
    waiting: list[tuple[int, int, int, tuple[Territory, ...]]] = [(0, -1, next(order), (source,)) for source in sources]
    while waiting:
        detours, _, step, route = heapq.heappop(waiting)
        if step > steps:
            yield None
            return
        if wanted.issubset(route):
            yield route
        elif _can_go_on(graph, route, wanted):
            last_stop = max(place for place, each in enumerate(route) if each in wanted or not place)
            for each in graph[route[-1]]:
                if each not in route and not any(each in graph[earlier] for earlier in route[last_stop:-1]):
                    more = 0 if each in wanted else 1 + question.theirs[each].armies
                    heapq.heappush(waiting, (detours + more, -len(route) - 1, next(order), (*route, each)))


def _can_go_on(graph: "nx.DiGraph[Territory]", route: Sequence[Territory], wanted: set[Territory]) -> bool:
    """Whether the rest can be reached without going back."""
    found, waiting = set(route), [route[-1]]
    while waiting:
        waiting += (new := graph.succ[waiting.pop()].keys() - found)
        found |= new
    return wanted <= found


def _ancestry(parents: dict[Territory, Territory], territory: Territory) -> list[Territory]:
    """The territory, the one from which it is attacked, and so on up to one of mine."""
    line = [territory]
    while parents[line[-1]] is not _ROOT:
        line.append(parents[line[-1]])
    return line


def _to_the_wanted(parents: dict[Territory, Territory], question: ConquestQuestion) -> list[Border]:
    lines = (_ancestry(parents, territory)[::-1] for territory in question.wanted)
    return list(dict.fromkeys(border for line in lines for border in pairwise(line)))
