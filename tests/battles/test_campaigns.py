from fractions import Fraction

import oracle
import pytest
from helpers import fraction, fractions, paths, rules_of, solved, stops, taken
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d

import riskexact as rx
from riskexact.battles.fast.jump import JumpPass


def test_the_worked_campaign(cli):
    assert rx.as_decimal(rx.campaign(20, [3, 4, 1, 10]).win_probability, 10) == "0.6157976419"
    assert cli("campaign 20 3 4 1 10 --digits 10 --format json").json["win"]["decimal"] == "0.6157976419"


def test_a_territorys_names_stack_on_the_shared_rules(cli):
    truth = taken(9, [(3, Game(ties="attacker")), (4, Game(ties="attacker", defend=(d(6),) * 3))])
    for shared in ("godstorm-war", rx.Rules(ties="attacker")):
        assert fraction(rx.campaign(9, [3, (4, "capital")], shared).win_probability) == truth
    for line in ("campaign 9 3 4:capital --rules godstorm-war", "campaign 9 3 --ties attacker 4:capital"):
        assert Fraction(cli(line, "--format", "json").json["win"]["exact"]) == truth


@pytest.mark.parametrize(
    ("path", "rules"), [(range(1, 10**30), None), ([(3, "capital")], 0), ([(3, rx.Rules())], "nil"), ([], None)]
)
def test_paths_that_are_refused(path, rules):
    with pytest.raises(rx.RiskError):
        rx.campaign(5, path, rules)


@pytest.mark.parametrize("on_graph", [True, False])
@given(st.integers(0, 10), paths, stops)
def test_the_ends_and_steps_are_the_oracles_by_either_method(on_graph, attackers, path, stops):
    found = solved(rx.campaign(attackers, [(n, rules_of(game)) for n, game in path], **stops), on_graph)
    steps = [taken(attackers, path[: n + 1], **stops) for n in range(len(path))]
    assert fractions(found.survivors) == oracle.campaign(attackers, path, **stops)
    assert list(map(fraction, [*found.step_probabilities, found.win_probability])) == [*steps, steps[-1]]


def test_both_methods_agree_beyond_the_switch():
    large = rx.campaign(45, [12, (9, "dutch"), (14, "capital")], keep=1, garrison=2)
    defined = solved(large, on_graph=True)
    assert isinstance(large.solution, JumpPass)
    assert (large.ends, large.expected_rolls) == (defined.ends, defined.expected_rolls)
