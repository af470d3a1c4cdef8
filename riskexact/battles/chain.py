"""A battle's Markov chain as a networkx graph, for users."""

from typing import Any, NamedTuple, TypeAlias, Unpack

import networkx as nx

from riskexact.battles.battle import require_formulas
from riskexact.battles.choosing_defender import chain_cost, chain_of
from riskexact.battles.process import method_for
from riskexact.battles.tabulation import tabulated, tabulation_cost
from riskexact.game.armies import State
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.tactics import BATTLE, TacticsOptions
from riskexact.markov.graphs import exact_chances, graph_cost, graph_of

Graph: TypeAlias = "nx.DiGraph[State]"


def chain(attackers: int, defenders: int, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]) -> Graph:
    """The battle's Markov chain, to draw, to edit and to `solve`.

    Parameters
    ----------
    attackers, defenders, rules, **tactics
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
    question = BattleQuestion.read(attackers, defenders, rules, BATTLE.read(tactics))
    cost = graph_cost(question.state_count, question.rules.most_pairs + 1) + tabulation_cost(question)
    (cost + chain_cost(question)).require("a battle's results do not need the whole chain")
    if not question.rules.is_numeric:
        require_formulas(question, formulas=0)
    question = tabulated(question)
    graph = graph_of(chain_of(question, method_for(question)), exact_chances)
    # Not in graph.graph, which networkx would try to write into every file format.
    vars(graph)["battle"] = _Source(question, _fingerprint(graph))
    return graph


class _Source(NamedTuple):
    question: BattleQuestion
    fingerprint: int


def battle_behind(graph: "nx.DiGraph[Any]") -> BattleQuestion | None:
    """The battle that `chain` made this graph for, unless the graph has been edited since."""
    source = vars(graph).get("battle")
    return source.question if isinstance(source, _Source) and source.fingerprint == _fingerprint(graph) else None


def _fingerprint(graph: "nx.DiGraph[Any]") -> int:
    return hash((len(graph), sum(map(hash, graph.edges(data="probability")))))
