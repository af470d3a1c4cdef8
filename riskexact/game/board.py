"""The classic board. Its borders are those on which rkdarst/board-game-networks and daniakalomiris/risk agree.

A position on a board and what is to be taken in it, checked.
"""

import os
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import networkx as nx

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, listed, nearest, quoted
from riskexact.core.files import FileId, file_id
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import territory_battle
from riskexact.game.rules import Rules
from riskexact.game.tactics import Tactics

# Each border stands once, with the territory that comes first here.
_CONTINENTS = {
    "Africa": {
        "Congo": ["East Africa", "North Africa", "South Africa"],
        "East Africa": ["Egypt", "Madagascar", "Middle East", "North Africa", "South Africa"],
        "Egypt": ["Middle East", "North Africa", "Southern Europe"],
        "Madagascar": ["South Africa"],
        "North Africa": ["Brazil", "Southern Europe", "Western Europe"],
        "South Africa": [],
    },
    "Asia": {
        "Afghanistan": ["China", "India", "Middle East", "Ukraine", "Ural"],
        "China": ["India", "Mongolia", "Siam", "Siberia", "Ural"],
        "India": ["Middle East", "Siam"],
        "Irkutsk": ["Kamchatka", "Mongolia", "Siberia", "Yakutsk"],
        "Japan": ["Kamchatka", "Mongolia"],
        "Kamchatka": ["Alaska", "Mongolia", "Yakutsk"],
        "Middle East": ["Southern Europe", "Ukraine"],
        "Mongolia": ["Siberia"],
        "Siam": ["Indonesia"],
        "Siberia": ["Ural", "Yakutsk"],
        "Ural": ["Ukraine"],
        "Yakutsk": [],
    },
    "Australia": {
        "Eastern Australia": ["New Guinea", "Western Australia"],
        "Indonesia": ["New Guinea", "Western Australia"],
        "New Guinea": ["Western Australia"],
        "Western Australia": [],
    },
    "Europe": {
        "Great Britain": ["Iceland", "Northern Europe", "Scandinavia", "Western Europe"],
        "Iceland": ["Greenland", "Scandinavia"],
        "Northern Europe": ["Scandinavia", "Southern Europe", "Ukraine", "Western Europe"],
        "Scandinavia": ["Ukraine"],
        "Southern Europe": ["Ukraine", "Western Europe"],
        "Ukraine": [],
        "Western Europe": [],
    },
    "North America": {
        "Alaska": ["Alberta", "Northwest Territory"],
        "Alberta": ["Northwest Territory", "Ontario", "Western United States"],
        "Central America": ["Eastern United States", "Venezuela", "Western United States"],
        "Eastern United States": ["Ontario", "Quebec", "Western United States"],
        "Greenland": ["Northwest Territory", "Ontario", "Quebec"],
        "Northwest Territory": ["Ontario"],
        "Ontario": ["Quebec", "Western United States"],
        "Quebec": [],
        "Western United States": [],
    },
    "South America": {
        "Argentina": ["Brazil", "Peru"],
        "Brazil": ["Peru", "Venezuela"],
        "Peru": ["Venezuela"],
        "Venezuela": [],
    },
}


def board() -> "nx.Graph[str]":
    """The classic map, with 42 territories and 83 borders. It is a new graph each time, and may be changed.

    Returns
    -------
    networkx.Graph
        Each node has a "continent". Some printings lack the border between East Africa and the Middle East.

    Examples
    --------
    >>> sorted(board()["Siam"]), board().nodes["Siam"]
    (['China', 'India', 'Indonesia'], {'continent': 'Asia'})
    """
    graph: nx.Graph[str] = nx.Graph()
    for continent, territories in _CONTINENTS.items():
        graph.add_nodes_from(territories, continent=continent)
        graph.add_edges_from((one, other) for one, neighbours in territories.items() for other in neighbours)
    return graph


Territory = Hashable
Border = tuple[Territory, Territory]  # from which, and into which, an attack can be made


class Defence(NamedTuple):
    armies: int
    rules: Rules


@dataclass(frozen=True)
class ConquestQuestion:
    """Armies are counted as on the board. `armies` are still to be placed."""

    mine: Mapping[Territory, int]
    theirs: Mapping[Territory, Defence]
    wanted: tuple[Territory, ...]  # of theirs
    borders: tuple[Border, ...]  # into their territories
    armies: int
    moves_its_dice: bool  # whether as many armies as dice must move in, or else just one
    files: frozenset[FileId] = field(default=frozenset(), compare=False)  # that it was read from

    @classmethod
    def read(
        cls,
        mine: object,
        theirs: object,
        take: object,
        armies: object,
        board: object,
        move_in: object,
        rules: RulesLike,
    ) -> "ConquestQuestion":
        graph = _read_board(board)
        read_rules(rules)
        ours, others = _read_sides(mine, theirs, graph)
        if not ours:
            raise RiskError("mine needs a territory to attack from, as in {'Siam': 11}, or --mine Siam=11")
        battles = {territory: territory_battle(given, rules, Tactics()) for territory, given in others.items()}
        defences = {territory: Defence(each.start.defenders, each.rules) for territory, each in battles.items()}
        if not (move_in == "dice" if isinstance(move_in, str) and move_in != "1" else str(move_in) == "1"):
            raise RiskError(f"move_in is 'dice' or 1, not {quoted(move_in)}")
        question = cls(
            _as_armies(ours),
            defences,
            _read_wanted(take, graph, ours, others),
            tuple((one, other) for one in [*ours, *others] for other in graph[one] if other in others and other != one),
            inputs.armies(armies, "the armies to place"),
            move_in == "dice",
            frozenset([file_id(os.stat(board), os.fspath(board))] if isinstance(board, str | os.PathLike) else []),
        )
        reached = {each for layer in nx.bfs_layers(question.graph, list(ours)) for each in layer}
        if cut_off := [territory for territory in question.wanted if territory not in reached]:
            raise RiskError(
                f"{listed(cut_off)} cannot be reached from your territories; give theirs that lie on the way too, "
                "since a territory that is in neither list cannot be entered"
            )
        return question

    @property
    def graph(self) -> "nx.DiGraph[Territory]":
        graph: nx.DiGraph[Territory] = nx.DiGraph()
        graph.add_nodes_from([*self.mine, *self.theirs])
        graph.add_edges_from(self.borders)
        return graph

    @cached_property
    def useful_borders(self) -> list[Border]:
        """Without the dead ends: a territory matters only if it can lie on a simple path from mine to a wanted one."""
        graph: nx.Graph[Territory] = nx.Graph()
        start, goal = object(), object()
        graph.add_edges_from((start if source in self.mine else source, target) for source, target in self.borders)
        graph.add_edges_from((territory, goal) for territory in [start, *self.wanted])
        blocks: Iterable[Any] = nx.biconnected_components(graph)
        block = next(each for each in blocks if {start, goal} <= each) | set(self.mine)
        return [border for border in self.borders if set(border) <= block]

    def later(self, mine: object, theirs: object) -> "ConquestQuestion":
        """The same question once the armies stand so. A territory keeps its rules."""
        ours, others = _read_sides(mine, theirs, [*self.mine, *self.theirs], "in this plan's position")
        if lost := [territory for territory in others if territory not in self.theirs]:
            raise RiskError(f"{lost[0]} was yours, so this is no later position; ask best_conquest again")
        if missing := [territory for territory in self.wanted if territory not in ours and territory not in others]:
            raise RiskError(f"{missing[0]} is to be taken, but is in neither mine nor theirs")
        counts = _as_armies({territory: inputs.one_or_many(given)[0] for territory, given in others.items()})
        return self.with_armies(_as_armies(ours), counts)

    def with_armies(self, mine: Mapping[Territory, int], theirs: Mapping[Territory, int]) -> "ConquestQuestion":
        return replace(
            self,
            mine=mine,
            theirs={territory: self.theirs[territory]._replace(armies=armies) for territory, armies in theirs.items()},
            wanted=tuple(territory for territory in self.wanted if territory in theirs),
            borders=tuple(
                (one, other) for one, other in self.borders if other in theirs and (one in mine or one in theirs)
            ),
            armies=0,
        )

    def __hash__(self) -> int:
        return hash((frozenset(self.mine.items()), frozenset(self.theirs.items()), self.wanted, self.armies))


def _read_board(given: object) -> "nx.Graph[Any]":
    if given is None or isinstance(given, nx.Graph):
        return board() if given is None else given
    if not isinstance(given, str | os.PathLike):
        raise RiskError(f"a board is a networkx graph, or the name of a GraphML file, not {quoted(given)}")
    try:
        return nx.read_graphml(given)
    except (OSError, SyntaxError, ValueError, LookupError, EOFError, nx.NetworkXError) as error:
        raise RiskError(f"cannot read {given} as GraphML: {getattr(error, 'strerror', None) or error}") from None


def _read_sides(
    mine: object, theirs: object, known: Collection[Territory], where: str = "on the board"
) -> tuple[dict[Territory, Any], dict[Territory, Any]]:
    """What was given for each territory, as a dict or as pairs, under its name on the board."""
    sides: tuple[dict[Territory, Any], dict[Territory, Any]] = {}, {}
    for side, given in zip(sides, (mine, theirs)):
        pairs = list(given.items()) if isinstance(given, Mapping) else given
        if not (isinstance(pairs, list | tuple) and all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs)):
            raise RiskError(f"give the armies in each territory, as in {{'Siam': 11}}, not {quoted(given)}")
        limits.PATH.check(len(pairs))
        for name, armies in pairs:
            if any((territory := _named(name, known, f"territory {where}")) in each for each in sides):
                raise RiskError(f"{territory} is given twice")
            side[territory] = armies
    return sides


def _as_armies(given: Mapping[Territory, Any]) -> dict[Territory, int]:
    return {territory: inputs.armies(armies, f"the armies in {territory}", 1) for territory, armies in given.items()}


def _read_wanted(
    take: object, graph: "nx.Graph[Any]", mine: Collection[Territory], theirs: Collection[Territory]
) -> tuple[Territory, ...]:
    if take is None:
        if not theirs:
            raise RiskError("theirs needs a territory to take, as in {'Indonesia': 2}, or --theirs Indonesia=2")
        return tuple(theirs)
    members: dict[Territory, list[Territory]] = {}
    for territory, continent in nx.get_node_attributes(graph, "continent").items():
        members.setdefault(continent, []).append(territory)
    members |= {territory: [territory] for territory in graph}
    names = [take] if isinstance(take, Hashable) and take in members else inputs.one_or_many(take)
    if not (named := [_named(name, members, "territory or continent") for name in names]):
        raise RiskError("take names no territory; leave it out to take all of theirs")
    for name in named:
        if named.count(name) > 1:
            raise RiskError(f"{name} is given twice among those to take")
        if missing := [each for each in members[name] if each not in mine and each not in theirs]:
            whole = "" if missing == [name] else f", in {name}"
            raise RiskError(f"the position lacks {listed(missing)}{whole}; add each to mine or theirs, with its armies")
    return tuple(territory for territory in theirs if any(territory in members[name] for name in named))


def _named(name: object, known: Iterable[Territory], kind: str) -> Territory:
    """The one that is meant, whatever the case and the spacing."""

    def plain(each: object) -> str:
        return " ".join(str(each).replace("_", " ").casefold().split())

    if isinstance(name, Hashable) and name in known:
        return name
    found = [each for each in known if plain(each) == plain(name)]
    if len(found) == 1:
        return found[0]
    spellings = {plain(each): each for each in known}
    close = found or [spellings[each] for each in nearest(plain(name), spellings)]
    hint = f"; did you mean {listed(close, 'or')}?" if close else ""
    raise RiskError(f"{quoted(name)} is no {kind}{hint}")
