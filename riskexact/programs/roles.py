"""Which side each of a program's draws belongs to, found by experiment.

A program may draw its dice in any order, and may draw some that it does not use. But a higher
attacking die can only help the attacker, and a higher defending die can only help the defender.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import combinations
from math import sqrt
from random import Random
from typing import NamedTuple

from riskexact.programs.proofs.replay import Replay, random_scripts
from riskexact.programs.proofs.scripts import Fork

_EXPERIMENTS = 300  # for each draw


class Role(Enum):
    ATTACK = auto()
    DEFEND = auto()
    UNUSED = auto()  # it never changed the outcome
    UNCLEAR = auto()


class Reading(NamedTuple):
    """The places, among the draws of one roll, of the attacker's dice and of the defender's."""

    attack: tuple[int, ...]
    defend: tuple[int, ...]


def roles_of(
    replay: Replay, before: Sequence[int], forks: Sequence[Fork], advantage: Mapping[Hashable, float], is_last: bool
) -> list[Role]:
    """The role of each of the draws that follow the picks `before`. `advantage` ranks outcomes for the attacker.

    Unless the roll `is_last`, a change also shifts the dice of later rolls, so only its trend can be seen.
    """
    rng, roles = Random(len(before)), []
    for place, fork in enumerate(forks):
        helps = hinders = 0
        for experiment in range(_EXPERIMENTS if fork.options > 1 else 0):
            picks = [
                *before,
                *(rng.randrange(each.options) for each in forks),
                *random_scripts()[experiment % len(random_scripts())],
            ]
            results = []
            for pick in sorted(rng.sample(range(fork.options), 2)):
                picks[len(before) + place] = pick
                results.append(advantage.get(replay(picks).outcome))
            if (lower := results[0]) is not None and (higher := results[1]) is not None:
                helps, hinders = helps + (higher > lower), hinders + (higher < lower)
        changes, lead = helps + hinders, abs(helps - hinders)
        if not changes:
            roles.append(Role.UNUSED)
        elif lead < max(3.5 * sqrt(changes), changes / 2 if is_last else 0):
            roles.append(Role.UNCLEAR)
        else:
            roles.append(Role.ATTACK if helps > hinders else Role.DEFEND)
    return roles


def as_used(roles: Sequence[Role]) -> Reading:
    """The draws that are seen to count for each side."""
    return Reading(*(_places(roles, role) for role in (Role.ATTACK, Role.DEFEND)))


def readings(roles: Sequence[Role], attack_dice: int, defend_dice: int) -> Iterator[Reading]:
    """Every way to see so many dice in the draws. An unused draw may be either side's, or nobody's."""
    (attack, defend), unused = as_used(roles), _places(roles, Role.UNUSED)
    if Role.UNCLEAR in roles or not (0 < len(attack) <= attack_dice and 0 < len(defend) <= defend_dice):
        return
    for more_attack in combinations(unused, attack_dice - len(attack)):
        for more_defend in combinations(sorted(set(unused) - set(more_attack)), defend_dice - len(defend)):
            yield Reading(tuple(sorted(attack + more_attack)), tuple(sorted(defend + more_defend)))


def _places(roles: Sequence[Role], role: Role) -> tuple[int, ...]:
    return tuple(place for place, each in enumerate(roles) if each is role)
