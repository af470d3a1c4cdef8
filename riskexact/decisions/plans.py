"""The best play across some borders, asked in terms of the armies on the board."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

from riskexact.core.ratios import Ratio
from riskexact.core.values import ratio
from riskexact.decisions.conquest_process import Attack, ConquestProcess, Placing, Position, Stack, Turn
from riskexact.game.positions import Border, ConquestQuestion, Territory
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
