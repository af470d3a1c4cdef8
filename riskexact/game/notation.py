"""Reading pools of dice. Text is matched against patterns and never evaluated."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.game.dice import AnyDie, AnyNumber, Die, Pool, SymbolicDie
from riskexact.game.variables import die_of

PoolLike: TypeAlias = str | int | Sequence[Any] | Pool

_FORMS = "write dice as 3d6, d8+2d6, 8,6,6, 3dn, 2d{2,3,4,5,6,6} or 3d6r1"
_FLAGS = re.ASCII | re.IGNORECASE
_SIDES = re.compile(r"c\((\d+(?:,\d+)*)\)|\[(\d+(?:,\d+)*)\]|(\d+(?:,\d+)+)", _FLAGS)
_TERM = re.compile(r"(\d*)d(?:(\d+)|\{(-?\d+(?:,-?\d+)*)\}|([a-z]))((?:r-?\d+)*|(?:ro-?\d+)*)", _FLAGS)
_BONUS = re.compile(r"d.*[+-]\d+(?![^{]*\})(?=$|\+)", _FLAGS)


def bare_count(written: object) -> int | None:
    """The number of dice, if that is all that was written."""
    if isinstance(written, str) and re.fullmatch(r"[+-]?\d{1,15}", written.strip(), re.ASCII):
        written = int(written.strip())  # which strips more than int() does
    if inputs.is_whole(written):
        return inputs.whole(written, "a number of dice", 1, limits.DICE)
    return None


def any_number(written: object) -> AnyNumber | None:
    """The pool, if a letter gives its number of dice.

    >>> any_number("k d6").count, any_number("3dn")
    (k, None)
    """
    text = "".join(written.split()) if isinstance(written, str) and len(written) <= limits.NOTATION.most else ""
    if not (re.fullmatch(r"[a-z]d[^+]+", text, _FLAGS) and _TERM.fullmatch(text[1:])):
        return None
    return AnyNumber(read_pool(str(written).lstrip()[1:]).dice, inputs.symbol(text[0]))


def read_pool(written: object, usual: Pool | None = None) -> Pool:
    """The pool that a user wrote. A bare count means so many of the `usual` dice, or of d6.

    >>> print(read_pool("6, 8, 6"), read_pool("2D6 + d8"), read_pool([8, 6, 6]), read_pool(3))
    d8+2d6 d8+2d6 d8+2d6 3d6
    """
    if isinstance(written, Pool):
        return written
    if count := bare_count(written):
        return (usual or Pool.of([Die.with_sides(6)])).resized(count)
    if isinstance(written, str):
        return Pool.of(_read_text(written))
    if isinstance(written, list | tuple):
        limits.DICE.check(len(written))
        return Pool.of(_read_item(item) for item in written)
    if hasattr(written, "pspace"):
        return Pool.of([die_of(written)])
    raise RiskError(f"{quoted(written)} is not a pool of dice; {_FORMS}")


def _read_item(item: object) -> AnyDie:
    if (sides := inputs.symbol(item)) is not None:
        return SymbolicDie(sides)
    if hasattr(item, "free_symbols") and not inputs.is_whole(item):
        return die_of(item)
    return Die.with_sides(inputs.whole(item, "the sides of a die in a list", 1, limits.FACES))


def _read_text(written: str) -> list[AnyDie]:
    limits.NOTATION.check(len(written))
    if re.search(r"\d{16}", written):
        raise limits.FACE_VALUE.refusal(f"{quoted(written)} holds a far larger number")
    text = "".join(written.split())
    if re.search(r"\d\s+\d", written):  # "3d6 6" must not become 3d66
        raise RiskError(f"{quoted(written)} has two numbers with only a space between; {_FORMS}")
    if listed := _SIDES.fullmatch(text):
        sides = "".join(listed.groups("")).split(",")
        limits.DICE.check(len(sides))
        return [Die.with_sides(int(number)) for number in sides]
    dice: list[AnyDie] = []
    for term in text.split("+"):
        if not (match := _TERM.fullmatch(term)):
            raise _unreadable(written, text)
        count = int(match[1] or 1)
        if count == 0:
            raise RiskError(f"{quoted(written)} asks for 0 dice; a side needs at least one, as in 1d6")
        limits.DICE.check(len(dice) + count)
        dice += [_read_die(*match.groups("")[1:])] * count
    return dice


def _read_die(sides: str, faces: str, letter: str, rerolls: str) -> AnyDie:
    if letter and rerolls:
        raise RiskError("no formula here for re-rolls on a die with a letter; 3dn or 3d6r1 would work")
    if letter:
        return SymbolicDie(inputs.symbol(letter))
    die = Die.with_sides(int(sides)) if sides else Die.with_faces(map(int, faces.split(",")))
    again = tuple(sorted(set(map(int, re.findall(r"-?\d+", rerolls)))))
    return replace(die, reroll=again, once="o" in rerolls.lower()) if again else die


def _unreadable(written: str, text: str) -> RiskError:
    if any(map(any_number, text.split("+")[: limits.DICE.most])):
        return RiskError(
            f"{quoted(written)} has a letter for the number of dice, which works only as a whole pool of one roll "
            "or of an order statistic, as in 'roll kd6 2d6'; here give a number, as in 3d6"
        )
    if len(text) < 200 and _BONUS.search(text):
        return RiskError(
            f"{quoted(written)} could mean a bonus on the highest die or on each; say which with "
            "--attack-bonus or --defend-bonus (attack_bonus, defend_bonus in Python): "
            "1 for the highest, 1,1,1 for each of three"
        )
    return RiskError(f"cannot read {quoted(written)} as dice; {_FORMS}")
