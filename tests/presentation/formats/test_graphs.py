import subprocess
from xml.etree import ElementTree

import networkx as nx
from helpers import HOSTILE, program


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
