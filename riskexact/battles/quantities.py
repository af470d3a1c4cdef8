"""TEMPORARY: import from battles.process, and delete this file."""

from riskexact.battles.process import QUANTITIES, Quantity, exact_values, read_quantity

__all__ = ["QUANTITIES", "Quantity", "exact_values", "read_quantity"]
