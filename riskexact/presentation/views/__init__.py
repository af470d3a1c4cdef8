"""The views, which say what is shown of each kind of result. Start with base.py."""
