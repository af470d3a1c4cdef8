"""Backward induction: the value of every state, from the values of the states that it leads to.

    value(s) = payoff(s)                                       where the process ends,
    value(s) = reward(s) + sum over t of p(s, t) value(t)      where chance alone decides,
    value(s) = the greatest of several such values             where a player picks the step,

and where a player first sees something and then picks an action, the best action for each sight.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import mul
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

S = TypeVar("S", bound=Hashable)
Choices = tuple[int, ...]  # for each observation, the index of the best action


class Rule(Protocol):
    """How the values of the next states combine into a value, and the choices that achieve it."""

    def __call__(self, later: Iterable[Any], /) -> tuple[Any, Choices]: ...


class Lottery(NamedTuple):
    """A step with nothing to decide: a weight for each next state. Weights may be any exact numbers."""

    weights: Sequence[Any]

    def __call__(self, later: Iterable[Any], /) -> tuple[Any, Choices]:
        return sum(map(mul, self.weights, later)), ()


class Decision(NamedTuple):
    """A step in which a player observes something, and then picks an action.

    `weights[observation][action]` gives each next state the chance of both that observation and that
    state. `best` is min or max. Of equally good actions the first is taken.
    """

    weights: Sequence[Sequence[Sequence[Any]]]
    best: Callable[[Sequence[Any]], Any]

    def options(self, later: Sequence[Any]) -> list[list[Any]]:
        """For each observation and action, what they would add to the value."""
        return [[sum(map(mul, action, later)) for action in actions] for actions in self.weights]

    def __call__(self, later: Iterable[Any], /) -> tuple[Any, Choices]:
        options = self.options(list(later))
        values = list(map(self.best, options))
        return sum(values), tuple(map(list.index, options, values))


@dataclass(slots=True)
class Step(Generic[S]):
    """What happens in a state where the process goes on."""

    successors: Iterable[S]
    rule: Rule
    reward: Any = 0

    def value(self, value_of: Callable[[S], Any]) -> tuple[Any, Choices]:
        """The value of taking this step, and the best choices within it."""
        value, choices = self.rule(map(value_of, self.successors))
        return value + self.reward if self.reward else value, choices


@dataclass(slots=True)
class Options(Generic[S]):
    """A state in which a player picks the step of the greatest value. Of equally good ones the first is taken."""

    steps: Sequence[Step[S]]

    def value(self, value_of: Callable[[S], Any]) -> tuple[Any, Choices]:
        """The best step's value. The choices are its index, and then those within it."""
        values, choices = zip(*[step.value(value_of) for step in self.steps])
        best = values.index(max(values))
        return values[best], (best, *choices[best])


def stopping(payoff: Any) -> Step[Any]:
    """The option of ending the process with this payoff."""
    return Step((), Lottery(()), payoff)


Stepper = Callable[[S], Step[Any] | Options[Any] | None]


def leading_from(start: S, step: Callable[[S], Step[Any] | None]) -> set[S]:
    """The start, and every state that steps can lead to from there."""
    found, waiting = {start}, [start]
    while waiting:
        if here := step(waiting.pop()):
            new = set(here.successors) - found
            found |= new
            waiting += new
    return found


def backward_induction(
    states: Iterable[S], step: Stepper[S], payoff: Callable[[S], Any], memory: int | None = None
) -> Iterator[tuple[S, Any, Choices]]:
    """Each state, its value, and the best choices there.

    Each of `states` must come after all its successors. `step(state)` is None where the process
    ends. If successors are always among the last `memory` states, older values are forgotten.

    >>> from fractions import Fraction
    >>> coin = Lottery([Fraction(1, 2)] * 2)  # take one or two steps down: how many throws to get below 1?
    >>> step = lambda n: Step([n - 1, n - 2], coin, reward=1) if n > 0 else None
    >>> solved = backward_induction(range(-1, 4), step, payoff=lambda n: 0)
    >>> [str(value) for n, value, _ in solved if n > 0]
    ['1', '3/2', '9/4']
    """
    values: dict[S, Any] = {}
    remembered: deque[S] = deque()
    value_of, no_choices = values.__getitem__, tuple[int, ...]()
    for state in states:
        here = step(state)
        value, choices = (payoff(state), no_choices) if here is None else here.value(value_of)
        values[state] = value
        if memory is not None:
            remembered.append(state)
            if len(remembered) > memory:
                del values[remembered.popleft()]
        yield state, value, choices
