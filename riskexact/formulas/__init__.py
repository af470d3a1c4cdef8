"""Formulas for battles in the number of armies, their limits for large battles, and tools for any exact formula.

recurrences.py has the mathematics of the closed forms, and closed_forms.py their public functions. long_run.py and
asymptotics.py treat large battles. thresholds.py proves where an inequality holds, and sweeps.py tabulates a formula.
methods.py refuses the questions that have no formula or are too large.
"""
