"""Markov decision processes and absorbing Markov chains, solved exactly. Nothing here knows about Risk.

Read processes.py first. It defines a process, and the integer arithmetic that the solvers share.
"""
