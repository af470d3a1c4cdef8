"""The files that a name stands for."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from riskexact.core.identity import FileId, file_id


class Listed(NamedTuple):
    """A file to check, or a name with the reason why it cannot be checked."""

    path: str
    fault: str | None = None


def files_in(path: str) -> list[Listed]:
    """The file itself, or every file in the folder and below it that is not hidden. Links are followed."""
    if "\0" in path:
        return [Listed(path, "no file has such a name")]
    if path == "-" or not os.path.isdir(path):
        return [Listed(path)]
    return list(_walk(path)) or [Listed(path, "the folder has no files")]


def _walk(top: str) -> Iterator[Listed]:
    """Each folder is entered once, so links that form a loop do no harm."""
    waiting, entered = [top], set[FileId]()
    while waiting:
        folder = waiting.pop()
        try:
            if (identity := file_id(os.stat(folder), folder)) in entered:
                continue
            entered.add(identity)
            paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not name.startswith(".")]
        except OSError as error:
            yield Listed(folder, f"the folder was not checked: {error.strerror}")
            continue
        waiting += reversed([path for path in paths if os.path.isdir(path)])
        for path in paths:
            if os.path.isfile(path) or not os.path.exists(path):  # to open a broken link gives the reason
                yield Listed(path)
            elif not os.path.isdir(path):  # to open a pipe could wait for ever
                yield Listed(path, "it is a pipe or a device; name it on its own to read it")
