"""TEMPORARY: import from battles.policies, and delete this file."""

from riskexact.battles.policies import DefencePolicy

__all__ = ["DefencePolicy"]
