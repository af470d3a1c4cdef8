"""Seeded simulations, as users ask for them. They throw real dice, and share no comparison with the exact engine."""

from collections import Counter
from random import Random
from typing import Unpack

from riskexact.core import inputs
from riskexact.game.armies import Losses
from riskexact.game.conditions import Written
from riskexact.game.editions import RulesLike
from riskexact.game.notation import PoolLike
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.tactics import BATTLE, TacticsOptions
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
    simulator.tallies_cost(matchup, trials).require("use fewer trials")
    return simulator.running_tallies(matchup, trials, Random(inputs.seed(seed)))[-1]


def simulate_battles(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    trials: int = 10_000,
    seed: int | None = None,
    **tactics: Unpack[TacticsOptions],
) -> Counter[Losses]:
    """How often each pair of losses comes in so many simulated battles.

    Parameters
    ----------
    attackers, defenders, rules, **tactics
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
    question = BattleQuestion.read(attackers, defenders, rules, BATTLE.read(tactics))
    trials, rng = inputs.whole(trials, "trials", 1), Random(inputs.seed(seed))
    simulator.fights_cost(question, trials).require("use fewer trials")
    policy, condition = question.tactics.policy, question.tactics.stop_when
    plays_best = question.rules.defender_chooses and policy is None
    if plays_best or (isinstance(condition, Written) and condition.uses_win):  # only the exact engine knows those
        from riskexact.battles.battle import battle  # the simulator alone needs no sympy

        solved = battle(attackers, defenders, rules, **tactics)
        question, policy = solved.question, solved.policy if plays_best else policy
    return simulator.fight(question, trials, rng, policy)
