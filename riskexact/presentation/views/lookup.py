"""The view for each kind of result."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.presentation.output import Output
from riskexact.presentation.views.base import View

# By name, so that showing a roll does not import what battles need.
_VIEWS = {
    "riskexact.Assault": "decisions.AssaultView",
    "riskexact.Asymptotics": "asymptotics.AsymptoticsView",
    "riskexact.Battle": "battles.BattleView",
    "riskexact.Campaign": "paths.CampaignView",
    "riskexact.Comparison": "comparisons.ComparisonView",
    "riskexact.Defence": "decisions.DefenceView",
    "riskexact.DefencePolicy": "policy_maps.PolicyView",
    "riskexact.Derivation": "derivations.DerivationView",
    "riskexact.Distribution": "values.DistributionView",
    "riskexact.Editions": "editions.EditionsView",
    "riskexact.Formula": "formulas.FormulaView",
    "riskexact.Grid": "grids.GridView",
    "riskexact.JointOrderStatistics": "order_statistics.JointView",
    "riskexact.LongRunDefence": "long_run.LongRunView",
    "riskexact.Losses": "values.ValueView",
    "riskexact.Need": "paths.NeedView",
    "riskexact.NeedTable": "paths.NeedTableView",
    "riskexact.OrderStatistic": "order_statistics.RankView",
    "riskexact.Report": "report.ReportView",
    "riskexact.Roll": "rolls.RollView",
    "riskexact.RollTable": "rolls.RollTableView",
    "riskexact.StopPlan": "decisions.StopView",
    "riskexact.Survivors": "values.ValueView",
    "riskexact.Verification": "verdicts.VerificationView",
    "builtins.int": "values.ValueView",
    "fractions.Fraction": "values.ValueView",
    "networkx.DiGraph": "chains.ChainView",
    "sympy.Expr": "values.ValueView",
}


def view_class(result: object) -> type[View[Any]]:
    """The view of the result's own class, or else of its nearest base class that has one."""
    for kind in type(result).__mro__:
        if name := _VIEWS.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}"):
            module, view = name.split(".")
            found: type[View[Any]] = getattr(import_module(f"riskexact.presentation.views.{module}"), view)
            return found
    raise RiskError(f"{quoted(result)} is not a result that can be shown, such as rx.roll(3, 2) or rx.battle(5, 3)")


def view_of(result: object, output: Output, details: Mapping[str, Any]) -> View[Any]:
    """The result's view, with the options that only its kind takes."""
    kind = view_class(result)
    known = list(inspect.signature(kind).parameters)[2:]
    if unknown := [name for name in details if name not in known]:
        own = f"; its own options are {', '.join(known)}" if known else ""
        raise RiskError(f"this result has no option {quoted(unknown[0])}{own}")
    return kind(result, output, **details)
