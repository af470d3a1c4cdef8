"""Exact, symbolic probabilities for the dice of Risk.

>>> import riskexact as rx
>>> rx.roll("3d6", "2d6")[0, 2]
1445/3888
>>> rx.as_decimal(rx.battle(10, 10).win_probability)
'0.56759'
"""

__version__ = "1.0.0"

# Each name is imported when first used: sympy alone takes many times longer than all the rest.
_HOMES = {
    "Battle": "battles.results",
    "Campaign": "battles.campaigns",
    "Distribution": "core.distribution",
    "Losses": "game.armies",
    "RiskError": "core.errors",
    "Roll": "rolls.roll",
    "Rules": "game.rules",
    "armies_needed": "battles.armies_needed",
    "as_decimal": "core.decimals",
    "as_fraction": "core.decimals",
    "asymptotics": "formulas.asymptotics",
    "battle": "battles.battle",
    "best_assault": "decisions.assault",
    "best_defence": "decisions.defence",
    "best_stop": "decisions.stopping",
    "campaign": "battles.campaigns",
    "chain": "battles.chain",
    "compare": "presentation.comparisons",
    "derivation": "rolls.derivation",
    "editions": "game.editions",
    "formula": "formulas.closed_forms",
    "generating_function": "formulas.closed_forms",
    "grid": "battles.grids",
    "joint_order_statistics": "rolls.ranked_dice",
    "long_run_defence": "formulas.long_run",
    "loss_formula": "formulas.closed_forms",
    "loss_ratio": "formulas.long_run",
    "named_rules": "game.editions",
    "need": "battles.armies_needed",
    "need_table": "battles.need_tables",
    "no_progress": "core.progress",
    "order_statistic": "rolls.ranked_dice",
    "page": "presentation.page.html_file",
    "plot": "presentation.plotting",
    "render": "presentation.rendering",
    "report": "verification.report",
    "roll": "rolls.roll",
    "roll_table": "rolls.roll",
    "simulate_battles": "verification.simulations",
    "simulate_rolls": "verification.simulations",
    "solve": "markov.absorbing",
    "to_pandas": "presentation.frames",
    "unlimited": "core.limits",
    "verify": "verification.verify",
    "win_formula": "formulas.closed_forms",
}
__all__ = [
    "Battle",
    "Campaign",
    "Distribution",
    "Losses",
    "RiskError",
    "Roll",
    "Rules",
    "armies_needed",
    "as_decimal",
    "as_fraction",
    "asymptotics",
    "battle",
    "best_assault",
    "best_defence",
    "best_stop",
    "campaign",
    "chain",
    "compare",
    "derivation",
    "editions",
    "formula",
    "generating_function",
    "grid",
    "joint_order_statistics",
    "long_run_defence",
    "loss_formula",
    "loss_ratio",
    "named_rules",
    "need",
    "need_table",
    "no_progress",
    "order_statistic",
    "page",
    "plot",
    "render",
    "report",
    "roll",
    "roll_table",
    "simulate_battles",
    "simulate_rolls",
    "solve",
    "to_pandas",
    "unlimited",
    "verify",
    "win_formula",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from riskexact.battles.armies_needed import armies_needed, need
    from riskexact.battles.battle import battle
    from riskexact.battles.campaigns import Campaign, campaign
    from riskexact.battles.chain import chain
    from riskexact.battles.grids import grid
    from riskexact.battles.need_tables import need_table
    from riskexact.battles.results import Battle
    from riskexact.core.decimals import as_decimal, as_fraction
    from riskexact.core.distribution import Distribution
    from riskexact.core.errors import RiskError
    from riskexact.core.limits import unlimited
    from riskexact.core.progress import no_progress
    from riskexact.decisions.assault import best_assault
    from riskexact.decisions.defence import best_defence
    from riskexact.decisions.stopping import best_stop
    from riskexact.formulas.asymptotics import asymptotics
    from riskexact.formulas.closed_forms import formula, generating_function, loss_formula, win_formula
    from riskexact.formulas.long_run import long_run_defence, loss_ratio
    from riskexact.game.armies import Losses
    from riskexact.game.editions import editions, named_rules
    from riskexact.game.rules import Rules
    from riskexact.markov.absorbing import solve
    from riskexact.presentation.comparisons import compare
    from riskexact.presentation.frames import to_pandas
    from riskexact.presentation.page.html_file import page
    from riskexact.presentation.plotting import plot
    from riskexact.presentation.rendering import render
    from riskexact.rolls.derivation import derivation
    from riskexact.rolls.ranked_dice import joint_order_statistics, order_statistic
    from riskexact.rolls.roll import Roll, roll, roll_table
    from riskexact.verification.report import report
    from riskexact.verification.simulations import simulate_battles, simulate_rolls
    from riskexact.verification.verify import verify
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'riskexact' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"riskexact.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
