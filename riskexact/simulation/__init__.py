"""Dice that are really thrown, and cases listed one by one. It shares no logic with rolls/ or battles/."""
