"""The classic board. Its borders are those on which rkdarst/board-game-networks and daniakalomiris/risk agree."""

import networkx as nx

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
