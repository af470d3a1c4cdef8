"""Text set in columns."""

from collections.abc import Iterator, Sequence


def aligned(headings: Sequence[str], rows: Sequence[Sequence[str]], is_words: Sequence[bool]) -> Iterator[str]:
    """The lines of a table with a rule under its headings. Words stand to the left, and figures to the right."""
    widths = [max(map(len, cells)) for cells in zip(headings, *rows)]
    layout = "  ".join(f"{{:{'<' if words else '>'}{width}}}" for width, words in zip(widths, is_words))
    return (layout.format(*row).rstrip() for row in [headings, ["-" * width for width in widths], *rows])
