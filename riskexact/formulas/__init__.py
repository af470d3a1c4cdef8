"""Closed forms in the number of armies."""
