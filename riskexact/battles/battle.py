"""The entry point for one battle."""

from riskexact.battles.large_battles import LargeBattle
from riskexact.battles.methods import is_everyday
from riskexact.battles.results import Battle
from riskexact.estimates.battles import check_battle
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion


def battle(attackers: int, defenders: int, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0) -> Battle:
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
    """
    question = BattleQuestion.read(attackers, defenders, rules, keep, stop_at)
    check_battle(question)
    return battle_of(question)


def battle_of(question: BattleQuestion) -> Battle:
    """The battle's results: from its graph if it is an everyday one, or else from the fast paths."""
    return Battle(question) if is_everyday(question) else LargeBattle(question)
