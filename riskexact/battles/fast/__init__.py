"""Fast paths for large battles. battles/methods.py and battles/grids.py say when each is used.

Tests check each fast path against the plain method that defines the answer.
"""
