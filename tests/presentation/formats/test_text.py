import re

import pytest


def test_a_roll_shows_its_cases_fraction_and_decimal(cli):
    assert re.search(r"2890 of 7776 +1445/3888 +0\.37166", cli("roll 3 2").out)


def test_a_battles_first_lines_give_the_answer_and_its_setting(cli):
    top = "".join(cli("battle 10 10 --keep 1 --rules classic").out.splitlines()[:10])
    assert all(part in top for part in ("47.994%", "as on the board", "3d6", "classic"))


@pytest.mark.parametrize(("stop_at", "words"), [(2, "never wiped out"), (1, r"and is wiped out in \d")])
def test_a_stop_rule_says_how_else_the_battle_ends(cli, stop_at, words):
    text = cli(f"battle 10 10 --stop-at {stop_at}").out
    assert re.search(rf"wins \d.*\n.*stops short with armies left in \d.*{words}", text)


def test_a_shortened_fraction_says_how_to_get_it_whole(cli):
    assert "--numbers fraction" in cli("battle 10 10").out
