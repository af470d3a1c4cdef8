import re
import subprocess
import sys

import pytest
import sympy
from helpers import COMMANDS, HOSTILE, ROOT, compile_latex, program

import riskexact as rx
from riskexact.presentation.formats import formulas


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


@pytest.mark.parametrize("armies", ["249 1", "1 249"])
@pytest.mark.parametrize("standalone", [True, False])
def test_the_longest_chains_that_are_accepted_compile(cli, armies, standalone):
    picture = cli(f"chain {armies} --format tikz" + " --standalone" * standalone).out
    article = r"\documentclass{article}\usepackage{tikz}\begin{document}" + picture + r"\end{document}"
    log = compile_latex(picture if standalone else article)
    assert "(1 page" in log and "Overfull" not in log
