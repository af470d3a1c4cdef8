"""A battle's chain as a TikZ picture. The attacker's losses run to the right, and the defender's downwards."""

from collections.abc import Callable, Sequence

from sympy import Expr

from riskexact.core.errors import RiskError
from riskexact.presentation.formats import formulas
from riskexact.presentation.formats.graphs import Graph, is_of_armies, name
from riskexact.presentation.formats.latex import label_of
from riskexact.presentation.formats.latex_text import escaped, paragraph, whole_document
from riskexact.presentation.formats.placing import RADIUS, Arrow, Dimensions, curve, label_places
from riskexact.presentation.output import Output

_SPACING = 2.7  # centimetres between neighbouring states, at least
_DIGIT = 0.145  # centimetres, in \scriptsize


def write(graph: Graph, title: str, setting: Sequence[str], label: Callable[[Expr], str], output: Output) -> str:
    """The picture and its words. It needs the package tikz, and with a caption or a label it is a figure."""
    if not is_of_armies(graph):
        raise RiskError("TikZ places each node by its armies, so all must be pairs such as (3, 2); DOT takes any")
    # In centimetres: a page made to measure, within half of TeX's largest length, or that of an article.
    picture, size = _picture(graph, label, Dimensions(250, 250) if output.standalone else Dimensions(12, 16))
    notes = "" if output.bare else escaped(" ".join(setting))
    if output.is_numbered:
        caption = escaped(output.caption or title) if output.latex_caption is None else output.latex_caption
        has_own = output.caption is not None or output.latex_caption is not None
        notes = escaped(f"{title}. ") * (has_own and not output.bare) + notes
        lines = [rf"\begin{{figure}}[{'!h' * output.standalone or 'htbp'}]", rf"{{\centering{picture}\par}}"]
        lines += [rf"\caption{{{caption}}}{label_of(output)}", notes and paragraph(rf"\smallskip\footnotesize {notes}")]
        body = "\n".join([*filter(None, lines), r"\end{figure}"])
    else:
        words = "" if output.bare else "\n\\par\\medskip" + paragraph(f"{escaped(title)}. {notes}")
        body = rf"\noindent{picture}{words}"
    if not output.standalone:
        return body + "\n"
    page = f"paperwidth={max(16, size.width + 3):.0f}cm, paperheight={size.height + 7:.0f}cm, margin=1cm"
    return whole_document(body, "amsmath,tikz,geometry", rf"\geometry{{{page}}}\pagestyle{{empty}}")


def _picture(graph: Graph, label: Callable[[Expr], str], room: Dimensions) -> tuple[str, Dimensions]:
    chances = {(state, after): data["probability"] for state, after, data in graph.edges(data=True)}
    sizes = {edge: _size(chance, label(chance)) for edge, chance in chances.items()}
    spacing = max([_SPACING, *(1.1 * size.width + 1.9 for size in sizes.values())])
    top = [max(state[side] for state in graph) for side in (0, 1)]
    places = {state: spacing * complex(top[0] - state[0], top[1] - state[1]) for state in graph}
    width, height = max(z.real for z in places.values()), max(z.imag for z in places.values())
    whole = Dimensions(width + spacing * 0.85, height + spacing * 0.85)
    scale = min(1, room.width / whole.width, room.height / whole.height)
    edges = {edge: curve(places[edge[0]], places[edge[1]], _passes_a_state(graph, *edge)) for edge in chances}

    def shrunk(text: str) -> str:
        # Not TikZ's own `scale`, which leaves the type as it is.
        return text if scale == 1 else rf"\scalebox{{{scale:.4f}}}{{{text}}}"

    def at(point: complex) -> str:
        return f"({point.real * scale:.3f}, {-point.imag * scale + 0:.3f})"

    def path(edge: Arrow) -> str:
        return f".. controls {at(edge.first)} and {at(edge.second)} .." if edge.is_bent else "--"

    lines = [
        rf"\begin{{tikzpicture}}[>=stealth, line width={0.4 * scale:.4f}pt, inner sep={scale:.4f}pt,",
        rf"  state/.style={{circle, draw, minimum size={20 * RADIUS * scale:.4f}mm, font=\small}},",
        r"  chance/.style={fill=white, font=\scriptsize}]",
    ]
    for state, place in places.items():
        look = "state" if graph.out_degree(state) else f"state, double distance={0.6 * scale:.4f}pt"
        lines.append(rf"\node[{look}] ({name(state)}) at {at(place)} {{{shrunk('{} v {}'.format(*state))}}};")
    lines += (rf"\draw[->] ({name(state)}) {path(edge)} ({name(after)});" for (state, after), edge in edges.items())
    centres = label_places(list(places.values()), list(edges.values()), list(sizes.values()))
    for chance, centre in zip(chances.values(), centres):
        text = shrunk(rf"$\displaystyle {label(chance)}$")
        lines.append(rf"\node[chance] at {at(centre)} {{{text}}};")
    return "\n".join([*lines, r"\end{tikzpicture}"]), Dimensions(whole.width * scale, whole.height * scale)


def _size(chance: Expr, code: str) -> Dimensions:
    is_stacked = r"\frac" in code
    digits = formulas.width(chance) - 0.9 if is_stacked or not chance.is_number else len(code)
    return Dimensions(_DIGIT * digits + 0.12, 0.62 if is_stacked else 0.3)


def _passes_a_state(graph: Graph, state: tuple[int, int], after: tuple[int, int]) -> bool:
    """Whether a straight edge would run through another state, or near one."""
    across, down = after[0] - state[0], after[1] - state[1]
    steps = max(abs(across), abs(down))
    between = ((state[0] + across * step / steps, state[1] + down * step / steps) for step in range(1, steps))
    return any((round(a), round(d)) in graph and abs(complex(a - round(a), d - round(d))) < 0.3 for a, d in between)
