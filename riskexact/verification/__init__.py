"""Trials held against the exact answers: the checked report, proofs, and other people's files."""
