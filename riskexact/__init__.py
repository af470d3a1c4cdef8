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
    "Battle": "exact.battles",
    "Campaign": "exact.campaigns",
    "Distribution": "model.distribution",
    "Losses": "model.distribution",
    "RiskError": "model.errors",
    "Roll": "exact.rolls",
    "Rules": "model.rules",
    "armies_needed": "exact.need",
    "as_decimal": "output.numbers",
    "as_fraction": "output.numbers",
    "battle": "exact.battles",
    "campaign": "exact.campaigns",
    "chain": "exact.chains",
    "generating_function": "exact.formulas",
    "joint_order_statistics": "exact.order_statistics",
    "loss_ratio": "exact.formulas",
    "order_statistic": "exact.order_statistics",
    "roll": "exact.rolls",
    "simulate_battles": "simulation",
    "simulate_rolls": "simulation",
    "win_formula": "exact.formulas",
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
    "battle",
    "campaign",
    "chain",
    "generating_function",
    "joint_order_statistics",
    "loss_ratio",
    "order_statistic",
    "roll",
    "simulate_battles",
    "simulate_rolls",
    "win_formula",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from riskexact.exact.battles import Battle, battle
    from riskexact.exact.campaigns import Campaign, campaign
    from riskexact.exact.chains import chain
    from riskexact.exact.formulas import generating_function, loss_ratio, win_formula
    from riskexact.exact.need import armies_needed
    from riskexact.exact.order_statistics import joint_order_statistics, order_statistic
    from riskexact.exact.rolls import Roll, roll
    from riskexact.model.distribution import Distribution, Losses
    from riskexact.model.errors import RiskError
    from riskexact.model.rules import Rules
    from riskexact.output.numbers import as_decimal, as_fraction
    from riskexact.simulation import simulate_battles, simulate_rolls
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'riskexact' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"riskexact.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
