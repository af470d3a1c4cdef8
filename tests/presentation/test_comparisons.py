import json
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


@pytest.mark.parametrize("question", ["roll", "battle 5 5", "need 5 --chance 50%"])
def test_equal_columns_are_explained(cli, question):
    assert "since a flag overrides" in " ".join(cli(f"{question} --defend 2d4 --compare capital").out.split())
    assert "same rules" not in " ".join(cli(f"{question} --compare capital").out.split())


@pytest.mark.parametrize(
    ("rules", "headings"),
    [
        ([rx.Rules(attack=f"3d{n}") for n in (4, 6)], ["3d4 against 2d6", "3d6 against 2d6"]),
        (["classic", "godstorm-war"], ["ties go to the defender", "ties go to the attacker"]),
        (
            ["classic", "lotr-stronghold", "dutch"],
            ["classic", "+1 on the defender's highest die", "the defender chooses"],
        ),
        (["capital", "wall"], ["capital", "wall"]),
    ],
)
def test_a_comparison_is_headed_by_what_differs(rules, headings):
    table = rx.render(rx.compare([rx.battle(2, 2, each) for each in rules]), "markdown", bare=True)
    assert [cell.strip() for cell in table.splitlines()[0].split("|")[2:-1]] == headings


def test_labels_head_a_comparison_and_json_keeps_its_keys():
    battles = [rx.battle(2, 2, rules) for rules in ("classic", "capital")]
    labelled = rx.compare(battles, labels=["d4", "d6"])
    assert rx.render(labelled, "csv").startswith("quantity,d4,d6\n")
    assert rx.render(labelled, bare=True).split()[:2] == ["d4", "d6"]
    assert rx.render(labelled, "json") == rx.render(rx.compare(battles), "json")
    assert list(json.loads(rx.render(labelled, "json"))["compared"]) == ["classic", "capital"]
    for labels in (["d4"], ["d4", "d4"], "ab", [1, 2]):
        with pytest.raises(rx.RiskError, match="a different text for each"):
            rx.compare(battles, labels=labels)
