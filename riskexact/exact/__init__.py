"""The exact engine: order statistics, rolls, chains, battles and formulas."""
