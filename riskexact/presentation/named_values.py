"""An author's own results: a dict of values, a dict of such dicts, or a DataFrame."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError


class NamedValues(NamedTuple):
    """Single values, each with its name."""

    values: Mapping[Hashable, Any]


class OwnTable(NamedTuple):
    """Rows of values. The first `labels` columns say what a row is about."""

    headings: Sequence[Hashable]
    rows: Sequence[Sequence[Any]]
    labels: int
    across: Hashable = None  # what the other headings are


def as_result(given: Any) -> object:
    """A dict or a DataFrame as one of the above. Any other result stays as it is."""
    if not (isinstance(given, dict) or hasattr(given, "iloc")) or isinstance(given, type):
        return given
    if not len(given):
        raise RiskError("there is nothing to show in an empty dict or DataFrame")
    if not isinstance(given, dict):
        return _from_frame(given.to_frame() if given.ndim == 1 else given)
    if not any(isinstance(value, Mapping) for value in given.values()):
        return NamedValues(given)
    if not all(isinstance(value, Mapping) for value in given.values()):
        raise RiskError("give a dict of single values, or a dict of rows that are all dicts, but not a mixture")
    columns = list(dict.fromkeys(column for row in given.values() for column in row))
    return OwnTable([None, *columns], [[name, *map(row.get, columns)] for name, row in given.items()], labels=1)


def _from_frame(frame: Any) -> OwnTable:
    """Its index is left out if it only numbers the rows."""
    index = frame.index
    names = [] if index.names == [None] and list(index) == list(range(len(frame))) else list(index.names)
    labels = [list(label) if len(names) > 1 else [label][: len(names)] for label in index]
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = [[*label, *row] for label, row in zip(labels, cells)]
    return OwnTable([*names, *frame.columns], rows, len(names), frame.columns.name)
