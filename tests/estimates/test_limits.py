import pytest

import riskexact as rx
from riskexact.core import limits
from riskexact.estimates.rolls import roll_seconds
from riskexact.game.questions import RollQuestion


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("battle 100001 1", limits.ARMIES),
        ("need 2000 --chance 0.9 --attack d2 --defend d200", limits.ARMIES),
        ("roll 51d6 2", limits.DICE),
        ("roll 99999999999999d6 2", limits.DICE),
        ("roll 3 2 --attack-extra 99999999999", limits.DICE),
        ("roll 3d10001 2", limits.FACES),
        ("roll 3 2 --attack-bonus 1000001", limits.FACE_VALUE),
        ("roll 50d10000 50d10000", limits.PLACEMENTS),
        ("roll " + "+".join(f"d{n}" for n in range(2, 22)) + " 20d6", limits.PLACEMENTS),
        ("battle 100000 1 --attack 3d10000 --attack-extra 20", limits.WORK),
        ("battle 30000 30000 --outcomes", limits.MEMORY),
        ("battle 10000 10000 --outcomes --format json", limits.PRINTED_DIGITS),
        ("battle 5000 5000 --rules dutch", limits.CHAIN_STATES),
        ("campaign 9 " + "1 " * 201, limits.PATH),
        ("campaign 5000 5000 5000", limits.WORK),
        ("table battles 1001 1000", limits.TABLE_CELLS),
        ("chain 1000 1000 --format dot", limits.CHAIN_STATES),
        ("chain 30 30", limits.MATRIX_STATES),
        ("roll 13dn 2dn", limits.FORMULA_DICE),
        ("formula a 41", limits.FORMULA_ARMIES),
        ("formula 50 50 --attack 3dn --defend 2dn", limits.FORMULA_DEGREE),
        ("formula 20 20 --attack 3dm --defend 2dn", limits.FORMULA_TERMS),
        ("battle 15 15 --attack 3dm --defend 2dn --outcomes", limits.FORMULA_WORK),
        ("roll 6dm 6dn --table independent", limits.FORMULA_WORK),
        ("roll 3d100 2 --by-throw", limits.THROWS),
        ("roll 3 2 --digits 1001", limits.DIGITS),
        ("report --trials 1000000001", limits.TRIALS),
        ("report 12d6 12d6", limits.CASES),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_limit_is_named_before_the_work_starts(cli, monkeypatch, line, limit):
    for work in ("battles.forward_pass.carry_forward", "battles.chain.explore", "battles.backward.backward_induction"):
        monkeypatch.setattr(f"riskexact.{work}", lambda *_: pytest.fail("the work started"))
    ran = cli(line)
    assert (ran.status, ran.out) == (2, "")
    assert f"the limit on {limit.name} is {limit.most:,}" in ran.err


@pytest.mark.parametrize("rules", ["classic", "capital", "2210-space-station"])
def test_thirty_thousand_a_side_are_within_the_limits(rules):
    """Making a battle checks its limits, and computes nothing yet."""
    assert isinstance(rx.battle(30_000, 30_000, rules), rx.Battle)


def test_a_campaign_of_thirty_thousand_is_within_the_limits():
    assert isinstance(rx.campaign(30_000, [3, 4]), rx.Campaign)


@pytest.mark.parametrize("pools", [("20d6", "20d6"), ("3d1000", "2d1000"), ("20d1000", "20d1000")])
def test_large_rolls_are_within_the_limits(pools):
    assert roll_seconds(RollQuestion.read(*pools, None).matchup) < limits.WORK.most


def test_steps_that_a_bonus_adds_are_counted_as_they_come(monkeypatch):
    monkeypatch.setattr(limits, "PLACEMENTS", limits.Limit("ways", 3_000))
    with pytest.raises(rx.RiskError, match="limit on ways"):
        rx.roll("7d9", "7d9", rx.Rules(attack_bonus=(-9, -9, -9, 5)))
