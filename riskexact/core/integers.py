"""The one type of big integer: gmpy2's where the extra `fast` is installed, else Python's."""

import math
from collections.abc import Callable
from decimal import Decimal
from importlib import import_module
from typing import Any


def _gmpy2() -> Any:
    try:
        return import_module("gmpy2")
    except ImportError:
        return None


_GMPY2 = _gmpy2()
HAS_GMPY2 = _GMPY2 is not None
big: Callable[[int], int] = _GMPY2.mpz if HAS_GMPY2 else int


def gcd(first: int, second: int) -> int:
    """The greatest common divisor. Python's own takes quadratic time."""
    return int(_GMPY2.gcd(first, second)) if HAS_GMPY2 else math.gcd(first, second)


def digits(number: int) -> str:
    """The integer in decimal digits, however many. `str` refuses over 4,300 for Python's own integers."""
    return str(big(int(number)) if HAS_GMPY2 else Decimal(int(number)))
