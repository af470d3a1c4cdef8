import pytest


def test_a_name_is_not_credited_with_dice_that_were_replaced(cli):
    assert "in place of its dice" in cli("roll 3d6 2d6 --rules 2210-attack-commander").out
    assert "in place" not in cli("roll 4d6 2d6 --rules legacy-bunker").out + cli("roll 3 2 --rules capital").out


@pytest.mark.parametrize("line", ["roll 2dF 2d6", "order 2dF", "battle 1 1 --defend 2df", "table rolls --attack 1dF"])
@pytest.mark.parametrize("name", ["text", "json"])
def test_an_answer_says_that_df_is_no_fate_die(cli, line, name):
    assert "A Fate die is d{-1,0,1}" in cli(f"{line} --format {name}").out


def test_other_symbols_need_no_such_note(cli):
    assert "Fate" not in cli("roll 2dn 2d6").out
