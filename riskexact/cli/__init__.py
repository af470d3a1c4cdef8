"""The command line, which is a thin layer over the public API.

commands.py declares each command, with the classes and helpers of declarations.py. parser.py builds the parser and the
help from those declarations, and main.py runs the command that was parsed. None of them imports sympy or networkx until
it is needed.
"""
