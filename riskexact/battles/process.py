"""A battle as a process. This is the definition.

A state is the armies left. Wherever the battle goes on there is one action, the roll, which leads
to the state after each of its outcomes. Every roll removes an army, so the armies are the level.

A user's stop rule and policy as tables of their answers.

Results are worked out when they are first asked for. By then a function may answer differently, as
a lambda does that was made in a loop. So it is asked about every state at once. The result is then
also a value that can be compared and pickled.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import repeat
from typing import Any, TypeVar

from riskexact.battles.fights import Fighting
from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.core.values import Ratio
from riskexact.game.conditions import Condition, StopTable, Written
from riskexact.game.dice import count_throws
from riskexact.game.questions import BattleQuestion, Path
from riskexact.game.rules import DiceCounts, Losses, Matchup, Rules, State, Survivors, matchup, require_numeric
from riskexact.game.tactics import Aspect, Policy, PolicyTable, Response, chosen_dice
from riskexact.markov.induction import backward_induction, induction_cost
from riskexact.markov.processes import Action, Decision, Lottery, Size
from riskexact.rolls.methods import Method, Outcomes, by_recursion, roll_cost, roll_outcomes, throw_weights
from riskexact.rolls.roll import cases_in, splits, splits_cost

EVERYDAY_STATES = 1_024  # as 31 v 31 has


class RollLottery(Lottery):
    """A roll with known dice. Each outcome costs the armies that are lost."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.losses = tuple(outcomes)
        super().__init__(list(outcomes.values()), list(map(sum, outcomes)))


@lru_cache(maxsize=256)
def _lottery_of(each: Matchup, method: Method) -> RollLottery:
    return RollLottery(method(each))


class RollDecision(Decision):
    """A roll in which the defender sees the attacker's `shown` highest dice. His replies are his dice, most first."""

    def __init__(self, rules: Rules, most: DiceCounts, shown: int) -> None:
        tables = [splits(matchup(rules, most.attack, dice), shown) for dice in range(most.defend, 0, -1)]
        by_reply = []
        for table in tables:
            pairs, cases = len(table[0].defender_ways) - 1, cases_in(table)
            by_reply.append(
                [
                    Counter({Losses(pairs - won, won): Ratio(ways * more, cases) for won, more in enumerate(split)})
                    for _, ways, split in table
                ]
            )
        self.most, self.throws = most, tuple(split.throw for split in tables[0])
        self.losses = tuple(sorted({losses for by_throw in by_reply for losses in by_throw[0]}))
        costs = list(map(sum, self.losses))
        super().__init__(
            [
                [Lottery([reply[losses] or Ratio(0) for losses in self.losses], costs) for reply in replies]
                for replies in zip(*by_reply)
            ]
        )

    def response(self, replies: Sequence[int]) -> Response:
        return Response(self.most, self.throws, tuple(self.most.defend - reply for reply in replies))

    def under(self, response: Response) -> RollLottery:
        """The roll when the defender plays this response."""
        chances = self.chances([self.most.defend - dice for dice in response.dice])
        return RollLottery({losses: chance for losses, chance in zip(self.losses, chances) if chance})


class BattleProcess(Fighting[State]):
    """A battle, whose payoff is 1 for a win. It is a chain, unless a defender who chooses has no policy yet."""

    def __init__(self, question: BattleQuestion, method: Method = by_recursion) -> None:
        self.question, self._method = question, method
        self.start = self.armies = question.start
        self._policy = question.policy
        # A battle has many states but few different rolls. This gives the key of a state's roll.
        self.roll_in = question.dice if self._policy is None else self._policy.index.__getitem__

    @cached_property
    def rolls(self) -> dict[Hashable, RollLottery | RollDecision]:
        question = self.question
        decision = cache(lambda most, shown: RollDecision(question.rules, most, shown))
        if self._policy is not None:
            responses = self._policy.responses
            return dict(enumerate(decision(each.most, len(each.throws[0])).under(each) for each in responses))
        if question.rules.defender_chooses:
            return {dice: decision(dice, min(dice.attack, question.rules.most_pairs)) for dice in question.matchups}
        return {dice: _lottery_of(each, self._method) for dice, each in progress(question.matchups.items(), "rolls")}

    def roll(self, state: State) -> RollLottery | RollDecision | None:
        """The roll that is made in this state, or None if the battle is over."""
        return None if self.question.is_over(state) else self.rolls[self.roll_in(state)]

    def lottery(self, state: State) -> RollLottery:
        """The same, in a state where a chain goes on."""
        roll = self.roll(state)
        assert isinstance(roll, RollLottery)
        return roll

    def actions(self, state: State) -> Sequence[Action[State]]:
        if (roll := self.roll(state)) is None:
            return ()
        attackers, defenders = state
        # State(...), but twice as quick.
        return [Action([tuple.__new__(State, (attackers - lost, defenders - won)) for lost, won in roll.losses], roll)]

    def level(self, state: State) -> int:
        return state.attackers + state.defenders

    def lotteries(self) -> Iterable[Lottery | Decision]:
        return self.rolls.values()

    @property
    def fewest_attackers(self) -> int:
        """Of the states to solve."""
        return min(self.question.fewest_attackers, self.start.attackers)

    @property
    def levels(self) -> range:
        return range(self.fewest_attackers, self.start.armies + 1)

    def states(self, level: int) -> Iterable[State]:
        """All those up to the start, reachable or not, so that the solution serves every smaller battle."""
        most = self.start
        attackers = range(max(self.fewest_attackers, level - most.defenders), min(most.attackers, level) + 1)
        return map(tuple.__new__, repeat(State), zip(attackers, range(level - attackers.start, -1, -1)))

    def is_won(self, end: State) -> bool:
        return self.question.is_won(end)

    def survivors(self, end: State) -> Survivors:
        return Survivors(*end)

    def losses(self, end: State) -> Losses:
        return self.start.losses_to(end)


def is_everyday(*battles: BattleQuestion) -> bool:
    """Whether these battles are solved on their graph. The fast paths need numbers, so formulas always are."""
    return sum(each.state_count for each in battles) <= EVERYDAY_STATES or not battles[0].rules.is_numeric


def method_for(*battles: BattleQuestion) -> Method:
    """To derive the rolls' order statistics would take longer than all the rest of a large battle."""
    return roll_outcomes if is_everyday(*battles) else by_recursion


def size_of(question: BattleQuestion, with_choices: bool = False) -> Size:
    """The size of the battle's process: as a chain, or with all the replies of a defender who chooses."""
    pairs = question.rules.most_pairs
    products = pairs + 1
    if with_choices and question.rules.defender_chooses and not question.tactics.policy:
        full = [each for dice, each in question.matchups.items() if dice.attack == question.dice(question.start).attack]
        products = sum(count_throws(each.attack.dice, pairs) * (each.pairs + 1) for each in full)
    shorter = min(question.start.attackers - question.tactics.floor, question.start.defenders)
    return Size(question.state_count, products, question.bits, (pairs + 1) * max(1, shorter + 1))


def rolls_cost(question: BattleQuestion) -> Cost:
    """The cost of a process's `rolls`."""
    if not question.rules.defender_chooses:
        return budget.total(map(roll_cost, question.matchups.values()))
    require_numeric(question.rules, "the defender's choice")
    most = question.rules.most_dice.attack if question.tactics.policy else question.rules.most_pairs
    return budget.total(splits_cost(each, min(dice.attack, most)) for dice, each in question.matchups.items())


T = TypeVar("T")

_ASKED_AGAIN = 200  # answers, to notice a function that draws at random


def tabulated(question: BattleQuestion) -> BattleQuestion:
    """The same question with its stop rule and its policy as tables."""
    if (condition := question.tactics.stop_when) is not None and not isinstance(condition, StopTable):
        question = stopping_where(question, _stops(question, condition), condition.text)
    if (policy := question.tactics.policy) is not None and not isinstance(policy, PolicyTable):
        question = replace(question, tactics=replace(question.tactics, policy=_policy_table(question, policy)))
    return question


def tabulated_path(path: Path) -> Path:
    return Path(tuple(map(tabulated, path.battles)))


def tabulation_cost(question: BattleQuestion) -> Cost:
    """A byte for each state's stop, and an entry for each state's response."""
    states, tactics, cost = question.state_count, question.tactics, Cost()
    if tactics.stop_when is not None:
        cost += budget.steps(states, overhead=1.5) + budget.held(states, overhead=2)
    if isinstance(tactics.stop_when, Written) and tactics.stop_when.uses_win:
        require_numeric(question.rules, "a stop rule with win")
        whole = _to_its_end(question)
        cost += rolls_cost(whole) + induction_cost(size_of(whole, with_choices=True)) * 2 + tabulation_cost(whole)
    if tactics.policy is not None and question.rules.defender_chooses:
        hands = (each.attack.dice for each in question.matchups.values())
        throws = max((count_throws(dice, len(dice)) for dice in hands), default=0)
        cost += budget.steps(throws * states) + budget.held(states, overhead=200)
    return cost


def stopping_where(question: BattleQuestion, stops: Iterable[tuple[State, bool]], text: str = "") -> BattleQuestion:
    """The question with these answers as its stop rule. They are needed only where no threshold ends the battle."""
    (attackers, defenders), floor = question.start, question.tactics.floor
    rows = [bytearray(defenders + 1 if a > floor else 0) for a in range(attackers + 1)]
    for state, does_stop in stops:
        if state.attackers > floor and not question.is_won(state):
            rows[state.attackers][state.defenders] = does_stop
    return replace(question, tactics=replace(question.tactics, stop_when=StopTable(tuple(map(bytes, rows)), text)))


def answers(function: Callable[[int, int], T], states: Iterable[State], name: str) -> Iterator[tuple[State, T]]:
    """Each state with the function's answer. Raises RiskError if the function turns out not to repeat itself."""
    for count, state in enumerate(progress(states, name)):
        answer = function(*state)
        if (count < _ASKED_AGAIN or count % _ASKED_AGAIN == 0) and function(*state) != answer:
            raise RiskError(
                f"{name} gave two different answers for {state.attackers} v {state.defenders}; "
                "exact results need a function that depends on its arguments alone"
            )
        yield state, answer


def _stops(question: BattleQuestion, condition: Condition) -> Iterable[tuple[State, bool]]:
    if isinstance(condition, Written) and condition.uses_win:
        solved = backward_induction(BattleProcess(tabulated(_to_its_end(question))))
        return ((state, condition.holds(*state, win)) for state, win, _ in solved)
    states = question.smaller_states(question.tactics.floor + 1)
    return answers(condition, (state for state in states if not question.is_won(state)), "stop_when")


def _to_its_end(question: BattleQuestion) -> BattleQuestion:
    """The battle whose chance is the `win` of a stop rule: the same, but with no retreat."""
    return replace(question, tactics=replace(question.tactics.without(Aspect.CONDITION), stop_at=0))


def _policy_table(question: BattleQuestion, policy: Policy) -> PolicyTable:
    if not question.rules.defender_chooses:  # as in some territories of a path
        return PolicyTable((), {})
    hands = {dice: matchup.attack for dice, matchup in question.matchups.items()}
    throws = {dice: tuple(throw_weights(hand, len(hand.dice))) for dice, hand in hands.items()}

    def response(attackers: int, defenders: int) -> tuple[DiceCounts, tuple[int, ...]]:
        most = question.dice(State(attackers, defenders))
        picked = map(policy, repeat(attackers), repeat(defenders), throws[most])
        return most, tuple(map(chosen_dice, picked, repeat(most.defend)))

    numbers: dict[Any, int] = {}
    states = (state for state in question.smaller_states(question.tactics.floor + 1) if not question.is_over(state))
    asked = answers(response, states, "the policy")
    index = {state: numbers.setdefault(answer, len(numbers)) for state, answer in asked}
    return PolicyTable(tuple(Response(most, throws[most], dice) for most, dice in numbers), index)
