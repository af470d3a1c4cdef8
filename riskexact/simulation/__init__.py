"""Dice that are thrown at random, and cases that are listed one by one.

This folder compares dice with code of its own, and not with that of rolls/ or battles/, so that it can check them.
"""
