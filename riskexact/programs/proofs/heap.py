"""Every object of the process that can hold another."""

import gc
import sys
from typing import Any


def heap() -> list[Any]:
    """What the garbage collector tracks, including what `gc.freeze` has hidden from its list."""
    things = gc.get_objects()
    if not gc.get_freeze_count() or any(thing is sys.modules for thing in things):  # Python 3.12 freezes a few itself
        return things
    found: dict[int, Any] = {}
    waiting = [*things, sys.modules]
    while waiting:
        new = {id(thing): thing for thing in waiting if id(thing) not in found and gc.is_tracked(thing)}
        found |= new
        waiting = gc.get_referents(*new.values())
    return list(found.values())
