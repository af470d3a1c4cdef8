"""TEMPORARY: import from riskexact.rolls.symbolic_sides, and delete this file."""

from riskexact.rolls.symbolic_sides import validity as validity
from riskexact.rolls.symbolic_sides import validity_of as validity_of
