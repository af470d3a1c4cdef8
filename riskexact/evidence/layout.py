"""The columns of the report's table, which `report` prints and `verify` reads."""

from fractions import Fraction

from riskexact.game.armies import Losses

PLACES = 5
HALF_UNIT = Fraction(1, 2 * 10**PLACES)


def headings(pairs: int) -> dict[Losses, str]:
    """Each outcome's heading, the attacker's best first. Between the ends, the pairs that each side won."""
    names = {Losses(pairs - won, won): f"{won}-{pairs - won}" for won in range(pairs, -1, -1)}
    names |= {Losses(0, pairs): "Attacker", Losses(pairs, 0): "Defender"}
    if pairs % 2 == 0:
        names[Losses(pairs // 2, pairs // 2)] = "Draw"
    return names
