"""Checks of other people's files: reading their rows, and a verdict on each."""
