"""Checks of dice code: calling it, reading what it returns, and explaining what it gets wrong."""
