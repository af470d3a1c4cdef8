"""TEMPORARY: import FEWER_SYMBOLS and formulas_cost from riskexact.rolls.methods, and delete this file."""

from riskexact.rolls.methods import FEWER_SYMBOLS
from riskexact.rolls.methods import formulas_cost as formulas_cost

SMALLER = FEWER_SYMBOLS
