"""Whole battles, exactly.

Read process.py first, which defines a battle, then battle.py and fights.py, which define its results.
methods.py estimates the work, and sends large battles to the fast paths in fast/.
"""
