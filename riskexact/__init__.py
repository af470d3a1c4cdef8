"""Exact, symbolic probabilities for the dice of Risk.

>>> import riskexact as rx
>>> rx.roll("3d6", "2d6")[0, 2]
1445/3888
>>> rx.as_decimal(rx.battle(10, 10).win_probability)
'0.56759'
"""

import lazy_loader

__version__ = "1.0.0"

# __init__.pyi lists the public names. Each is imported when it is first used, because sympy alone takes many times
# longer to import than the rest of the package, and `--help` and the simulator do not need it.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
