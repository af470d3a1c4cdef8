import pytest
import sympy
from helpers import HOSTILE, RESULTS, compile_latex

import riskexact as rx


def test_a_short_fraction_has_its_decimal_beside_it():
    assert r"P(0, 2) &= \frac{1445}{3888} \approx 0.37166" in rx.roll(3, 2)._repr_latex_()


def test_a_long_fraction_is_abbreviated_and_says_how_near_one_it_is():
    shown = rx.battle(2500, 1)._repr_latex_()
    assert (len(shown) < 200, r"\ldots" in shown, r"\approx 1 - " in shown) == (True, True, True)


def test_a_long_list_shows_its_two_ends():
    shown = rx.battle(40, 40).losses._repr_latex_()
    assert all(part in shown for part in ("P(0, 40)", "56 more", "P(40, 0)"))


def test_reprs_are_short_however_long_the_numbers():
    fight = rx.battle(2500, 1)
    results = [fight, fight.survivors, fight.expected_losses, rx.campaign(2500, [1, 1]), rx.roll("6dm", "6dn")]
    assert all(len(repr(result)) < 1000 for result in results)


def test_sympy_latex_of_a_roll_is_its_equations():
    expected = r"\begin{aligned} P(0, 1) &= \frac{5}{12} \\ P(1, 0) &= \frac{7}{12} \end{aligned}"
    assert sympy.latex(rx.roll(1, 1)) == expected


def test_sympy_latex_gives_a_fraction_of_thousands_of_digits_in_full():
    assert len(sympy.latex(rx.battle(2500, 1))) > 8600


MATHEMATICS = [name for name in RESULTS if name not in ("rules", "editions", "verification", "policy", "finding")]


@pytest.mark.parametrize("name", MATHEMATICS)
def test_sympy_latex_is_mathematics_and_not_a_repr(name):
    assert r"\mathtt" not in sympy.latex(RESULTS[name]())


def test_tex_accepts_every_display_and_runs_no_text(cli):
    results = [RESULTS[name]() for name in MATHEMATICS] + [rx.roll().map(lambda lost: HOSTILE), rx.grid(20, 20)]
    displays = [result._repr_latex_() or "" for result in results] + [f"${sympy.latex(r)}$" for r in results[:-1]]
    start = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    assert "Output written" in compile_latex("\n\n".join([start, *displays, r"\end{document}"]))


def test_jupyter_shows_the_working_of_a_derivation():
    text = rx.derivation("3dn", "2dn")._repr_markdown_()
    assert "distribution function" in text and "`" not in text
    assert any(r"\sum" in display for display in text.split("$$")[1::2])
