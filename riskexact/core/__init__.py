"""What every other part shares: errors, exact numbers, distributions, limits and progress."""
