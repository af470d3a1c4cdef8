"""The code of a Jupyter notebook as plain Python.

IPython adds its own syntax to Python: magics such as `%timeit`, shell commands such as `!ls`, and questions such as
`roll?`. It turns each into a call of `get_ipython()` and then runs the cell. A cell that begins with `%%` goes as a
whole to that magic, which usually does not run the body as Python: `%%writefile` only saves it, for example.
"""

import ast
import json
import re
import textwrap

# These magics run their code as if they were not there, so what it defines stays defined.
_TRANSPARENT = r"(?:time|capture|prun|debug)\b"
_CELL_MAGIC = re.compile(rf"%%(?P<is_transparent>{_TRANSPARENT})?.*\n?")
_TIMED_STATEMENT = re.compile(r"(?P<start>\s*(?:[^=%!]+=\s*)?)%time\s+(?P<statement>.*)")
_IPYTHON_LINE = re.compile(r"(?P<start>\s*(?:[^=%!?]+=\s*(?=[%!]))?)(?:[%!?,;/].*|[\w.*\[\]-]+\?\??\s*(?:#.*)?)")
_PROMPT = re.compile(r"^(?:>>>|\.\.\.|In \[\d+\]:|\s*\.{3,}:)(?: |$)", re.MULTILINE)


def code_cells(notebook: str) -> list[str]:
    """Return the source of each code cell of a notebook, which is given as the text of its file."""
    return ["".join(cell["source"]) for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code"]


def cell_as_python(cell: str) -> str:
    """Return the Python that IPython would run for a cell, with each line in its place.

    It is empty if IPython would run none of the cell as Python: under a magic such as `%%script`, or
    because of a syntax error.

    >>> print(cell_as_python("%%time\\nroll?\\nSIDES = 6").strip())
    get_ipython()
    SIDES = 6
    """
    code = cell.lstrip()
    if re.match(r">>>|In \[\d+\]:", code):
        cell = _PROMPT.sub("", cell)
    if magic := _CELL_MAGIC.match(code):
        lines_above = cell[: len(cell) - len(code)].count("\n") + 1
        return "\n" * lines_above + cell_as_python(code[magic.end() :]) if magic["is_transparent"] else ""
    lines = textwrap.dedent(cell).split("\n")
    # Python's parser says which line is not Python. A pattern alone would also change a line within a
    # string, or one that goes on with the operator `%`.
    while True:
        try:
            ast.parse("\n".join(lines))
        except SyntaxError as error:
            if not _replace_ipython_line(lines, min(error.lineno or 1, len(lines)) - 1):
                return ""
        else:
            return "\n".join(lines)


def _replace_ipython_line(lines: list[str], faulty: int) -> bool:
    """Replace the line of IPython's own syntax that caused an error, and return whether there was one.

    Python may report the error further down, as for a shell command with an open quote or bracket.
    """
    for place in (faulty, *range(faulty)):
        if timed := _TIMED_STATEMENT.fullmatch(lines[place]):
            lines[place] = timed["start"] + timed["statement"]
            return True
        if own := _IPYTHON_LINE.fullmatch(lines[place]):
            last = place
            while lines[last].endswith("\\") and last + 1 < len(lines):
                last += 1
            lines[place : last + 1] = [own["start"] + "get_ipython()", *[""] * (last - place)]
            return True
    return False
