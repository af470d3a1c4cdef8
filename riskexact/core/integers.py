"""The one type of big integer: gmpy2's where the extra `fast` is installed, else Python's."""

from collections.abc import Callable
from importlib import import_module


def _fastest() -> Callable[[int], int]:
    try:
        mpz: Callable[[int], int] = import_module("gmpy2").mpz
    except ImportError:
        return int
    return mpz


big = _fastest()
