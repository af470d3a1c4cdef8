"""The entry point for one battle."""

from riskexact.battles.large_battles import LargeBattle
from riskexact.battles.methods import is_everyday
from riskexact.battles.results import Battle
from riskexact.battles.tabulation import tabulated
from riskexact.estimates.battles import check_battle
from riskexact.game.editions import RulesLike
from riskexact.game.policies import Policy
from riskexact.game.questions import BattleQuestion
from riskexact.game.stop_rules import StopWhen


def battle(
    attackers: int,
    defenders: int,
    rules: RulesLike = None,
    *,
    keep: int = 0,
    stop_at: int = 0,
    stop_when: StopWhen = None,
    until: int = 0,
    policy: Policy | None = None,
) -> Battle:
    """Rolls repeated until a side is gone or the attacker stops.

    Parameters
    ----------
    attackers : int
        The armies that can fight, and the `keep` that do not.
    defenders : int
    rules : Rules or str, optional
        Classic Risk unless given. Names may be joined by commas.
    keep : int
        So many attackers never fight. `keep=1` counts as the board does.
    stop_at : int
        The attacker stops on having this many armies or fewer. Unlike kept armies, these bring dice.
    stop_when : callable or str, optional
        The attacker also stops where `stop_when(attackers, defenders)` is true, or where text such
        as "a < d or a <= 3" holds. The attackers include those that are kept.
    until : int
        The attacker has won once this many defenders or fewer are left.
    policy : callable, optional
        For a defender who chooses: `policy(attackers, defenders, throw)` is the number of dice
        against the attacker's whole throw, highest first and after bonuses. Left out, it is the best one.

    Returns
    -------
    Battle

    Raises
    ------
    RiskError
        If an argument cannot be read, or the battle is over a limit.

    Examples
    --------
    >>> fight = battle(3, 2)
    >>> fight.win_probability
    6610505/10077696
    >>> fight.survivors[3, 0] == fight.losses[0, 2]
    True
    >>> battle(2, 2, stop_when="a < d or a = 1").stop_probability
    35/108
    """
    question = BattleQuestion.read(attackers, defenders, rules, keep, stop_at, until, stop_when)
    check_battle(question)
    return battle_of(tabulated(question, policy))


def battle_of(question: BattleQuestion) -> Battle:
    """The battle's results: from its graph if it is an everyday one, or else from the fast paths."""
    return Battle(question) if is_everyday(question) else LargeBattle(question)
