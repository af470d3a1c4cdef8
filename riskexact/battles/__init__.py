"""Whole battles, exactly.

Read process.py first, which defines a battle, then battle.py and fights.py, which define its results.
methods.py estimates the work, and sends large battles to the fast paths in fast/.

Dice are called *numbered* if they have no symbol in them, as 3d6 has none and 3dn has one. The *budget* is the limit
on estimated time and memory, in core/budget.py.
"""
