"""The code of a Jupyter notebook as plain Python.

IPython adds its own syntax to Python: magics such as `%timeit`, shell commands such as `!ls`, and questions such as
`roll?`. It turns each into a call of `get_ipython()` and then runs the cell. A cell that begins with `%%` goes as a
whole to that magic, which usually does not run the body as Python: `%%writefile` only saves it, for example.

Loading what a script or a notebook defines, without running the rest of it.
"""

import __future__

import ast
import json
import os
import re
import sys
import textwrap
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

import networkx as nx

from riskexact.core.errors import RiskError, quoted
from riskexact.core.files import decoded

# These magics run their code as if they were not there, so what it defines stays defined.
_TRANSPARENT = r"(?:time|capture|prun|debug)\b"
_CELL_MAGIC = re.compile(rf"%%(?P<is_transparent>{_TRANSPARENT})?.*\n?")
_TIMED_STATEMENT = re.compile(r"(?P<start>\s*(?:[^=%!]+=\s*)?)%time\s+(?P<statement>.*)")
_IPYTHON_LINE = re.compile(r"(?P<start>\s*(?:[^=%!?]+=\s*(?=[%!]))?)(?:[%!?,;/].*|[\w.*\[\]-]+\?\??\s*(?:#.*)?)")
_RUN = re.compile(r"""%run\s+(?:-\w+\s+)*(?P<file>"[^"]+"|'[^']+'|\S+).*""")
_RUNNING, _QUOTES = "__run__", "'\""  # the call that stands for `%run`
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
        if lines[place].startswith("%%"):  # below the first line this is an error, which ends the cell
            del lines[place:]
            return True
        if run := _RUN.fullmatch(lines[place]):
            lines[place] = f"{_RUNNING}({run['file'].strip(_QUOTES)!r})"
            return True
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


_CALLABLES = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_DEFINITIONS = ast.Import, ast.ImportFrom, *_CALLABLES
# A constant may call these, since they only compute a value.
_PURE = {"range", "list", "tuple", "set", "frozenset", "dict", "len", "min", "max", "sum", "sorted", "int", "float"}
_PURE |= {"namedtuple", "NamedTuple", "Fraction", "Decimal"}
_EXPLAINING = "try: pass\nexcept NameError as __error__: __left_out__(__error__)"


def definitions_in(path: str | os.PathLike[str]) -> ModuleType:
    """The imports, functions, classes and plain constants of a script or a notebook, as a module.

    Nothing else at its top level is run, so it neither asks for input nor starts its simulation. This is no
    sandbox: imports, decorators, default arguments and the bodies of classes do run.

    Parameters
    ----------
    path : str or path
        A Python file, or a Jupyter notebook that ends in .ipynb.

    Returns
    -------
    module
        A name that other code at the top level sets or changes is left out. A function that then
        needs it raises RiskError, which says so. Set it yourself, as in `script.rng = random.Random()`.

    Raises
    ------
    RiskError
        If the file cannot be read as Python.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (file := pathlib.Path(folder, "risk.py")).write_text("SIDES = 6\\narmies = int(input())")
    ...     definitions_in(file).SIDES
    6
    """
    if not isinstance(path, str | os.PathLike):
        raise RiskError(f"give the name of a script or a notebook, such as 'risk.py', not {quoted(path)}")
    file = Path(path)
    statements = list(_statements(file))
    script = _Script(file, [each.node for each in statements])
    # Dataclasses look their module up, and imports may be of the files beside it.
    sys.modules[script.module.__name__] = script.module
    sys.path.insert(0, folder := str(file.resolve().parent))
    try:
        for each in statements:
            script.take(each)
    finally:
        del sys.modules[script.module.__name__]
        sys.path.remove(folder)
    return script.module


class _Statement(NamedTuple):
    node: ast.stmt
    source: str  # the file, or its cell


def _statements(file: Path) -> Iterator[_Statement]:
    """Yield the statements at the top level of a script, or of each cell of a notebook."""
    try:
        content = file.read_bytes()
        if file.suffix.lower() != ".ipynb":
            yield from (_Statement(node, str(file)) for node in ast.parse(content, file).body)
            return
        cells = list(map(cell_as_python, code_cells(decoded(content))))
    except OSError as error:
        raise RiskError(f"cannot read {file}: {error.strerror}") from None
    except (SyntaxError, ValueError, LookupError, TypeError) as error:
        raise RiskError(f"{file} is neither Python 3 nor a notebook: {error}") from None
    for number, cell in enumerate(cells, 1):
        yield from (_Statement(node, f"{file}, code cell {number}") for node in ast.parse(cell).body)


class _Script:
    """A module that takes a script's statements one by one, and remembers why it left each name out."""

    def __init__(self, file: Path, nodes: list[ast.stmt]) -> None:
        self.module = ModuleType(f"{__name__}.script_{id(self)}")
        self._callables = {node.name: node for node in nodes if isinstance(node, _CALLABLES)}
        later = dropwhile(lambda node: isinstance(node, ast.Import | ast.ImportFrom), nodes)
        self._doubtful = {name for node in later if not isinstance(node, _CALLABLES) for name in _set_by(node)}
        self._names, self._left_out, self._flags = vars(self.module), dict[str, str](), 0
        self._names.update(__file__=str(file), __left_out__=self._explain, __getattr__=self._attribute)
        self._names["__reasons__"] = self._left_out

    def take(self, statement: _Statement) -> None:
        node, source = statement
        place = f"line {node.lineno} of {source}"
        if isinstance(node, ast.Expr) and ast.unparse(node).startswith(f"{_RUNNING}("):
            self._take_from(ast.literal_eval(ast.unparse(node).removeprefix(_RUNNING)))
        elif _is_definition(node) or self._is_constant(node):
            try:
                self._run(statement)
            except Exception as error:
                self._leave_out(node, f"{place} raised {type(error).__name__}: {error}")
        elif isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):  # which no import runs either
            unset = _set_by(node) - self._names.keys()
            self._left_out |= dict.fromkeys(unset, f"it is set only when run as a program, from {place}")
        else:
            self._leave_out(node, f"it is set or changed by code that was not run, from {place}")

    def _take_from(self, name: str) -> None:
        """Take over what another file defines, as IPython's `%run` does."""
        file = Path(self._names["__file__"]).parent / name
        try:
            other = definitions_in(file if file.suffix else file.with_suffix(".py"))
        except RecursionError:
            raise RiskError(f"the notebooks run one another without end, as with %run {name}") from None
        for key, reason in vars(other)["__reasons__"].items():
            self._names.pop(key, None)
            self._left_out[key] = reason
        self._names.update({key: value for key, value in vars(other).items() if not key.startswith("__")})

    def _run(self, statement: _Statement) -> None:
        node, source = statement
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            self._flags |= sum(getattr(__future__, each.name).compiler_flag for each in node.names)
        for function in ast.walk(node):
            if isinstance(function, ast.FunctionDef) and _names_in(function) & {*self._doubtful, *self._left_out}:
                _explain_name_errors(function)
        code = compile(ast.Module([node], []), source, "exec", self._flags, dont_inherit=True)
        exec(code, self._names)

    def _is_constant(self, node: ast.stmt) -> bool:
        if not isinstance(node, ast.Assign | ast.AnnAssign) or _changed_by(node):
            return False
        calls = (each for each in _run_at_once(node) if isinstance(each, ast.Call))
        return all(self._is_pure(call.func) and "key" not in {k.arg for k in call.keywords} for call in calls)

    def _is_pure(self, function: ast.expr) -> bool:
        name = ast.unparse(function)
        is_the_scripts = getattr(self._names.get(name), "__module__", None) == self.module.__name__
        is_pure = name.rpartition(".")[2] in _PURE or name.startswith("math.")
        return is_pure and not is_the_scripts and name.partition(".")[0] not in self._left_out

    def _leave_out(self, node: ast.stmt, reason: str) -> None:
        """A value that the rest of the script would have changed must not stay, or another program would be judged."""
        changed = _changed_by(node) | self._changed_in_calls(node)
        changed = {name for name in changed if not isinstance(self._names.get(name, sys), ModuleType)}
        for name in _bound_by(node) | changed:
            self._names.pop(name, None)
            self._left_out[name] = reason

    def _changed_in_calls(self, node: ast.stmt) -> set[str]:
        """What the script's own functions might change for one another, if this statement called them."""
        uses: nx.DiGraph[ast.stmt] = nx.DiGraph()
        uses.add_node(node)
        for user in (node, *self._callables.values()):
            uses.add_edges_from((user, self._callables[name]) for name in _names_in(user) & self._callables.keys())
        changed = set()
        for called in nx.descendants(uses, node):
            parameters = {each.arg for each in ast.walk(called) if isinstance(each, ast.arg)}
            if parameters & _changed_inside(called) - {"self"}:
                changed |= {name for name in _names_in(node) if isinstance(self._names.get(name), list | dict | set)}
            changed |= _changed_inside(called) - parameters
        # A tally that only its keepers touch may as well start afresh.
        return changed & {name for each in self._callables.values() for name in _names_in(each) - _changed_inside(each)}

    def _explanation(self, name: str) -> str:
        way = f"Set it yourself, as in script.{name} = ..."
        return f"definitions_in left out `{name}`, since {self._left_out[name]}. {way}"

    def _explain(self, error: NameError) -> NoReturn:
        if error.name in self._left_out:
            raise RiskError(self._explanation(error.name)) from error
        raise error

    def _attribute(self, name: str) -> Any:
        raise AttributeError(self._explanation(name) if name in self._left_out else f"the script has no `{name}`")


def _explain_name_errors(function: ast.FunctionDef) -> None:
    """Put the function's body, but for its docstring, into a `try` that explains a missing name."""
    (guard,) = ast.parse(_EXPLAINING).body
    assert isinstance(guard, ast.Try)
    for part in ast.walk(guard):
        ast.copy_location(part, function)
    docstring = function.body[:1] if ast.get_docstring(function) is not None else []
    guard.body, function.body = function.body, [*docstring, guard]


def _is_definition(node: ast.AST) -> bool:
    """Whether it is one, or a `try` around imports that falls back on definitions and literals."""
    if not isinstance(node, ast.Try) or not all(map(_is_definition, node.body)):
        return isinstance(node, _DEFINITIONS)
    rest = [*node.orelse, *node.finalbody, *(line for handler in node.handlers for line in handler.body)]
    return not any(isinstance(each, ast.Call | ast.While) for line in rest for each in _run_at_once(line))


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """The node and its parts, without the insides of functions and classes."""
    yield node
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
        for part in ast.iter_child_nodes(node):
            yield from _run_at_once(part)


def _set_by(node: ast.AST) -> set[str]:
    return _bound_by(node) | _changed_by(node)


def _bound_by(node: ast.AST) -> set[str]:
    """The global names that a statement binds. Those of a comprehension are its own."""
    parts = list(_run_at_once(node))
    own = {id(name) for each in parts if isinstance(each, ast.comprehension) for name in ast.walk(each.target)}
    names = {each.id for each in parts if isinstance(each, ast.Name) and _is_stored(each) and id(each) not in own}
    names |= {(each.asname or each.name).partition(".")[0] for each in parts if isinstance(each, ast.alias)}
    return names | {each.name for each in parts if isinstance(each, ast.FunctionDef | ast.ClassDef)}


def _changed_by(node: ast.AST) -> set[str]:
    """The names of the objects whose items or attributes a statement sets, or whose methods it calls to change them."""
    parts = list(_run_at_once(node))
    targets = [each.value for each in parts if isinstance(each, ast.Subscript | ast.Attribute) and _is_stored(each)]
    changing = re.compile("append|extend|insert|remove|pop.*|clear|sort|reverse|update|add|discard|setdefault")
    targets += [each.value for each in parts if isinstance(each, ast.Attribute) and changing.fullmatch(each.attr)]
    return {re.split(r"\W", ast.unparse(target))[0] for target in targets}


def _changed_inside(definition: ast.AST) -> set[str]:
    """The global names that a function or a class declares, and the objects that it changes but did not make."""
    parts = list(ast.walk(definition))
    lines = [each for each in parts if isinstance(each, ast.stmt)]
    declared = {name for each in parts if isinstance(each, ast.Global) for name in each.names}
    own = {each.id for each in parts if isinstance(each, ast.Name) and _is_stored(each)}
    return declared | {name for line in lines for name in _changed_by(line)} - own


def _is_stored(node: ast.Name | ast.Subscript | ast.Attribute) -> bool:
    return not isinstance(node.ctx, ast.Load)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
