"""A campaign as one Markov chain. This is the definition.

All who survive a win move in, and one stays behind before the next attack.
"""

from typing import NamedTuple

from sympy import Expr, S

from riskexact.battles.chain import next_states
from riskexact.battles.methods import transitions_of
from riskexact.core.ratios import Ratio
from riskexact.core.values import ratio, total
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion
from riskexact.markov.absorbing import Absorption
from riskexact.markov.graphs import explore


class CampaignState(NamedTuple):
    """A state of the campaign: the index of the territory under attack, and the armies in that battle."""

    territory: int
    armies: State


class Stage(NamedTuple):
    """One territory: the chance of getting past it, and of each way for the campaign to end there."""

    taken: Ratio
    ends: dict[State, Ratio]


def stages_on_graph(battles: list[BattleQuestion]) -> list[Stage]:
    """The stage of each territory, given its battle with the most attackers that could reach it."""
    transitions = [next_states(transitions_of(battle)) for battle in battles]

    def transition(state: CampaignState) -> dict[CampaignState, Expr]:
        territory, armies = state
        if armies.defenders == 0 and territory + 1 < len(battles):
            moved_on = State(armies.attackers - 1, battles[territory + 1].start.defenders)
            return {CampaignState(territory + 1, moved_on): S.One}
        return {CampaignState(territory, after): chance for after, chance in transitions[territory](armies).items()}

    start = CampaignState(0, battles[0].start)
    solved = Absorption(explore(start, transition), start)

    def stage(territory: int) -> Stage:
        wins = (p for state, p in solved.visits.items() if state.territory == territory and not state.armies.defenders)
        ends = {state.armies: ratio(p) for state, p in solved.ends.items() if state.territory == territory}
        return Stage(ratio(total(wins)), ends)

    return list(map(stage, range(len(battles))))
