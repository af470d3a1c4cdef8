def test_a_name_is_not_credited_with_dice_that_were_replaced(cli):
    assert "in place of its dice" in cli("roll 3d6 2d6 --rules 2210-attack-commander").out
    assert "in place" not in cli("roll 4d6 2d6 --rules legacy-bunker").out + cli("roll 3 2 --rules capital").out
