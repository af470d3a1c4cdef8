"""Whether the faces in a log are those of fair dice."""

from collections import Counter
from collections.abc import Hashable, Iterator
from fractions import Fraction
from typing import NamedTuple

from riskexact.evidence.side_by_side import Chances
from riskexact.files.readers.logs import Tally
from riskexact.files.readers.subjects import Subject
from riskexact.files.readers.trials import SIDES
from riskexact.game.dice import Pool
from riskexact.game.rules import Hand
from riskexact.rolls.ranked_dice import order_statistic

_RANKS = {1: "highest", 2: "second highest", 3: "third highest"}


class Faces(NamedTuple):
    """Counts of faces, and the chances that they should follow."""

    side: int
    name: str
    counts: Counter[Hashable]
    chances: Chances
    are_alike: bool  # whether the faces are identically distributed, or the chances are only their means


def faces_in(tally: Tally, subject: Subject) -> Iterator[Faces]:
    """Each side's faces, or if only its highest dice are logged, those of each rank."""
    for (side, rank), counts in sorted(tally.faces.items(), key=lambda item: (item[0].side, item[0].rank or 0)):
        hands: Counter[Hand] = Counter()
        for thrown, outcomes in tally.outcomes.items():
            if thrown is not None:
                each = subject.matchups[thrown].matchup
                hands[(each.attack, each.defend)[side]] += outcomes.total()
        if not hands:
            continue
        if rank is None:
            are_alike = len({die for hand in hands for die in hand.dice}) == 1
            yield Faces(side, f"the {SIDES[side]}'s faces", counts, _of_any_die(hands), are_alike)
        else:
            law = order_statistic(Pool(next(iter(hands)).dice), rank).distribution
            yield Faces(
                side, f"the {SIDES[side]}'s {_RANKS.get(rank, f'rank {rank}')} dice", counts, law.unreduced, True
            )


def _of_any_die(hands: Counter[Hand]) -> Chances:
    """The chance of each face on a die picked at random from all that were thrown, since a log may have sorted them."""
    dice = sum(len(hand.dice) * times for hand, times in hands.items())
    chances: Counter[int] = Counter()
    for hand, times in hands.items():
        for die in hand.real_dice:
            chances.update({face: Fraction(weight * times, die.total * dice) for face, weight in die.weights.items()})
    return dict(sorted(chances.items()))
