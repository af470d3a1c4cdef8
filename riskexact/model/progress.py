"""A progress bar for work that turns out to be long."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """The same steps, with a bar on standard error if that is a terminal and they take two seconds."""
    if sys.stderr is None or not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=label, total=total, delay=2, leave=False, unit=" steps")
