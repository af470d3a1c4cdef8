"""The names of the output options' values. The parser needs them, so nothing is imported here."""

FORMATS = ("text", "markdown", "latex", "csv", "json")
GRAPH_FORMATS = ("dot", "graphml", "tikz")
NUMBER_STYLES = ("both", "fraction", "decimal", "percent")
