import oracle
from oracle import Game, d


def test_manders_table_by_throw(cli):
    rows = {row["throw"]: row for row in cli("roll 2 2 --by-throw --format json").json["by_throw"]}
    published = [(36, 0, 0), (25, 10, 1), (16, 16, 4), (9, 18, 9), (4, 16, 16), (1, 10, 25)]
    assert [tuple(rows[f"{k},{k}"][f"split_{n}"] for n in range(3)) for k in range(1, 7)] == published
    assert [rows["total"][f"cases_{n}"] for n in range(3)] == [581, 420, 295]
    assert len(rows) == 21 + 1


def test_three_against_two_by_throw(cli):
    *rows, total = cli("roll 3 2 --by-throw --format json").json["by_throw"]
    throws = oracle.throws((d(6),) * 3, 3)
    assert len(rows) == len(throws) == 56
    for row in rows:
        throw = tuple(map(int, row["throw"].split(",")))
        assert row["ways"] == throws[throw] * 216
        assert [row[f"split_{n}"] for n in range(3)] == [
            oracle.against(Game(), throw, 3, 2)[2 - n, n] * 36 for n in range(3)
        ]
    assert [total[f"cases_{n}"] for n in range(3)] == [2275, 2611, 2890]


def test_against_one_die_the_working_goes_by_the_highest(cli):
    *rows, total = cli("roll 3 1 --by-throw --format json").json["by_throw"]
    assert [row["ways"] for row in rows] == [1, 7, 19, 37, 61, 91]
    assert total["cases_1"] == 855
