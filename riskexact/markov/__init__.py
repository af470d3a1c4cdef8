"""Processes and their solvers, and absorbing Markov chains. Nothing here knows about Risk."""
