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


@pytest.mark.parametrize(
    "result",
    [
        lambda: rx.grid(1000, 1000),
        lambda: rx.need_table(40),
        lambda: rx.sweep(sympy.Symbol("n") / 7, n=range(500)),
        lambda: rx.joint_order_statistics("3d20"),
        lambda: rx.order_statistic("3d1000"),
        lambda: rx.campaign(60, [1] * 40),
        lambda: rx.roll_table("6d6", "6d6"),
    ],
)
def test_a_large_result_is_cut_short(result):
    assert len(result()._repr_latex_()) < 4000


def test_jupyter_shows_the_corner_of_a_grid_and_sympy_latex_all_of_it():
    shown, grid = rx.grid(13, 14)._repr_latex_(), rx.grid(13, 14)
    assert r"2 & 0.754 & 0.363" in shown
    assert (shown.count(r"\\"), r"\cdots" in shown, r"\vdots" in shown) == (13, True, True)
    assert "dots" not in rx.grid(12, 12)._repr_latex_()
    assert sympy.latex(grid[13, 14]) in sympy.latex(grid)


def test_a_battle_is_shown_without_working_out_its_other_statistics(monkeypatch):
    monkeypatch.setattr(rx.Battle, "expected_losses", None)
    monkeypatch.setattr(rx.Battle, "loss_quantiles", None)
    assert r"\frac{6610505}{10077696} \approx 0.65595" in rx.battle(3, 2)._repr_latex_()


def test_what_is_not_exact_is_left_to_its_repr():
    assert rx.Losses(0.5, 1)._repr_latex_() is None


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


@pytest.mark.parametrize("name", MATHEMATICS)
def test_jupyter_gets_mathematics_for_all_but_a_report(name):
    result = RESULTS[name]()
    shown = getattr(result, "_repr_markdown_", lambda: None)() or result._repr_latex_()
    assert shown is None if name == "report" else "$" in shown


def test_tex_accepts_every_display_and_runs_no_text(cli):
    results = [RESULTS[name]() for name in MATHEMATICS] + [rx.roll().map(lambda lost: HOSTILE)]
    results += [rx.compare(rx.roll(1, 1), rx.roll(2, 1), labels=[HOSTILE, "P_2"]), rx.need_table(30), rx.grid(20, 20)]
    displays = [result._repr_latex_() or "" for result in results] + [f"${sympy.latex(r)}$" for r in results[:-1]]
    start = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    assert "Output written" in compile_latex("\n\n".join([start, *displays, r"\end{document}"]))


def test_jupyter_shows_the_working_of_a_derivation():
    text = rx.derivation("3dn", "2dn")._repr_markdown_()
    assert "distribution function" in text and "`" not in text
    assert any(r"\sum" in display for display in text.split("$$")[1::2])
