"""Telling a program's own code from that of Python, NumPy and riskexact, which a proof trusts."""

import os
import sys
from functools import lru_cache
from pathlib import Path

_PYTHON = Path(os.__file__).parent


def is_library(filename: str | None) -> bool:
    """Whether the code in this file is trusted. A module without a file is built into Python."""
    if filename is None or filename.startswith("<frozen "):
        return True
    return _is_in(filename, getattr(sys.modules.get("numpy"), "__file__", None))


@lru_cache(maxsize=4096)
def _is_in(filename: str, numpy: str | None) -> bool:
    folders = Path(filename).parents
    if _PYTHON in folders and not {"site-packages", "dist-packages"} & set(Path(filename).relative_to(_PYTHON).parts):
        return True
    return Path(__file__).parents[2] in folders or (numpy is not None and Path(numpy).parent in folders)
