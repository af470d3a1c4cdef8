"""Telling whether two names lead to the same file."""

import os
from collections.abc import Container

FileId = tuple[int, int] | str


def file_id(status: os.stat_result, path: str) -> FileId:
    """Return what tells a file from all others, whichever name or link leads to it.

    Some network drives give their files no numbers, and then it is the real path.
    """
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def is_among(path: str, files: Container[FileId]) -> bool:
    """Return whether the name leads to one of these files."""
    return os.path.isfile(path) and file_id(os.stat(path), path) in files
