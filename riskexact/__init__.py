"""Exact, symbolic probabilities for the dice of Risk.

>>> import riskexact as rx
>>> rx.roll("3d6", "2d6")[0, 2]
1445/3888
>>> rx.as_decimal(rx.battle(10, 10).win_probability)
'0.56759'
"""

__version__ = "1.0.0"

_homes: dict[str, str] = {}


def __getattr__(name: str) -> object:
    """Import a public name when it is first used: sympy alone takes many times longer than all the rest."""
    from importlib import import_module

    if name == "__all__":
        return sorted(_public())
    if name not in _public():
        raise AttributeError(f"module 'riskexact' has no attribute {name!r}")
    return getattr(import_module(_public()[name]), name)


def __dir__() -> list[str]:
    return [*sorted(_public()), "__version__"]


def _public() -> dict[str, str]:
    """The module of each name that __init__.pyi lists."""
    if not _homes:
        import ast

        stub = ast.parse(__loader__.get_data(__file__.rpartition(".")[0] + ".pyi"))
        _homes.update(
            {a.name: line.module for line in stub.body if isinstance(line, ast.ImportFrom) for a in line.names}
        )
    return _homes
