"""The vocabulary of Risk: dice and their notation, rules and editions, tactics, questions, and the board.

These modules describe what a user asked, in checked and immutable form. They work out no chances.
"""
