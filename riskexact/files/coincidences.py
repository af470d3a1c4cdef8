"""TEMPORARY: import from riskexact.files.student_tables."""

from riskexact.files.student_tables import CLASS, SimulatedRows, warnings_for  # TEMPORARY

__all__ = ["CLASS", "SimulatedRows", "warnings_for"]
