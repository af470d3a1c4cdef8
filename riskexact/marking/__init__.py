"""Marking the exercise: running a class's programs, and judging the tables that they print."""
