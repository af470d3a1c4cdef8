"""Replacing a method of a class that is written in C. This is the only code that writes into CPython's types.

NumPy's classes refuse setattr. The other way to reach a generator, wherever the program keeps it,
would be to swap it for a stand-in in every object, and that could not be fully undone.
"""

import ctypes
import gc
import sys
from typing import Any

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


def is_immutable(owner: type) -> bool:
    return bool(owner.__flags__ & _IMMUTABLE)


def replace_method(owner: type, name: str, method: object) -> None:
    (attributes,) = gc.get_referents(vars(owner))
    replaced, attributes[name] = attributes[name], method
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    del replaced  # only now, since Python's caches pointed to it


def can_replace(instance: Any, name: str) -> bool:
    """Whether that is safe on this Python, and is seen to work and to be undone on this method."""
    has_one_lock = getattr(sys, "_is_gil_enabled", lambda: True)()  # or another thread could see half of the change
    if sys.implementation.name != "cpython" or not has_one_lock or not hasattr(ctypes, "pythonapi"):
        return False
    owner = type(instance)
    real, before = vars(owner)[name], getattr(instance, name)  # which fills the cache of methods
    if [type(each) for each in gc.get_referents(vars(owner))] != [dict]:
        return False
    replace_method(owner, name, property(lambda _: can_replace))
    is_replaced = getattr(instance, name) is can_replace
    replace_method(owner, name, real)
    return is_replaced and getattr(instance, name) == before
