import sympy

import riskexact as rx


def test_csv_says_which_tables_it_leaves_out(cli):
    ran = cli("battle 3 2 --outcomes --lose 2 --format csv")
    assert ran.out.startswith("result,")
    assert "--table picks another: lose, summary" in ran.err


def test_a_json_record_has_the_fixed_keys(cli):
    first = cli("roll 3 2 --format json").json["outcomes"][0]
    assert (first["attacker_loses"], first["defender_loses"]) == (0, 2)
    assert first["probability"] == {"exact": "1445/3888", "decimal": "0.37166"}


def test_sympy_reads_a_formula_back_even_in_a_symbol_that_it_reserves(cli):
    formula = cli("roll 3dN 2dN --format json").json["outcomes"][2]["probability"]
    assert formula["decimal"] is None
    assert sympy.sympify(formula["exact"]).subs(sympy.Symbol("N"), 6) == sympy.Rational(2275, 7776)


def test_a_formula_that_a_spreadsheet_would_run_gets_an_apostrophe():
    cell, command = sympy.Symbol("A1"), sympy.Symbol("=cmd|x")
    written = rx.render({"a": -cell, "b": command, "c": sympy.Rational(-1, 2)}, "csv", numbers="fraction")
    assert [row.split(",")[1] for row in written.splitlines()[1:]] == ["'-A1", "Symbol('=cmd|x')", "-1/2"]
