"""Whole battles, exactly. The definition is in chain.py and results.py."""
