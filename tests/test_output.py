"""Numbers, formats, figures, and real pdflatex and Graphviz."""

import csv
import io
import json
import pickle
import re
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import oracle
import pytest
import sympy
from helpers import ROOT, program
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game

import riskexact as rx
from riskexact.model.values import Ratio
from riskexact.output import formulas, numbers

FORMATS = ["text", "markdown", "latex", "csv", "json"]
COMMANDS = [
    "report --trials 100 --seed 1 --exact",
    "roll 3 2 --by-throw",
    "roll 3dm 2dn",
    "roll 6dn 6dn --table outcomes",
    "order 3dn",
    "order d8+2d6 --rank 1,2",
    "battle 30 30 --outcomes --lose 20 --left 5 --quantile 95%",
    "battle 4 3 --rules dutch --stop-at 1",
    "battle 10 10 --attack 3dn --defend 2dn",
    "table rolls --rules capital,wall",
    "table battles 45 20",
    "table battles 8 8 --numbers fraction",
    "table battles 10 10 --numbers percent",
    "formula a 10",
    "formula 4 d --rules risiko",
    "formula --generating-function",
    "chain 5 4",
    "campaign 20 3 4:capital,wall,legacy-fortification 1",
    "need 50 --chance 80%",
    "rules",
]
HOSTILE = '\\input{x} $a_b^2$ 50% & #1 ~ "q" <b>|*[x](y)` =1+1 é 中 \x1b[0m\n}'


@given(
    st.fractions(-5, 5, max_denominator=10**9) | st.integers(0, 640).map(lambda n: Fraction(n, 64)), st.integers(0, 12)
)
def test_decimals_are_correctly_rounded(value, digits):
    text = rx.as_decimal(sympy.Rational(value), digits)
    assert Fraction(text) == round(value, digits)
    assert len(text.partition(".")[2]) == digits


@given(st.integers(1, 10**6), st.integers(12, 6000))
def test_a_chance_next_to_an_end_says_how_far(top, exponent):
    gap = f"{Decimal(top).scaleb(-exponent):.2e}"
    assert numbers.written(numbers.guarded(5), Ratio(top, 10**exponent)) == gap
    assert numbers.written(numbers.guarded(5), Ratio(10**exponent - top, 10**exponent)) == f"1 - {gap}"


def test_only_certainty_looks_certain(cli):
    loss = 1 - oracle.win(Game(), 40, 1)
    assert f"1 - {float(loss):.2e}" in cli("battle 40 1").out
    for line in ("battle 40 1", "battle 1 40 --outcomes", "table battles 30 30", "campaign 60 1 1"):
        chances = [text for text in cli(line).out.splitlines() if "expected" not in text and "variance" not in text]
        assert not re.search(r"\b(0\.00000|1\.00000|100\.000%|0\.000%)", "\n".join(chances))
    assert "100.000%" in cli("battle 3 1 --defend d1 --ties attacker").out


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_in_every_format(cli, line):
    ran = {name: cli(f"{line} --format {name}") for name in ("text", "markdown", "csv", "json")}
    assert [each.status for each in ran.values()] == [0] * 4
    assert all(each.out.isascii() for each in ran.values())
    assert len({len(row) for row in csv.reader(io.StringIO(ran["csv"].out))}) == 1
    assert re.search(r"^\|[-:|]+\|$", ran["markdown"].out, re.MULTILINE)

    def check(node):
        if "exact" in node:
            assert set(node) == {"exact", "decimal"}
            if node["decimal"] is not None:
                assert Fraction(node["decimal"]) == round(Fraction(node["exact"]), 5)
        return node

    def no_floats(text):
        pytest.fail(f"the float {text} is in the JSON")

    assert json.loads(ran["json"].out, object_hook=check, parse_float=no_floats)


def test_csv_says_which_tables_it_leaves_out(cli):
    ran = cli("battle 3 2 --outcomes --lose 2 --format csv")
    assert ran.out.startswith("result,")
    assert "--table picks another: lose, summary" in ran.err


def test_a_name_is_not_credited_with_dice_that_were_replaced(cli):
    assert "in place of its dice" in cli("roll 3d6 2d6 --rules 2210-attack-commander").out
    assert "in place" not in cli("roll 4d6 2d6 --rules legacy-bunker").out + cli("roll 3 2 --rules capital").out


def test_results_can_be_pickled():
    roll, fight, path = rx.roll(3, 2), rx.battle(3, 2, "dutch"), rx.campaign(5, [1, 2])
    for result in (roll, roll.map(lambda lost: lost[0]), fight, fight.survivors, path, rx.Rules(attack="d8+d6")):
        assert repr(result) == repr(pickle.loads(pickle.dumps(result)))


@pytest.mark.parametrize("value", [0.5, sympy.Float(0.5), True, "1/2", None])
def test_only_exact_values_are_written(value):
    for write in (rx.as_fraction, rx.as_decimal):
        with pytest.raises(rx.RiskError):
            write(value)


def test_the_fixed_json_keys(cli):
    first = cli("roll 3 2 --format json").json["outcomes"][0]
    assert (first["attacker_loses"], first["defender_loses"]) == (0, 2)
    assert first["probability"] == {"exact": "1445/3888", "decimal": "0.37166"}
    formula = cli("roll 3dN 2dN --format json").json["outcomes"][2]["probability"]
    assert formula["decimal"] is None
    assert sympy.sympify(formula["exact"]).subs(sympy.Symbol("N"), 6) == sympy.Rational(2275, 7776)


def test_text_shows_cases_and_says_its_setting(cli):
    assert re.search(r"2890 of 7776 +1445/3888 +0\.37166", cli("roll 3 2").out)
    text = cli("battle 10 10 --keep 1 --rules classic").out
    assert all(part in "".join(text.splitlines()[:10]) for part in ("47.994%", "as on the board", "3d6", "classic"))
    text = cli("battle 10 10 --stop-at 2").out
    assert re.search(r"wins \d.*\n.*stops short with armies left in \d.*never wiped out", text)
    assert "--numbers fraction" in text
    assert re.search(r"stops short .* and is wiped out in \d", cli("battle 10 10 --stop-at 1").out)


@pytest.mark.parametrize("name", FORMATS)
def test_thousands_of_digits_print_in_full(cli, name):
    limit = sys.get_int_max_str_digits()
    chance = Fraction(7, 12) * Fraction(91, 216) * Fraction(49, 144) ** 2498  # of losing 2500 v 1
    digits = [str(Decimal(part)) for part in (1 - chance).as_integer_ratio()]
    assert min(map(len, digits)) > 4300
    text = re.sub(r"\\allowbreak\s", "", cli(f"battle 2500 1 --format {name} --numbers fraction").out)
    assert all(part in text for part in digits)
    assert sys.get_int_max_str_digits() == limit


def test_reprs_are_short_however_long_the_numbers():
    fight = rx.battle(2500, 1)
    results = [fight, fight.survivors, fight.expected_losses, rx.campaign(2500, [1, 1]), rx.roll("6dm", "6dn")]
    assert all(len(repr(result)) < 1000 for result in results)
    assert len(rx.as_fraction(fight.win_probability)) > 8600
    assert r"\approx 1 - " in fight._repr_latex_()
    assert r"P(0, 2) & = \frac{1445}{3888}" in rx.roll(3, 2)._repr_latex_()


def test_breakable_latex_is_the_same_formula():
    """Read back as Python, with the juxtapositions filled in."""
    pieces = [piece for piece, _ in formulas.cases(rx.win_formula("a", 3))]
    pieces += [rx.generating_function(), *(piece for piece, _ in formulas.cases(rx.roll("3dx", "2dy")[1, 1]))]
    for piece in pieces:
        code = formulas.breakable_latex(piece).replace("\\allowbreak\n", "").replace(r"\mathbin{\big/}", "/")
        code = re.sub(r"\\big[lr]|\\allowbreak", "", code).replace(r"\cdot", "*").replace("\n", " ")
        code = code.replace("^{", "**(").replace("}", ")")
        code = re.sub(r"(?<=[\d)axy])\s*(?=[(axy])", "*", code)
        values = {
            "a": sympy.Integer(4 if piece is pieces[0] else 5),
            "x": sympy.Rational(1, 3),
            "y": sympy.Rational(2, 7),
        }
        assert sympy.sympify(code).subs(values) == piece.subs(values)


def compile_latex(source, name="document"):
    Path(f"{name}.tex").write_text(source)
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", f"{name}.tex"]
    assert subprocess.run(command, capture_output=True).returncode == 0, Path(f"{name}.log").read_text()[-2000:]
    return Path(f"{name}.log").read_text(errors="replace")


def test_every_fragment_compiles_and_stays_inside_the_page(cli):
    program("pdflatex")
    lines = [*COMMANDS, "battle 700 700 --table summary", "battle 3 2 --digits 150"]
    fragments = [cli(f"{line} --format latex").out for line in lines]
    fragments += [
        cli(f"{line} --format latex --caption", HOSTILE).out for line in ("table rolls --table rolls", "roll 3 2")
    ]
    assert all(fragments)
    for size in (10, 11, 12):
        start = rf"\documentclass[{size}pt]{{article}}\usepackage{{amsmath,booktabs}}\begin{{document}}"
        assert "Overfull" not in compile_latex("\n\n".join([start, *fragments, r"\end{document}"]))


@pytest.mark.parametrize("line", ["battle 30 30", "chain 4 3 --format tikz", "chain 2 2 --format tikz --attack 2dn"])
def test_standalone_documents(cli, line):
    assert "Overfull" not in compile_latex(cli(f"{line} --standalone --caption", HOSTILE).out)


def test_a_large_tikz_fragment_stays_inside_the_page(cli):
    start = r"\documentclass{article}\usepackage{tikz}\begin{document}"
    assert "Overfull" not in compile_latex(start + cli("chain 10 10 --format tikz").out + r"\end{document}")


def test_the_sample_paper(tmp_path):
    program("pdflatex")
    subprocess.run([sys.executable, ROOT / "scripts" / "paper.py", tmp_path], check=True)
    log = (tmp_path / "paper.log").read_text()
    assert "Overfull" not in log
    assert "heat-map.pdf" in log
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")
    assert "0.568" in (tmp_path / "battles.tex").read_text()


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


def test_users_text_stays_text_in_markdown_csv_and_a_terminal(cli):
    name = "=cmd|<b>*x*\x1b.txt"
    Path(name).write_text("nothing")
    assert list(csv.reader(io.StringIO(cli("verify --format csv", name).out)))[1][0].startswith("'=cmd")
    assert r"=cmd\|&lt;b&gt;\*x\*" in cli("verify --format markdown", name).out
    assert "\x1b" not in "".join(cli("verify", name)[1:]) + cli("rules --caption", HOSTILE).out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("table battles 12 9", ["attackers", "defenders", "50% chance"]),
        ("table battles 1 1", ["chance that the attacker wins"]),
        ("battle 10 10 --stop-at 2", ["attacker wins", "defender holds", "chance"]),
        ("roll 3 2", ["0.372", "armies lost"]),
        ("report --trials 2000 --seed 1", ["rolls simulated", "0.37166"]),
        ("campaign 1 3 4", ["attackers left"]),
        ("order 3d6", ["value"]),
    ],
)
def test_figures(cli, line, words):
    plain = cli(f"{line} --format json")
    assert cli(f"{line} --format json --plot figure.svg").json == plain.json
    assert all(word in Path("figure.svg").read_text() for word in words)


@pytest.mark.parametrize(("ending", "start"), [("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_kinds_of_figure(cli, ending, start):
    assert cli(f"roll 3 2 --plot figure.{ending} --caption", HOSTILE + r" $\bad{$").status == 0
    assert Path(f"figure.{ending}").read_bytes().startswith(start)


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    ran = cli("roll 3 2 --plot figure.png")
    assert (ran.status, ran.out) == (2, "")
    assert ".[plot]" in ran.err
