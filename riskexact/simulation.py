"""Seeded simulations. They throw real dice, and share no comparison with the exact engine."""

from collections import Counter
from random import Random

from riskexact.model import inputs
from riskexact.model.distribution import Losses
from riskexact.model.editions import RulesLike
from riskexact.model.errors import RiskError, quoted
from riskexact.model.notation import PoolLike
from riskexact.model.questions import BattleQuestion, RollQuestion
from riskexact.trials import simulator


def simulate_rolls(
    attack: PoolLike | None = None,
    defend: PoolLike | None = None,
    rules: RulesLike = None,
    *,
    trials: int = 10_000,
    seed: int | None = None,
) -> Counter[Losses]:
    """How often each outcome came in so many rolls.

    >>> simulate_rolls("3d6", "2d6", trials=1000, seed=1).total()
    1000
    """
    matchup, trials = RollQuestion.read(attack, defend, rules).matchup, inputs.whole(trials, "trials", 1)
    simulator.check_rolls(matchup, trials)
    return simulator.running_tallies(matchup, trials, Random(inputs.seed(seed)))[-1]


def simulate_battles(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    keep: int = 0,
    stop_at: int = 0,
    trials: int = 10_000,
    seed: int | None = None,
    policy: simulator.Policy | None = None,
) -> Counter[Losses]:
    """How often each pair of losses came in so many battles.

    A defender who chooses plays `policy(attackers, defenders, throw)`, which returns a number of
    dice. Without one, the defender plays the best policy, which the exact engine supplies.
    """
    question = BattleQuestion.read(attackers, defenders, rules, keep, stop_at)
    trials, rng = inputs.whole(trials, "trials", 1), Random(inputs.seed(seed))
    simulator.check_battles(question, trials)
    if policy is not None and not callable(policy):
        raise RiskError(f"a policy is a function of (attackers, defenders, throw), not {quoted(policy)}")
    if policy is not None and not question.rules.defender_chooses:
        raise RiskError("only a defender who chooses can play a policy; add rules='dutch'")
    if policy is None and question.rules.defender_chooses:
        from riskexact.exact.battles import Battle

        policy = Battle(question).policy
    return simulator.fight(question, trials, rng, policy)
