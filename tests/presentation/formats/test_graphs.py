import re
import subprocess
from itertools import product
from xml.etree import ElementTree

import networkx as nx
import pytest
from helpers import HOSTILE, program

from riskexact.presentation.formats.graphs import RADIUS


def test_graphviz_draws_the_chain_and_a_caption_stays_text(cli):
    caption = 'a"]; evil -> node; \\N &lt; \\'
    source = cli("chain 3 2 --format dot --caption", caption).out
    drawn = subprocess.run([program("dot"), "-Tsvg"], input=source, capture_output=True, text=True, check=True)
    texts = [node.text for node in ElementTree.fromstring(drawn.stdout).iter("{http://www.w3.org/2000/svg}text")]
    assert {caption, "3v2", "1445/3888"} <= set(texts)
    assert "evil" not in texts


def test_graphml_reads_back(cli):
    graph = nx.parse_graphml(cli("chain 3 2 --format graphml --caption", HOSTILE).out)
    assert graph.edges["3v2", "3v0"]["probability"] == "1445/3888"
    assert graph.nodes["2v1"] == {"attackers": 2, "defenders": 1}


@pytest.mark.parametrize(
    "line", ["4 4", "5 4 --rules dutch", "5 3 --keep 1", "4 4 --rules risiko", "4 4 --numbers decimal --digits 3"]
)
def test_no_label_of_a_chain_covers_anything(cli, line):
    picture = cli(f"chain {line} --format tikz --standalone").out

    def point(text):
        return complex(*map(float, text.split(",")))

    states = {name: point(at) for name, at in re.findall(r"\\node\[state.*?\] \((\w+)\) at \((.*?)\)", picture)}
    labels = re.findall(r"\\node\[chance\] at \((.*?)\) (.*)", picture)
    edges = re.findall(r"\\draw\[->\] \((\w+)\) (?:--|\.\. controls \((.*?)\) and \((.*?)\) \.\.) \((\w+)\)", picture)
    assert len(labels) == len(edges) > 15

    def line_of(tail, first, second, head):
        a, d = states[tail], states[head]
        b, c = (point(first), point(second)) if first else ((2 * a + d) / 3, (a + 2 * d) / 3)
        a, d = a + RADIUS * (b - a) / abs(b - a), d + RADIUS * (c - d) / abs(c - d)
        along = (step / 80 for step in range(81))
        return [(1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d for t in along]

    # A digit of 7-point Computer Modern is 0.14 cm wide.
    boxes = [
        (point(at), 0.07 * max(map(len, re.findall(r"[\d.]+", text))) + 0.04, 0.28 if "frac" in text else 0.12)
        for at, text in labels
    ]
    lines = [line_of(*edge) for edge in edges]
    for own, (centre, across, down) in enumerate(boxes):
        others = [z for index, line in enumerate(lines) for z in line if index != own or abs(z - line[-1]) < 0.15]
        assert not any(abs((z - centre).real) < across and abs((z - centre).imag) < down for z in others)
    for (z, a, b), (w, c, d) in product(boxes, repeat=2):
        assert z == w or abs((z - w).real) > a + c or abs((z - w).imag) > b + d
