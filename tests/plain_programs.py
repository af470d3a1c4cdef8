"""Dice code as people write it, with switches for its usual mistakes."""

import random


def losses(attack, defend, beats=lambda a, d: a > d, order=lambda dice: sorted(dice, reverse=True), pairs=9):
    wins = [beats(a, d) for a, d in zip(order(attack), order(defend))][:pairs]
    return wins.count(False), wins.count(True)


def roll(rng, attack=3, defend=2, low=1, high=6, **how):
    return losses(*([rng.randint(low, high) for _ in range(count)] for count in (attack, defend)), **how)


def battle(rng, a=6, d=5, home=0, **how):
    lost = won = 0
    while a - lost > home and won < d:
        i, j = roll(rng, min(3, a - lost - home), min(2, d - won), **how)
        lost, won = lost + i, won + j
    return lost, won


def shuffled_die():
    faces = [1, 2, 3]
    random.shuffle(faces)
    return faces[0]
