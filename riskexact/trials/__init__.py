"""Dice really thrown, and tests of what they showed. Nothing here uses the exact engine."""
