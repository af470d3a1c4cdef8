"""Marking a class's exercise: running each student's program, and judging the table that it prints.

Start with `marks`. It finds the students with `submissions`, runs their programs with `running` and `supervisor`, and
judges the output with `criteria`.
"""
