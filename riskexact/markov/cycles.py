"""Expected visits in a chain with cycles, one strongly connected component at a time."""

from collections.abc import Hashable
from typing import Any, TypeVar

import networkx as nx
import sympy
from sympy.polys.fields import FracElement
from sympy.polys.matrices import DomainMatrix

from riskexact.core.errors import RiskError, quoted
from riskexact.markov.graphs import edges

S = TypeVar("S", bound=Hashable)


def visits_with_cycles(graph: "nx.DiGraph[S]", start: S) -> dict[S, Any]:
    """The expected number of visits to each node. Raises RiskError for a cycle with no way out.

    The components form an acyclic graph. Within one, the row of visits v solves v (1 - Q) = inflow,
    where Q holds the chances of the edges inside it.
    """
    components = nx.condensation(graph)
    visits: dict[S, Any] = dict.fromkeys(graph, 0) | {start: 1}
    for component in nx.topological_sort(components):
        members = components.nodes[component]["members"]
        if len(members) > 1 or any(graph.has_edge(node, node) for node in members):
            if not components.out_degree(component):
                raise _trapped(members)
            visits |= _solved(graph, {node: visits[node] for node in members})
        for state, after, chance in edges(graph, members):
            if after not in members:
                visits[after] += visits[state] * chance
    return visits


def _solved(graph: "nx.DiGraph[S]", inflow: dict[S, Any]) -> dict[S, Any]:
    """The visits to the nodes of one component, from what flows into each from outside."""
    size, index = len(inflow), {node: i for i, node in enumerate(inflow)}
    inside = [edge for edge in edges(graph, inflow) if edge[1] in inflow]
    _, _, example = inside[0]
    domain = example.field.to_domain() if isinstance(example, FracElement) else sympy.QQ
    rows = {i: {i: domain.one} for i in range(size)}  # of the transpose of 1 - Q
    for state, after, chance in inside:
        row = rows[index[after]]
        row[index[state]] = row.get(index[state], domain.zero) - domain.convert(chance)
    system = DomainMatrix({i: {j: x for j, x in row.items() if x} for i, row in rows.items()}, (size, size), domain)
    column = DomainMatrix([[domain.convert(amount)] for amount in inflow.values()], (size, 1), domain)
    reduced, pivots = system.hstack(column.to_sparse()).rref()
    if pivots != tuple(range(size)):
        raise _trapped(set(inflow))
    solution = reduced[:, size].to_list_flat()
    return dict(zip(inflow, map(domain.to_sympy, solution) if domain.is_QQ else solution))


def _trapped(members: set[S]) -> RiskError:
    names = sorted(map(quoted, members))
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    return RiskError(f"the cycle through {listed} has no way out, so the chain never ends; an end has no edge out")
