"""The classic map, and `ConquestQuestion`: the armies on a map, and the territories that a player wants to take."""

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

Territory = Hashable
Border = tuple[Territory, Territory]  # an attack can be made from the first territory into the second

# The classic map: the borders on which the repositories rkdarst/board-game-networks and daniakalomiris/risk agree.
# Each border is listed once, under whichever of its two territories comes first here.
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
    """Return the classic map, with 42 territories and 83 borders. It is a new graph each time, and may be changed.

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


class Defence(NamedTuple):
    """The defending armies in an enemy territory, and the rules under which it is attacked."""

    armies: int
    rules: Rules


@dataclass(frozen=True)
class ConquestQuestion:
    """A position in one turn, and the territories that the player wants to take in that turn.

    `mine` holds the player's territories, and `theirs` the enemy's. No other territory can be entered. Armies are
    counted as on the board, so they include the one that must stay at home.
    """

    mine: Mapping[Territory, int]
    theirs: Mapping[Territory, Defence]
    wanted: tuple[Territory, ...]  # the enemy territories that must be taken
    borders: tuple[Border, ...]  # every border that leads into an enemy territory
    armies: int  # the reinforcements that are still to be placed
    moves_its_dice: bool  # whether a capture must move in one army for each die rolled, or else just one army
    files: frozenset[FileId] = field(default=frozenset(), compare=False)  # the GraphML file that was read, if any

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
        """Return the question that the arguments of `best_conquest` ask. Raises RiskError if they are not valid."""
        graph = _read_board(board)
        read_rules(rules)  # to refuse bad rules even if no territory uses them
        ours, others = _read_sides(mine, theirs, graph)
        if not ours:
            raise RiskError("mine needs a territory to attack from, as in {'Siam': 11}, or --mine Siam=11")
        battles = {territory: territory_battle(given, rules, Tactics()) for territory, given in others.items()}
        defences = {territory: Defence(each.start.defenders, each.rules) for territory, each in battles.items()}
        moves_its_dice = isinstance(move_in, str) and move_in == "dice"
        if not moves_its_dice and str(move_in) != "1":
            raise RiskError(f"move_in is 'dice' or 1, not {quoted(move_in)}")
        question = cls(
            _read_armies(ours),
            defences,
            _read_wanted(take, graph, ours, others),
            tuple((one, other) for one in [*ours, *others] for other in graph[one] if other in others and other != one),
            inputs.armies(armies, "the armies to place"),
            moves_its_dice,
            frozenset([file_id(os.stat(board), os.fspath(board))] if isinstance(board, str | os.PathLike) else []),
        )
        reached = {each for layer in nx.bfs_layers(question.graph, list(ours)) for each in layer}
        if cut_off := [territory for territory in question.wanted if territory not in reached]:
            raise RiskError(
                f"{listed(cut_off)} cannot be reached from your territories; add those on the way to theirs, "
                "since a territory that is in neither list cannot be entered"
            )
        return question

    @property
    def graph(self) -> "nx.DiGraph[Territory]":
        """The position's territories, with an edge for each direction in which an attack could be made."""
        graph: nx.DiGraph[Territory] = nx.DiGraph()
        graph.add_nodes_from([*self.mine, *self.theirs])
        graph.add_edges_from(self.borders)
        return graph

    @cached_property
    def useful_borders(self) -> list[Border]:
        """The borders that remain when dead ends are left out.

        A territory matters only if it lies on a simple path from one of the player's territories to a wanted one. To
        find such territories, merge all the player's into one node `start`, and join a new node `goal` to `start` and
        to each wanted territory. The paths then become the cycles through the edge from `start` to `goal`, and together
        those cycles make up the biconnected component of that edge. The direction of a one-way border is ignored here.
        """
        graph: nx.Graph[Territory] = nx.Graph()
        start, goal = object(), object()
        graph.add_edges_from((start if source in self.mine else source, target) for source, target in self.borders)
        graph.add_edges_from((territory, goal) for territory in [start, *self.wanted])
        blocks: Iterable[Any] = nx.biconnected_components(graph)
        block = next(each for each in blocks if {start, goal} <= each) | set(self.mine)
        return [border for border in self.borders if set(border) <= block]

    def later(self, mine: object, theirs: object) -> "ConquestQuestion":
        """Return the question for a later position of the same turn, which a user gives as `mine` and `theirs`.

        Each territory keeps its rules. Raises RiskError if the position cannot be a later one.
        """
        ours, others = _read_sides(mine, theirs, [*self.mine, *self.theirs], "in this plan's position")
        if lost := [territory for territory in others if territory not in self.theirs]:
            raise RiskError(f"{lost[0]} was yours, so this is not a later position; ask best_conquest again")
        if missing := [territory for territory in self.wanted if territory not in ours and territory not in others]:
            raise RiskError(f"{missing[0]} is to be taken, but is in neither mine nor theirs")
        counts = _read_armies({territory: inputs.one_or_many(given)[0] for territory, given in others.items()})
        return self.with_armies(_read_armies(ours), counts)

    def with_armies(self, mine: Mapping[Territory, int], theirs: Mapping[Territory, int]) -> "ConquestQuestion":
        """Return the question in which the player holds `mine`, the enemy holds `theirs`, and nothing is to be placed.

        Both arguments give the armies in each territory. Unlike `later`, this method does not check them.
        """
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
    """Return the graph for a user's board: the classic one for None, a given graph, or the graph in a GraphML file."""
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
    """Return `mine` and `theirs` as dicts, each keyed by the territories' names as they are spelled in `known`.

    Each side may be given as a dict or as a list of pairs. The values are passed on unchecked.
    """
    sides: tuple[dict[Territory, Any], dict[Territory, Any]] = {}, {}
    for side, given in zip(sides, (mine, theirs)):
        pairs = list(given.items()) if isinstance(given, Mapping) else given
        if not (isinstance(pairs, list | tuple) and all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs)):
            raise RiskError(f"give the armies in each territory, as in {{'Siam': 11}}, not {quoted(given)}")
        limits.PATH.check(len(pairs))
        for name, armies in pairs:
            territory = _look_up(name, known, f"territory {where}")
            if any(territory in each for each in sides):
                raise RiskError(f"{territory} is given twice")
            side[territory] = armies
    return sides


def _read_armies(given: Mapping[Territory, Any]) -> dict[Territory, int]:
    """Return the armies in each territory, after checking that each is a whole number of at least 1."""
    return {territory: inputs.armies(armies, f"the armies in {territory}", 1) for territory, armies in given.items()}


def _read_wanted(
    take: object, graph: "nx.Graph[Any]", mine: Collection[Territory], theirs: Collection[Territory]
) -> tuple[Territory, ...]:
    """Return the enemy territories that `take` names, singly or by continent. None stands for all of them."""
    if take is None:
        if not theirs:
            raise RiskError("theirs needs a territory to take, as in {'Indonesia': 2}, or --theirs Indonesia=2")
        return tuple(theirs)
    members: dict[Territory, list[Territory]] = {}  # the territories that each name stands for
    for territory, continent in nx.get_node_attributes(graph, "continent").items():
        members.setdefault(continent, []).append(territory)
    members |= {territory: [territory] for territory in graph}
    names = [take] if isinstance(take, Hashable) and take in members else inputs.one_or_many(take)
    named = [_look_up(name, members, "territory or continent") for name in names]
    if not named:
        raise RiskError("take names no territory; leave it out to take all of theirs")
    for name in named:
        if named.count(name) > 1:
            raise RiskError(f"{name} is given twice among those to take")
        if missing := [each for each in members[name] if each not in mine and each not in theirs]:
            whole = "" if missing == [name] else f", in {name}"
            raise RiskError(f"the position lacks {listed(missing)}{whole}; add each to mine or theirs, with its armies")
    return tuple(territory for territory in theirs if any(territory in members[name] for name in named))


def _look_up(name: object, known: Iterable[Territory], kind: str) -> Territory:
    """Return the known name that a user means, whatever its case and spacing.

    If there is not exactly one, raise a RiskError that suggests the nearest. `kind` says what was looked for.
    """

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
    raise RiskError(f"{quoted(name)} is not a {kind}{hint}")
