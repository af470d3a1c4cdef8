"""Seeded simulations, as users ask for them. They throw real dice, and share no comparison with the exact engine."""

from collections import Counter
from random import Random

from riskexact.core import inputs
from riskexact.estimates.trials import check_simulated_battles, check_simulated_rolls
from riskexact.game.armies import Losses
from riskexact.game.editions import RulesLike
from riskexact.game.notation import PoolLike
from riskexact.game.policies import Policy, check_policy
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.stop_rules import StopWhen
from riskexact.simulation import simulator


def simulate_rolls(
    attack: PoolLike | None = None,
    defend: PoolLike | None = None,
    rules: RulesLike = None,
    *,
    trials: int = 10_000,
    seed: int | None = None,
) -> Counter[Losses]:
    """How often each outcome comes in so many simulated rolls.

    Parameters
    ----------
    attack, defend, rules
        As `roll` takes them. The dice must be numbered.
    trials : int
    seed : int, optional
        The same seed gives the same counts.

    Returns
    -------
    collections.Counter
        Keyed by `Losses`.

    Raises
    ------
    RiskError
        If an argument cannot be read, or the trials are over a limit.

    Examples
    --------
    >>> simulate_rolls("3d6", "2d6", trials=1000, seed=1).total()
    1000
    """
    matchup, trials = RollQuestion.read(attack, defend, rules).matchup, inputs.whole(trials, "trials", 1)
    check_simulated_rolls(matchup, trials)
    return simulator.running_tallies(matchup, trials, Random(inputs.seed(seed)))[-1]


def simulate_battles(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    keep: int = 0,
    stop_at: int = 0,
    stop_when: StopWhen = None,
    until: int = 0,
    trials: int = 10_000,
    seed: int | None = None,
    policy: Policy | None = None,
) -> Counter[Losses]:
    """How often each pair of losses comes in so many simulated battles.

    Parameters
    ----------
    attackers, defenders, rules, keep, stop_at, stop_when, until
        As `battle` takes them. The dice must be numbered.
    trials : int
    seed : int, optional
        The same seed gives the same counts.
    policy : callable, optional
        For a defender who chooses: `policy(attackers, defenders, throw)` is the number of dice.
        Without one the defender plays the best policy, which the exact engine supplies.

    Returns
    -------
    collections.Counter
        Keyed by `Losses`.

    Raises
    ------
    RiskError
        If an argument cannot be read, the policy picks dice that are not allowed, or the trials are over a limit.

    Examples
    --------
    >>> simulate_battles(5, 4, "dutch", trials=100, seed=1, policy=lambda a, d, throw: 1).total()
    100
    """
    question = BattleQuestion.read(attackers, defenders, rules, keep, stop_at, until, stop_when)
    trials, rng = inputs.whole(trials, "trials", 1), Random(inputs.seed(seed))
    check_simulated_battles(question, trials)
    if policy is not None:
        check_policy(policy, question.rules)
    elif question.rules.defender_chooses:
        from riskexact.battles.battle import battle  # the simulator alone needs no sympy

        policy = battle(
            attackers, defenders, rules, keep=keep, stop_at=stop_at, stop_when=stop_when, until=until
        ).policy
    return simulator.fight(question, trials, rng, policy)
