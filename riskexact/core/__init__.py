"""What every other folder shares: errors, input checks, exact numbers, distributions, limits, progress and files."""
