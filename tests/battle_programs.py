"""Programs for a whole battle, right and wrong, in the styles that people write. They return the survivors."""

import enum
import random
import secrets
from dataclasses import dataclass

import numpy as np
from plain_programs import losses
from roll_programs import GENERATOR, compared_in_numpy, d6
from roll_programs import plain as plain_roll


def fought(roll, dice=lambda a, d: (min(a, 3), min(d, 2))):
    def battle(a, d):
        while a > 0 and d > 0:
            lost, won = roll(*dice(a, d))
            a, d = a - lost, d - won
        return a, d

    return battle


def plain(a, d):
    while a > 0 and d > 0:
        red = sorted((random.randint(1, 6) for _ in range(min(3, a))), reverse=True)
        blue = sorted((random.randint(1, 6) for _ in range(min(2, d))), reverse=True)
        for x, y in zip(red, blue):
            if x > y:
                d -= 1
            else:
                a -= 1
    return a, d


def recursive(a, d, rng=None):
    if not isinstance(a, int):
        raise TypeError(f"armies cannot be {type(a)}")
    if rng is None or not a or not d:
        return a, d
    blue, red = ([rng.choice((1, 2, 3, 4, 5, 6)) for _ in range(n)] for n in (min(d, 2), min(a, 3)))
    while red and blue:
        x, y = max(red), max(blue)
        red.remove(x)
        blue.remove(y)
        a, d = a - (x <= y), d - (x > y)
    return recursive(a, d, rng)


class Side(enum.Enum):
    ATTACK, DEFENCE = 1, 2


@dataclass
class Army:
    side: Side
    size: int

    def throw(self):
        most = 3 if self.side is Side.ATTACK else 2
        return [secrets.randbelow(6) + 1 for _ in range(min(self.size, most))]


def with_objects(a, d):
    red, blue = Army(Side.ATTACK, a), Army(Side.DEFENCE, d)
    while red.size and blue.size:
        lost, won = losses(red.throw(), blue.throw())
        red.size, blue.size = red.size - lost, blue.size - won
    return [red.size, blue.size]


def numpy_loop(a, d):
    armies = np.array([a, d])
    while armies.all():
        armies -= compared_in_numpy(*(np.random.randint(1, 7, size=n) for n in np.minimum(armies, [3, 2])))
    return armies


def numpy_negated(a, d):
    while a and d:
        pairs = min(a, d, 2)
        red, blue = (-np.sort(-GENERATOR.integers(1, 7, n))[:pairs] for n in (min(a, 3), min(d, 2)))
        won = np.count_nonzero(red > blue)
        a, d = a - pairs + won, d - won
    return a, d


def checks_its_dice(a, d):
    dice = d6(a + d)
    assert all(isinstance(die, int) for die in dice)
    return losses(dice[:a], dice[a:])


PROVED = {each.__name__: each for each in (plain, recursive, with_objects, numpy_loop, numpy_negated)}


def ties_to_the_attacker(a, d):
    blue = d6(d)
    return losses(d6(a), blue, beats=lambda red, blue: red >= blue)


def tie_costs_nobody(a, d):
    pairs = list(zip(sorted(d6(a), reverse=True), sorted(d6(d), reverse=True)))
    return sum(red < blue for red, blue in pairs), sum(red > blue for red, blue in pairs)


def numpy_roll(a, d):
    return compared_in_numpy(GENERATOR.integers(1, 7, a), GENERATOR.integers(1, 7, d))


def three_sixes_lose(a, d):
    red, blue = d6(a), d6(d)
    return (min(a, d), 0) if red == [6, 6, 6] else losses(red, blue)


def counts_its_dice_once(a, d):
    return fought(plain_roll, lambda *_: (min(a, 3), min(d, 2)))(a, d)


def leaves_one_at_home(a, d):
    left, defenders = plain(a - 1, d)
    return left + 1, defenders


def one_roll_only(a, d):
    lost, won = losses(d6(min(a, 3)), d6(min(d, 2)))
    return a - lost, d - won


def returns_losses(a, d):
    left, defenders = plain(a, d)
    return a - left, d - defenders


def float_roll(a, d):
    return losses(*([int(random.random() * 6) for _ in range(n)] for n in (a, d)), order=list)


# The smallest battle that is wrong, and the known mistake, if it is one.
WRONG = {
    "ties": (fought(ties_to_the_attacker), (1, 1), "ties go to the attacker"),
    "ties are rolled again": (fought(tie_costs_nobody), (1, 1), "a tie costs nobody"),
    "full dice": (fought(numpy_roll, lambda a, d: (3, 2)), (1, 1), "full dice are rolled whatever the armies"),
    "crossed dice": (fought(numpy_roll, lambda a, d: (min(a, 3), min(a, 2))), (1, 2), "the defender's dice are count"),
    "two dice at most": (fought(plain_roll, lambda a, d: (min(a, 2), min(d, 2))), (3, 1), "the wrong number of dice"),
    "three sixes": (fought(three_sixes_lose), (3, 1), None),
    "dice counted once": (counts_its_dice_once, (1, 2), "the dice are counted once"),
    "the board's count": (leaves_one_at_home, (1, 1), "the army at home is counted among the attackers"),
    "no loop": (one_roll_only, (1, 2), None),
    "losses": (returns_losses, (1, 1), "it returns the attacker's and the defender's losses; give returns='losses'"),
    "unsorted floats": (fought(float_roll), (1, 2), "the dice are compared unsorted"),
}
