"""A battle as a Markov chain. This is the definition.

A state is the armies left. From each state where the battle goes on, an edge leads to the state
after each outcome of the roll that is made there. Every roll removes an army, so there is no cycle.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import networkx as nx
from sympy import Expr

from riskexact.battles.methods import transitions_of
from riskexact.battles.tabulation import tabulated
from riskexact.battles.transitions import Transitions
from riskexact.core.rational_functions import RationalFunction
from riskexact.core.values import Unreduced, exact
from riskexact.estimates.battles import check_chain
from riskexact.game.armies import State
from riskexact.game.editions import RulesLike
from riskexact.game.policies import Policy
from riskexact.game.questions import BattleQuestion
from riskexact.game.stop_rules import StopWhen
from riskexact.markov.graphs import explore

Graph: TypeAlias = "nx.DiGraph[State]"


def chain(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    keep: int = 0,
    stop_at: int = 0,
    stop_when: StopWhen = None,
    until: int = 0,
    policy: Policy | None = None,
) -> Graph:
    """The battle's Markov chain, to draw, to edit and to `solve`.

    Parameters
    ----------
    attackers, defenders, rules, keep, stop_at, stop_when, until, policy
        As `battle` takes them.

    Returns
    -------
    networkx.DiGraph
        Its nodes are pairs (attackers, defenders), and each edge has a "probability". States
        where the battle is over have no edge out.

    Raises
    ------
    RiskError
        If an argument cannot be read, or the chain is over a limit.

    Examples
    --------
    >>> sorted(chain(2, 1).edges(data="probability"))
    [((1, 1), (0, 1), 7/12), ((1, 1), (1, 0), 5/12), ((2, 1), (1, 1), 91/216), ((2, 1), (2, 0), 125/216)]
    """
    question = BattleQuestion.read(attackers, defenders, rules, keep, stop_at, until, stop_when)
    check_chain(question)
    question = tabulated(question, policy)
    graph = chain_of(transitions_of(question))
    # Not in graph.graph, which networkx would try to write into every file format.
    vars(graph)["battle"] = _Source(question, _fingerprint(graph))
    return graph


def chain_of(transitions: Transitions) -> Graph:
    """The graph of all states that the battle can reach."""
    return explore(transitions.question.start, next_states(transitions))


def next_states(transitions: Transitions) -> Callable[[State], dict[State, Expr]]:
    """The function that gives the chance of each state after one more roll. Once the battle is over there is none."""
    rolls = {key: {losses: _label(p) for losses, p in roll.items()} for key, roll in transitions.rolls.items()}

    def transition(state: State) -> dict[State, Expr]:
        if transitions.question.is_over(state):
            return {}
        return {state.after(losses): chance for losses, chance in rolls[transitions.roll_in(state)].items()}

    return transition


def _label(chance: Unreduced) -> Expr:
    """The chance as a sympy value. Formulas keep all their cases, so that `solve` can tell them to be the same."""
    return chance.as_expr(merge_cases=False) if isinstance(chance, RationalFunction) else exact(chance)


class _Source(NamedTuple):
    question: BattleQuestion
    fingerprint: int


def battle_behind(graph: "nx.DiGraph[Any]") -> BattleQuestion | None:
    """The battle that `chain` made this graph for, unless the graph has been edited since."""
    source = vars(graph).get("battle")
    return source.question if isinstance(source, _Source) and source.fingerprint == _fingerprint(graph) else None


def _fingerprint(graph: "nx.DiGraph[Any]") -> int:
    return hash((len(graph), sum(map(hash, graph.edges(data="probability")))))
