"""Backward induction: the value of every state of a process, from the values of the states that it leads to.

    value(s) = payoff(s)                                                  where the process ends,
    value(s) = max over actions of  reward + sum over t of p(s, t) value(t)      elsewhere,

and an opponent who sees something first makes, for each sight, the reply that leaves the least.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from math import prod
from operator import mul
from typing import Generic, NamedTuple

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.values import Fractional, Ratio, big, ratio, total
from riskexact.markov.processes import Action, AllOf, Choices, Decision, Lottery, Process, S, Size

Rule = Callable[[Iterable[int]], tuple[int, Choices]]  # from the successors' values to a value, and the replies


def backward_induction(process: Process[S]) -> Iterator[tuple[S, Ratio, Choices]]:
    """Each state, its value, and the best choices there, lowest level first. Of equal actions the first is taken.

    A value's denominator is the process's own, times base^(the level above the lowest).
    """
    base, reach = process.base, max((max(lottery.costs, default=0) for lottery in process.lotteries()), default=0)
    rule_of = cache(lambda lottery: _rule(lottery, base))
    values: dict[S, int] = {}  # times `scale`, for the few levels that a transition can reach
    remembered: deque[list[S]] = deque()
    scale, value_of = big(process.denominator), values.__getitem__

    def scaled(amount: Fractional) -> int:
        return scale // amount.denominator * amount.numerator if amount else 0

    for level in progress(process.levels, "levels"):
        remembered.append(list(process.states(level)))
        for state in remembered[-1]:
            best: int | None = None
            choices: Choices = ()
            for index, action in enumerate(process.actions(state)):
                value, replies = rule_of(action.lottery)(map(value_of, action.successors))
                if action.reward:
                    value += scaled(action.reward)
                if best is None or value > best:
                    best, choices = value, (index, *replies)
            values[state] = best = scaled(process.payoff(state)) if best is None else best
            yield state, Ratio(best, scale), choices
        if len(remembered) > reach:
            for state in remembered.popleft():
                del values[state]
        scale *= base


class Play(NamedTuple, Generic[S]):
    """The best play of a whole process."""

    value: Ratio  # of its start
    openings: list[Ratio]  # the value of each action there, with the best play after it
    choices: dict[S, Choices]  # wherever it goes on


def best_play(process: Process[S]) -> Play[S]:
    actions = process.actions(process.start)
    values = dict.fromkeys([process.start, *(after for action in actions for after in action.successors)], Ratio(0))
    choices, distinct = {}, dict[Choices, Choices]()
    for state, value, chosen in backward_induction(process):
        if chosen:
            choices[state] = distinct.setdefault(chosen, chosen)
        if state in values:
            values[state] = value

    def value_of(action: Action[S]) -> Ratio:
        later, lottery = list(map(values.__getitem__, action.successors)), action.lottery
        table = [[lottery]] if isinstance(lottery, Lottery) else lottery.replies
        return ratio(total(min(reply.mean(later) for reply in replies) for replies in table)) + action.reward

    return Play(values[process.start], list(map(value_of, actions)), choices)


def _rule(lottery: Lottery | Decision, base: int) -> Rule:
    if isinstance(lottery, AllOf):
        (weight,) = lottery.weights(base)
        return lambda parts: (prod(parts, start=weight), ())
    if isinstance(lottery, Lottery):
        weights = lottery.weights(base)
        return lambda later: (sum(map(mul, weights, later)), ())
    table = [[reply.weights(base) for reply in replies] for replies in lottery.replies]

    def least(successors: Iterable[int]) -> tuple[int, Choices]:
        later = list(successors)
        options = [[sum(map(mul, reply, later)) for reply in replies] for replies in table]
        values = list(map(min, options))
        return sum(values), tuple(map(list.index, options, values))

    return least


def induction_cost(size: Size) -> Cost:
    """A value is on average half as long as the longest."""
    products = budget.steps(size.states * size.products, size.bits / 2, overhead=0.4)
    return budget.steps(size.states, overhead=3) + products + budget.held(size.width, size.bits / 2)
