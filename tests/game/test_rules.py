from dataclasses import FrozenInstanceError

import pytest

import riskexact as rx


@pytest.mark.parametrize(
    "field",
    [{"pairs": 0}, {"pairs": True}, {"ties": "both"}, {"attack_extra": -1}, {"attack_bonus": (0.5,)}, {"clamp": 1}],
    ids=str,
)
def test_rules_check_their_fields(field):
    with pytest.raises(rx.RiskError, match=next(iter(field))):
        rx.Rules(**field)


def test_equal_rules_hash_alike():
    assert {rx.Rules(attack_bonus=[1, 0]), rx.Rules(attack_bonus=1)} == {rx.Rules(attack_bonus=(1,))}


def test_rules_are_frozen():
    with pytest.raises(FrozenInstanceError):
        rx.Rules().pairs = 1


def test_a_name_plays_no_part_in_equality():
    assert rx.named_rules("capital") == rx.named_rules("wall") == rx.Rules(defend="3d6")


def test_named_rules_refuse_an_unknown_field():
    with pytest.raises(rx.RiskError, match="no field 'tie'"):
        rx.named_rules("capital", tie="attacker")
