"""The vocabulary that every other part shares: dice, rules, distributions, limits and errors."""
