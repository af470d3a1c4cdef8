from fractions import Fraction

import oracle
import pytest
from oracle import Game

import riskexact as rx

CAPITAL, DUTCH = Game(defend=(oracle.d(6),) * 3), Game(defender_chooses=True)


def column(found, rules):
    cells = (cell for cell in found["comparison"] if cell["rules"] == rules and cell["value"] is not None)
    return {cell["quantity"]: cell["value"] for cell in cells}


def fewest(game, defenders, chance, **stop):
    return next(a for a in range(1, 99) if oracle.win(game, a, defenders, **stop) >= chance)


def test_battles_side_by_side(cli):
    found = cli("battle 5 4 --keep 1 --rules dutch --compare classic --compare capital --format json").json
    for name, game in (("dutch", DUTCH), ("classic", Game()), ("capital", CAPITAL)):
        assert Fraction(column(found, name)["attacker wins"]["exact"]) == oracle.win(game, 5, 4, keep=1)


def test_rolls_with_different_pairs(cli):
    found = cli("roll --compare capital --format json").json
    for name, game in (("classic", Game()), ("capital", CAPITAL)):
        chances = [Fraction(cell["exact"]) for label, cell in column(found, name).items() if "loses" in label]
        assert chances == [chance for _, chance in sorted(oracle.roll(game).items())]


def test_attackers_needed_side_by_side(cli):
    found = cli("need 4 --chance 3/4 --compare capital --compare capital --format json").json
    assert column(found, "capital (2)")["fewest attackers"] == fewest(CAPITAL, 4, Fraction(3, 4))


@pytest.mark.parametrize(
    "results", [lambda: [rx.roll()], lambda: [rx.roll(), rx.battle(2, 2)], lambda: [rx.battle(2, 2), rx.battle(3, 2)]]
)
def test_only_answers_to_one_question_are_compared(results):
    with pytest.raises(rx.RiskError):
        rx.compare(results())


@pytest.mark.parametrize(("game", "rules", "stop"), [(Game(), None, {}), (DUTCH, "dutch", {"keep": 1})])
def test_a_table_of_the_fewest_attackers(game, rules, stop):
    table = rx.need_table(4, ["50%", 0.8], rules, **stop)
    assert dict(table) == {
        (d, p): fewest(game, d, p, **stop) for d in range(1, 5) for p in (Fraction(1, 2), Fraction(4, 5))
    }
    assert table[2, "80%"] == table[2, 0.8] and (9, "80%") not in table and "x" not in table


def test_curves_are_one_for_each_number_of_defenders():
    from matplotlib.figure import Figure

    axes = rx.plot(rx.grid(4, 3), Figure().add_subplot(), curves=True, bare=True)
    assert [list(line.get_ydata()) for line in axes.lines] == [
        [float(oracle.win(Game(), a, d)) for a in range(1, 5)] for d in range(1, 4)
    ]
    assert axes.get_title() == ""
    low, high = rx.plot(rx.grid(4, 3, of="rolls"), Figure().add_subplot(), curves=True).get_ylim()
    assert low <= 1 and high >= oracle.expected_rolls(Game(), 4, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", ["table battles 5 --curves", "table need 5", "formula --asymptotics", "roll --compare wall"]
)
def test_a_figure_for_print_is_serif_and_bare_has_no_small_print(cli, line):
    for bare in (False, True):
        assert cli(f"{line} --plot figure.svg" + " --bare" * bare).status == 0
        with open("figure.svg") as file:
            picture = file.read()
        assert "Cmr10" in picture and "DejaVuSans" not in picture
        assert (" ties" in picture) != bare


@pytest.mark.parametrize("question", ["roll", "battle 5 5", "need 5 --chance 50%"])
def test_equal_columns_are_explained(cli, question):
    assert "since a flag overrides" in " ".join(cli(f"{question} --defend 2d4 --compare capital").out.split())
    assert "same rules" not in " ".join(cli(f"{question} --compare capital").out.split())
