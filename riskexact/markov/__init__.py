"""Absorbing Markov chains and backward induction. Nothing here knows about Risk."""
