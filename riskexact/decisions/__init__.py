"""The best way to fight: when to stop, which stack to roll from, where to put defenders, and how to play a turn.

Each decision is solved exactly, by backward induction on a process. methods.py estimates the work, and refuses it.
"""
