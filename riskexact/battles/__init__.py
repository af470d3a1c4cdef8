"""Whole battles, exactly. Start with process.py and fights.py."""
