"""Why a function cannot be proved."""

from enum import Enum, auto

from riskexact.core import limits
from riskexact.core.budget import Cost


class Kind(Enum):
    """What a caller can do about an obstacle."""

    PATHS = auto()  # there are too many, and hidden dice may need fewer
    INSPECTION = auto()  # the function can tell a hidden die from a number, so only real faces will do
    UNSORTED = auto()  # the function looks at its dice in the order drawn after sorting them, so sorting must fork
    STATE = auto()  # the function does not repeat itself, which puts its other proofs in doubt too
    FIXED_SEED = auto()  # the function seeds its generator alike on each call
    ENDLESS = auto()  # a call went on drawing, and had to be stopped
    OTHER = auto()


class Obstacle(Exception):
    """Something that stands in the way of a proof. Its text completes "cannot follow this function: ..."."""

    def __init__(self, reason: str, kind: Kind = Kind.OTHER) -> None:
        super().__init__(reason)
        self.kind = kind


def most_paths() -> int:
    """How many paths the budget allows. Each is run with hidden dice and again with real ones, and is kept."""
    return Cost(seconds=0.0006, megabytes=0.002).affordable


def too_many_paths(most: int) -> Obstacle:
    if most < most_paths():
        return Obstacle("it has too many paths for a quick proof", Kind.PATHS)
    return Obstacle(str(limits.WORK.refusal(f"it has too many paths, over {most:,}")), Kind.PATHS)


def too_many_draws() -> Obstacle:
    return Obstacle(str(limits.PROOF_DRAWS.refusal("it has too many paths, perhaps from a loop that re-rolls")))


def too_many_at_once() -> Obstacle:
    return Obstacle(str(limits.PROOF_DRAWS.refusal("it draws more numbers than that at once")))


def too_many_questions() -> Obstacle:
    return Obstacle(str(limits.PROOF_DRAWS.refusal("with hidden dice it draws and compares more often than that")))


def uses_unsorted_dice() -> Obstacle:
    return Obstacle("it uses its dice both sorted and as they were drawn", Kind.UNSORTED)


def not_repeatable() -> Obstacle:
    return Obstacle(
        "it is not repeatable: given the same random choices it did something else, so it keeps state "
        "or uses randomness that a proof cannot see",
        Kind.STATE,
    )


def draws_a_float() -> Obstacle:
    return Obstacle("it draws a float, and floats have too many values to follow")
