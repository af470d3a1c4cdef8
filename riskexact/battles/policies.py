"""How the two sides play, as tables: where the attacker stops, and how many dice the defender rolls.

A user may give a stop rule or a defender's policy as a Python function. But results are worked out only
when they are first asked for, and by then the function may answer differently, as a lambda does that was
made in a loop. So `tabulated` asks the function about every state at once, and stores the answers. A
question that holds tables can also be compared and pickled.

Under the Dutch rule the defender sees the attacker's throw, and then picks how many dice to roll. If the user
gives no policy, the defender plays the best one. Backward induction finds it: the attacker's chance in a state
is the mean, over the attacker's throws, of the least chance that any number of dice leaves. Once a policy is
fixed, whether the best or any other, the battle is a Markov chain again.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

from riskexact.battles.process import BattleProcess, RollDecision
from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.core.values import Ratio, ratio, total
from riskexact.game.conditions import Condition, GivenCondition, StopTable
from riskexact.game.questions import BattleQuestion, Path
from riskexact.game.rules import DiceCounts, State
from riskexact.game.tactics import Aspect, Policy, PolicyTable, Response, chosen_dice
from riskexact.markov.induction import backward_induction
from riskexact.markov.processes import Choices
from riskexact.rolls.methods import Method, by_recursion, throw_weights
from riskexact.rolls.outcomes import Throw

T = TypeVar("T")

_ASKED_TWICE = 200  # A user's function is asked twice about its first 200 states, and then about every 200th.


def tabulated(question: BattleQuestion) -> BattleQuestion:
    """Return the same question with its stop rule and its policy, if it has them, as tables."""
    condition, policy = question.tactics.stop_when, question.tactics.policy
    if condition is not None and not isinstance(condition, StopTable):
        question = with_stops(question, _stops(question, condition), condition.text)
    if policy is not None and not isinstance(policy, PolicyTable):
        question = with_policy(question, _policy_table(question, policy))
    return question


def tabulated_path(path: Path) -> Path:
    """Return the same path with each of its battles tabulated."""
    return Path(tuple(map(tabulated, path.battles)))


def chain_of(question: BattleQuestion, method: Method = by_recursion) -> BattleProcess:
    """Return the battle as a chain. A defender who chooses plays the question's policy, or else the best one."""
    return DefencePolicy(question).chain() if question.rules.defender_chooses else BattleProcess(question, method)


def answers(function: Callable[[int, int], T], states: Iterable[State], name: str) -> Iterator[tuple[State, T]]:
    """Yield each state with the answer that a user's function gives for it.

    Some states are asked twice, to notice a function that draws at random. If the two answers differ,
    raise a RiskError that calls the function by `name`.
    """
    for count, state in enumerate(progress(states, name)):
        answer = function(*state)
        if (count < _ASKED_TWICE or count % _ASKED_TWICE == 0) and function(*state) != answer:
            raise RiskError(
                f"{name} gave two different answers for {state.attackers} v {state.defenders}; "
                "exact results need a function that depends on its arguments alone"
            )
        yield state, answer


# Where the attacker stops


def with_stops(question: BattleQuestion, stops: Iterable[tuple[State, bool]], text: str = "") -> BattleQuestion:
    """Return the question with a new stop rule, given as whether the attacker stops in each state.

    States that are won, or in which `keep` or `stop_at` ends the battle anyway, are ignored and may be left out.
    `text` is the rule as the user wrote it.
    """
    (attackers, defenders), floor = question.start, question.tactics.floor
    rows = [bytearray(defenders + 1 if a > floor else 0) for a in range(attackers + 1)]
    for state, does_stop in stops:
        if state.attackers > floor and not question.is_won(state):
            rows[state.attackers][state.defenders] = does_stop
    return replace(question, tactics=replace(question.tactics, stop_when=StopTable(tuple(map(bytes, rows)), text)))


def fought_to_the_end(question: BattleQuestion) -> BattleQuestion:
    """Return the same battle without `stop_at` and `stop_when`.

    In a stop rule such as "win < 0.5", `win` is the chance of winning the battle that is returned here.
    """
    return replace(question, tactics=replace(question.tactics.without(Aspect.CONDITION), stop_at=0))


def _stops(question: BattleQuestion, condition: Condition) -> Iterable[tuple[State, bool]]:
    """Return the states that the stop rule must be asked about, each with whether the rule holds there."""
    if isinstance(condition, GivenCondition) and condition.uses_win:
        solved = backward_induction(BattleProcess(tabulated(fought_to_the_end(question))))
        return ((state, condition.holds(*state, win)) for state, win, _ in solved)
    states = question.smaller_states(question.tactics.floor + 1)
    return answers(condition, (state for state in states if not question.is_won(state)), "stop_when")


# How many dice the defender rolls


class BestChoice(NamedTuple):
    """The defender's best number of dice against one throw."""

    throw: Throw
    dice: int
    chances: tuple[Ratio, ...]  # that the attacker wins the battle after this throw, against 1, 2, ... dice


class DefencePolicy:
    """The defender's choice in every state of one battle. Call it as `policy(attackers, defenders, throw)`.

    It is the question's own policy if there is one, and otherwise the best. For the best policy, `first_choices`
    has a `BestChoice` for each throw of the battle's first roll. For any other, that list is empty.
    """

    def __init__(self, question: BattleQuestion) -> None:
        self.question = question
        self.table, self.first_choices = (question.policy, []) if question.policy else _best_policy(question)

    def __call__(self, attackers: int, defenders: int, throw: Throw) -> int:
        """Return how many dice to roll with these armies left, against this throw after its bonuses."""
        return self.table(attackers, defenders, throw)

    def chain(self) -> BattleProcess:
        """Return the chain that the battle becomes when the defender plays this policy."""
        return BattleProcess(with_policy(self.question, self.table))

    def __eq__(self, other: object) -> bool:
        return self.question == other.question if isinstance(other, DefencePolicy) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.question)

    def __reduce__(self) -> tuple[type, tuple[BattleQuestion]]:
        return DefencePolicy, (self.question,)

    def __repr__(self) -> str:
        kind = "policy" if self.question.policy else "best policy"
        return "<the defender's {} for {} against {}>".format(kind, *self.question.start)


def with_policy(question: BattleQuestion, policy: PolicyTable) -> BattleQuestion:
    """Return the question with this table as the defender's policy."""
    return replace(question, tactics=replace(question.tactics, policy=policy))


def policy_of(process: BattleProcess, replies: Iterable[tuple[State, Choices]]) -> PolicyTable:
    """Return the policy table for the defender's replies in each state, as backward induction has found them."""
    numbers: dict[tuple[RollDecision, Choices], int] = {}  # the index of each different response
    index = {}
    for state, chosen in replies:
        roll = process.rolls[process.roll_key(state)]
        assert isinstance(roll, RollDecision)
        index[state] = numbers.setdefault((roll, chosen), len(numbers))
    return PolicyTable(tuple(roll.response(chosen) for roll, chosen in numbers), index)


def _best_policy(question: BattleQuestion) -> tuple[PolicyTable, list[BestChoice]]:
    """Return the policy that leaves the attacker the least chance, and its choices on the first roll."""
    process, start = BattleProcess(question), question.start
    if not process.rolls:
        return PolicyTable((), {}), []
    win_after_first_roll = {after: Ratio(0) for action in process.actions(start) for after in action.successors}

    def best_replies() -> Iterator[tuple[State, Choices]]:
        for state, value, choices in backward_induction(process):
            if state in win_after_first_roll:
                win_after_first_roll[state] = value
            if choices:
                yield state, choices[1:]  # The first choice is the attacker's only action.

    table, roll = policy_of(process, best_replies()), process.roll(start)
    if not isinstance(roll, RollDecision):
        return table, []
    first_choices = []
    for throw, replies in zip(roll.throws, roll.replies):
        # A reply's chances add up to the chance of the throw, so dividing by their sum conditions on the throw.
        wins = (reply.mean(win_after_first_roll.values()) / ratio(total(reply.chances)) for reply in replies[::-1])
        first_choices.append(BestChoice(throw, table(*start, throw), tuple(wins)))
    return table, first_choices


def _policy_table(question: BattleQuestion, policy: Policy) -> PolicyTable:
    """Return the answers of a user's policy, for every throw in every state in which the battle goes on."""
    if not question.rules.defender_chooses:  # A path has one policy, but only some of its defenders may choose.
        return PolicyTable((), {})
    hands = {dice: matchup.attack for dice, matchup in question.matchups.items()}
    throws = {dice: tuple(throw_weights(hand, len(hand.dice))) for dice, hand in hands.items()}

    def response(attackers: int, defenders: int) -> tuple[DiceCounts, tuple[int, ...]]:
        """Return the most dice that each side may roll, and the policy's number of dice against each throw."""
        most = question.dice(State(attackers, defenders))
        picked = map(policy, repeat(attackers), repeat(defenders), throws[most])
        return most, tuple(map(chosen_dice, picked, repeat(most.defend)))

    numbers: dict[Any, int] = {}  # the index of each different response
    states = (state for state in question.smaller_states(question.tactics.floor + 1) if not question.is_over(state))
    asked = answers(response, states, "the policy")
    index = {state: numbers.setdefault(answer, len(numbers)) for state, answer in asked}
    return PolicyTable(tuple(Response(most, throws[most], dice) for most, dice in numbers), index)
