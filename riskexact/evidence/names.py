"""What a user's name for a field or a column says about its contents, and our own names for a roll's outcomes.

People name the fields of a result and the columns of a table in many ways, such as `attacker_losses`, `defendersLeft`
or `red wins`. A name seldom says everything, but what it does say must never be contradicted. A check that read
`attacker_losses` as the survivors could pass a wrong program, and fail a right one.
"""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from riskexact.game.rules import Losses

ATTACKER, DEFENDER = 0, 1
Counted = Literal["losses", "survivors", "wins", "dice", "armies at the start"]

PLACES = 5  # decimal places of each figure in the table that `riskexact report` prints
HALF_UNIT = Fraction(1, 2 * 10**PLACES)

_SIDE = re.compile(r"\b(?:(?P<attacker>a\b|atk|att(?!empt|r))|d\b|def(?!eat|ault))")
# In a name such as `aloss` or `pdef`, nothing marks where the second word begins.
_JOINED_WORD = re.compile(
    r"\b(a|d|n|p|attack(?:ers?|ing)?|att|atk|defend(?:ers?|ing)?|defen[cs]e|def)"
    r"(?=los|left|win|won|dea[dt]|casual|surv|remain|alive|kill|def|att)"
)
_WORDS: dict[Counted, str] = {
    "wins": r"win|won|kills|hits|victor|success|conquer|score|points|inflict|dealt|hold|held",
    "losses": r"los[eist]|casual|cas\b|killed|destroy|eliminat|removed|dead|death|fail|defeat|wiped",
    "survivors": r"left|surv|remain|alive|after",
    "dice": r"(?:dice|die\b|rolls?|throws?)(?! result| odds| prob| chance)",
    "armies at the start": r"start|initial|before",
}
_CAUSED_BY = re.compile(r"\b(?:killed|destroyed|eliminated|removed|defeated) by\b|\binflict|\bdealt")
_AT_THE_END = re.compile(r"\b(?:end|final)\b(?! odds| prob| chance)")


class NameSays(NamedTuple):
    """The side and the quantity that a name states. Each is None if the name does not state it."""

    side: int | None
    counted: Counted | None

    def allows(self, side: int, counted: Counted) -> bool:
        """Return whether something with this name may be read as this quantity of this side."""
        if self.counted == "wins" and counted == "losses":  # the pairs that one side wins, the other side loses
            return self.side != side
        return self.side in (None, side) and self.counted in (None, counted)


@lru_cache(maxsize=1024)
def what_name_says(name: str) -> NameSays:
    """Return the side and the quantity that a name states. If it mentions two of either, the first counts.

    >>> what_name_says("defendersLeft"), what_name_says("red wins")
    (NameSays(side=1, counted='survivors'), NameSays(side=None, counted='wins'))
    """
    words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name[:200])).lower()
    words = _JOINED_WORD.sub(r"\1 ", words)
    side = None
    if mention := _SIDE.search(words):
        side = ATTACKER if mention["attacker"] else DEFENDER
    elif re.search(r"\b(?:hold|held)", words):  # only a defender holds
        side = DEFENDER
    cause = _CAUSED_BY.search(words)
    if cause and mention and cause.start() < mention.start():  # as in `killed_by_attacker`
        return NameSays(side, "wins")
    found = {counted: re.search(rf"\b(?:{pattern})", words) for counted, pattern in _WORDS.items()}
    places = {counted: match.start() for counted, match in found.items() if match}
    if len(places) > 1:
        places.pop("dice", None)  # in `roll_losses` the roll only says when
    if places:
        return NameSays(side, min(places, key=places.__getitem__))
    return NameSays(side, "survivors" if _AT_THE_END.search(words) else None)


def headings(pairs: int) -> dict[Losses, str]:
    """Return the heading that `riskexact report` gives each outcome of a roll, with the attacker's best outcome first.

    A side that wins every pair gives its name to the outcome, and an even split is a draw. Any other outcome is headed
    by the pairs that each side won.

    >>> list(headings(2).values()), list(headings(3).values())
    (['Attacker', 'Draw', 'Defender'], ['Attacker', '2-1', '1-2', 'Defender'])
    """
    names = {Losses(pairs - won, won): f"{won}-{pairs - won}" for won in range(pairs, -1, -1)}
    names |= {Losses(0, pairs): "Attacker", Losses(pairs, 0): "Defender"}
    if pairs % 2 == 0:
        names[Losses(pairs // 2, pairs // 2)] = "Draw"
    return names
