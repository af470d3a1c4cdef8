"""A wrong program as a mathematical object: the losses that it gives in any roll or battle."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

import networkx as nx

from riskexact.battles.battle import run_cost
from riskexact.battles.fast.jump import JumpPass
from riskexact.battles.process import BattleProcess, rolls_cost
from riskexact.core.errors import RiskError
from riskexact.core.ratios import to_fraction
from riskexact.core.values import Value, ratio
from riskexact.game.armies import Losses, State
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import DiceCounts, Rules, matchup
from riskexact.game.tactics import Tactics
from riskexact.markov.absorbing import expected_visits
from riskexact.markov.forward import ForwardPass
from riskexact.rolls.methods import Method, by_recursion, roll_cost

_SECONDS_EACH = 0.5  # a hint is not worth a long wait
_MOST_IRREGULAR_STATES = 450


class Throwing(NamedTuple):
    """How many dice each side throws in a roll, and the most pairs that are compared."""

    attack: int
    defend: int
    pairs: int


@dataclass(frozen=True)
class WrongProgram:
    """What a program with one mistake really does. Its methods raise RiskError if that is too much work."""

    mistake: str
    rules: Rules
    tactics: Tactics
    method: Method = by_recursion  # how it resolves a roll
    returns: Callable[[Losses], Losses] = Losses._make  # what it makes of the losses
    extra_attackers: int = 0
    throwing: Callable[[State, State], Throwing] | None = None  # from the start and the state, if not by the rules
    stops_at_zero: bool = False  # whether a side cannot lose more than it has
    costs_an_army_a_pair: bool = True

    def roll(self, armies: State) -> dict[Losses, Value]:
        """The chance of each outcome of one roll between these armies."""
        start = State(armies.attackers + self.extra_attackers, armies.defenders)
        if self.tactics.stops(*start):
            return {Losses(0, 0): 1}
        return self._as_returned(dict(self._roll_in(start, start)))

    def battle(self, armies: State) -> dict[Losses, Value]:
        """The chance of each outcome of a battle, from the attacker's best to the worst."""
        question = BattleQuestion(
            State(armies.attackers + self.extra_attackers, armies.defenders), self.rules, self.tactics
        )
        if (run_cost(question) + rolls_cost(question)).seconds > _SECONDS_EACH:
            raise RiskError("the battle is too large")
        ends: dict[State, Value] = {}
        if self.costs_an_army_a_pair and not self.throwing:
            chain = BattleProcess(question, self.method)
            solution = JumpPass(chain, chain) if question.has_full_dice_region else ForwardPass(chain)
            ends.update(solution.chances(lambda end: end))
        else:
            ends.update(self._irregular_ends(question))
        in_order = sorted(ends, key=lambda end: end.defenders - end.attackers)
        return self._as_returned({question.start.losses_to(end): ends[end] for end in in_order})

    def _irregular_ends(self, question: BattleQuestion) -> dict[State, Fraction]:
        """The ends of a chain in which a roll may cost anything, even nothing or more than a side has."""
        if question.state_count > _MOST_IRREGULAR_STATES:
            raise RiskError("the battle is too large")
        graph: nx.DiGraph[State] = nx.DiGraph()
        graph.add_node(question.start)
        waiting = [question.start]
        while waiting:
            state = waiting.pop()
            if not question.is_over(state):
                roll = self._roll_in(question.start, state)
                moves = 1 - roll.pop(Losses(0, 0), 0)  # a roll that costs nothing is as good as made again
                waiting += [after for after in map(state.after, roll) if after not in graph]
                graph.add_edges_from((state, state.after(lost), {"probability": p / moves}) for lost, p in roll.items())
        return {end: chance for end, chance in expected_visits(graph, question.start).items() if not graph[end]}

    def _roll_in(self, start: State, state: State) -> dict[Losses, Fraction]:
        if self.throwing:
            throwing = self.throwing(start, state)
        else:
            dice = BattleQuestion(start, self.rules, self.tactics).dice(state)
            throwing = Throwing(*dice, min(dice))
        roll: dict[Losses, Fraction] = {}
        for lost, chance in self._outcomes(throwing).items():
            if self.stops_at_zero:
                lost = Losses(
                    min(lost.attacker, state.attackers - self.tactics.keep), min(lost.defender, state.defenders)
                )
            roll[lost] = roll.get(lost, 0) + chance
        return roll

    @cached_property
    def _outcomes(self) -> Callable[[Throwing], dict[Losses, Fraction]]:
        @cache
        def outcomes(throwing: Throwing) -> dict[Losses, Fraction]:
            dice = DiceCounts(throwing.attack, throwing.defend)
            if min(dice) < 1 or roll_cost(matchup(self.rules, *dice)).seconds > _SECONDS_EACH:
                raise RiskError("the roll has no dice, or too many")
            each = matchup(self.rules, *dice)
            chances = self.method(replace(each, pairs=min(each.pairs, throwing.pairs))).items()
            return {lost: to_fraction(ratio(p)) for lost, p in chances}

        return outcomes

    def _as_returned(self, losses: dict[Losses, Value]) -> dict[Losses, Value]:
        return {self.returns(lost): chance for lost, chance in losses.items()}
