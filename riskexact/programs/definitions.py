"""Loading the functions of a script or a notebook, without running the rest of it.

A beginner's script asks for input and starts its simulation as soon as it is imported. So we go through its top-level
statements, run only the imports, definitions and plain constants, and skip the others.

The danger is a value that a skipped statement would have changed: after `faces = [1, 2, 3, 4, 5]` and
`faces.append(6)`, we would judge a program with five faces. We do not try to work out what a skipped statement does,
and follow one rule: **it removes the names that it binds, and every loaded name whose value the script may change
anywhere.** A value is safe only if no function declares its name global, and each use of the name is known to do
nothing but read. This leaves out more than it must, but a function that needs a missing name raises RiskError, and the
user can then set the name. The rule cannot see what `exec`, `globals()` or the code of an imported module does.

In a notebook, IPython adds its own syntax to Python: magics such as `%timeit`, shell commands such as `!ls`, and
questions such as `roll?`. It turns each into a call of `get_ipython()` and then runs the cell, and so do we. A cell
that begins with `%%` goes as a whole to that magic, which usually does not run the body as Python: `%%writefile` only
saves it, for example.
"""

import __future__

import ast
import json
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, MutableSequence, MutableSet
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from riskexact.core.errors import RiskError, quoted
from riskexact.core.files import decoded

_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
_DEFINITIONS = ast.Import, ast.ImportFrom, ast.ClassDef, *_FUNCTIONS
# A constant may call these functions, since they only compute a value.
_PURE = {"range", "list", "tuple", "set", "frozenset", "dict", "len", "min", "max", "sum", "sorted", "int", "float"}
_PURE |= {"namedtuple", "NamedTuple", "Fraction", "Decimal"}
# These functions and methods are known to read a list, a dict or a set, and neither to change nor to keep it.
_READING_FUNCTIONS = _PURE | {"choice", "choices", "sample", "array", "print", "str", "any", "all"}
_READING_FUNCTIONS |= {"enumerate", "zip", "map", "reversed", "product", "combinations", "permutations"}
_READING_METHODS = {"get", "keys", "values", "items", "index", "count", "copy"}
_EXPLAINING = "try: pass\nexcept NameError as __error__: __left_out__(__error__)"

# These magics run their code as if they were not there, so what it defines stays defined.
_TRANSPARENT_MAGICS = r"(?:time|capture|prun|debug)\b"
_CELL_MAGIC = re.compile(rf"%%(?P<is_transparent>{_TRANSPARENT_MAGICS})?.*\n?")
_TIMED_STATEMENT = re.compile(r"(?P<start>\s*(?:[^=%!]+=\s*)?)%time\s+(?P<statement>.*)")
_IPYTHON_LINE = re.compile(r"(?P<start>\s*(?:[^=%!?]+=\s*(?=[%!]))?)(?:[%!?,;/].*|[\w.*\[\]-]+\?\??\s*(?:#.*)?)")
_RUN = re.compile(r"""%run\s+(?:-\w+\s+)*(?P<file>"[^"]+"|'[^']+'|\S+).*""")
_RUN_CALL, _QUOTES = "__run__", "'\""  # the function whose call stands for `%run`
_PROMPT = re.compile(r"^(?:>>>|\.\.\.|In \[\d+\]:|\s*\.{3,}:)(?: |$)", re.MULTILINE)


def definitions_in(path: str | os.PathLike[str]) -> ModuleType:
    """Return the imports, functions, classes and plain constants of a script or a notebook, as a module.

    Nothing else at its top level is run, so it neither asks for input nor starts its simulation. This is no
    sandbox: imports, decorators, default arguments and the bodies of classes do run.

    Parameters
    ----------
    path : str or path
        A Python file, or a Jupyter notebook that ends in .ipynb.

    Returns
    -------
    module
        A name that the code which was not run sets or may change is left out. A function that then
        needs it raises RiskError, which says so. Set it yourself, as in `script.rng = random.Random()`.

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
    return _Script(Path(path)).module


class _Statement(NamedTuple):
    """A top-level statement, and where it stands."""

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
    """A script that has been loaded into `module`, statement by statement."""

    def __init__(self, file: Path) -> None:
        statements = list(_statements(file))
        self._file, self._uses = file, _Uses([statement.node for statement in statements])
        self._changeable: set[str] = set()  # the loaded names whose values the script may change
        self._left_out: dict[str, str] = {}  # each name with the reason
        self._others: list[_Script] = []  # that a notebook has loaded with `%run`
        self._future_flags = 0
        self.module = ModuleType(f"{__name__}.script_{id(self)}")
        self._names = vars(self.module)
        self._names.update(__file__=str(file), __left_out__=self._explain, __getattr__=self._missing_attribute)
        # Dataclasses look their module up by name, and the script may import the files beside it.
        folder = str(file.resolve().parent)
        sys.modules[self.module.__name__] = self.module
        sys.path.insert(0, folder)
        try:
            for statement in statements:
                self._take(statement)
        finally:
            del sys.modules[self.module.__name__]
            sys.path.remove(folder)

    def _take(self, statement: _Statement) -> None:
        """Run a statement if it only defines something, and otherwise leave out all that it may affect."""
        node, source = statement
        place = f"line {node.lineno} of {source}"
        if isinstance(node, ast.Expr) and ast.unparse(node).startswith(f"{_RUN_CALL}("):
            self._take_from(ast.literal_eval(ast.unparse(node).removeprefix(_RUN_CALL)))
        elif _is_definition(node) or self._is_constant(node):
            try:
                self._run(statement)
                self._note_changeable(node)
            except Exception as error:
                self._leave_out(_bound_by(node), f"{place} raised {type(error).__name__}: {error}")
        else:
            self._leave_out(_bound_by(node), f"it may be set or changed by code that was not run, from {place}")

    def _take_from(self, name: str) -> None:
        """Load another file and copy its names, as IPython's `%run` does. Its functions keep their own globals."""
        file = self._file.parent / name
        try:
            other = _Script(file if file.suffix else file.with_suffix(".py"))
        except RecursionError:
            raise RiskError(f"the notebooks run one another without end, as with %run {name}") from None
        for key, reason in other._left_out.items():
            self._names.pop(key, None)
            self._left_out[key] = reason
        copied = {key: value for key, value in other._names.items() if not key.startswith("__")}
        other._changeable |= {key for key, value in copied.items() if self._uses.may_change(key, value)}
        self._names |= copied
        self._changeable |= other._changeable
        self._others.append(other)

    def _run(self, statement: _Statement) -> None:
        """Run one statement in the module, with its functions set to explain a name that was left out."""
        node, source = statement
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            self._future_flags |= sum(getattr(__future__, each.name).compiler_flag for each in node.names)
        for function in ast.walk(node):
            if isinstance(function, ast.FunctionDef):
                _explain_name_errors(function)
        code = compile(ast.Module([node], []), source, "exec", self._future_flags, dont_inherit=True)
        exec(code, self._names)

    def _is_constant(self, node: ast.stmt) -> bool:
        """Return whether a statement assigns to plain names, and calls only functions that just compute a value."""
        if not isinstance(node, ast.Assign | ast.AnnAssign) or any(map(_sets_a_part, _run_at_once(node))):
            return False
        calls = (each for each in _run_at_once(node) if isinstance(each, ast.Call))
        # A `key` is another function that the call would run.
        return all(self._is_pure(call.func) and "key" not in {k.arg for k in call.keywords} for call in calls)

    def _is_pure(self, function: ast.expr) -> bool:
        """Return whether a called function is one that just computes a value, and not the script's own of that name."""
        name = ast.unparse(function)
        is_the_scripts = getattr(self._names.get(name), "__module__", None) == self.module.__name__
        is_pure = name.rpartition(".")[2] in _PURE or name.startswith("math.")
        return is_pure and not is_the_scripts and name.partition(".")[0] not in self._left_out

    def _note_changeable(self, node: ast.stmt) -> None:
        """Note which of the names that a statement has just bound may be changed by the script."""
        names = _bound_by(node) & self._names.keys()
        changeable = {name for name in names if self._uses.may_change(name, self._names[name])}
        # After `a = b = []`, `b = [a]` or `def b(items=a)`, a change to `a` is a change to `b` too.
        mutable = {name for name in self._changeable | changeable if _is_mutable(self._names.get(name))}
        self._changeable |= names if mutable & _named_at_once(node) else changeable

    def _leave_out(self, names: set[str], reason: str) -> None:
        """Remove these names, and every name whose value the script may change, since some code was not run."""
        for name in names | self._changeable:
            self._names.pop(name, None)
            self._left_out[name] = reason
        self._changeable = set()
        for other in self._others:
            other._leave_out(set(), reason)

    def _explanation(self, name: str) -> str:
        way = f"Set it yourself, as in script.{name} = ..."
        return f"definitions_in left out `{name}`, since {self._left_out[name]}. {way}"

    def _explain(self, error: NameError) -> NoReturn:
        """Raise RiskError if the missing name was left out, and otherwise the script's own error again."""
        if error.name in self._left_out:
            raise RiskError(self._explanation(error.name)) from error
        raise error

    def _missing_attribute(self, name: str) -> Any:
        raise AttributeError(self._explanation(name) if name in self._left_out else f"the script has no `{name}`")


def _explain_name_errors(function: ast.FunctionDef) -> None:
    """Wrap a function's body in a `try` that explains a name which was left out. The docstring stays in front."""
    (guard,) = ast.parse(_EXPLAINING).body
    assert isinstance(guard, ast.Try)
    for part in ast.walk(guard):
        ast.copy_location(part, function)
    docstring = function.body[:1] if ast.get_docstring(function) is not None else []
    guard.body, function.body = function.body, [*docstring, guard]


def _is_definition(node: ast.AST) -> bool:
    """Return whether a statement is an import or a definition, or a `try` around those with harmless fallbacks."""
    if not isinstance(node, ast.Try) or not all(map(_is_definition, node.body)):
        return isinstance(node, _DEFINITIONS)
    rest = [*node.orelse, *node.finalbody, *(line for handler in node.handlers for line in handler.body)]
    return not any(isinstance(each, ast.Call | ast.While) for line in rest for each in _run_at_once(line))


class _Uses:
    """What a script does with each name, anywhere in its code.

    Scopes are ignored, so a local variable counts against a global of the same name. That errs on the safe side.
    """

    def __init__(self, statements: list[ast.stmt]) -> None:
        nodes = [node for statement in statements for node in ast.walk(statement)]
        # These names are changed for certain, as in `global SIDES`, `faces[5] = 6` or `Die.sides = 8`.
        self._changed = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        self._changed |= {re.split(r"\W", ast.unparse(node))[0] for node in nodes if _sets_a_part(node)}
        # These names and attributes have a use that is not known to be mere reading.
        readers = _READING_FUNCTIONS - {node.name for node in nodes if isinstance(node, _FUNCTIONS)}
        read = {part for node in nodes for part in _parts_read_by(node, readers)}
        uses = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and node not in read]
        self._not_just_read = set(map(_last_name, uses))
        for node in nodes:
            if isinstance(node, ast.arguments):  # after `def throw(faces=FACES)`, a use of `faces` is one of FACES
                pairs = zip(reversed(node.args), reversed(node.defaults))
                defaults = [default for parameter, default in pairs if parameter.arg in self._not_just_read]
                self._not_just_read |= set(map(_last_name, defaults))

    def may_change(self, name: str, value: object) -> bool:
        """Return whether the script may give this name another value, or change the value itself."""
        if name in self._changed:
            return True
        if isinstance(value, type):
            held = [(key, each) for key, each in vars(value).items() if _is_mutable(each)]
            return "cls" in self._changed or any(self.may_change(key, each) for key, each in held)
        # Even to read a container hands out its items, so those must not be mutable themselves.
        return _is_mutable(value) and (name in self._not_just_read or any(map(_is_mutable, _items_of(value))))


def _parts_read_by(node: ast.AST, readers: set[str]) -> list[ast.AST]:
    """Return the parts of a node whose values it neither changes nor keeps. `readers` are such functions' names."""
    match node:
        case ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.BinOp() | ast.Starred() | ast.FormattedValue():
            return list(ast.iter_child_nodes(node))
        case ast.For() | ast.comprehension():
            return [node.iter]
        case ast.Attribute() if node.attr in _READING_METHODS:
            return [node.value]
        case ast.Call() if _last_name(node.func) in readers:
            return [*node.args, *(keyword.value for keyword in node.keywords)]
        case ast.Assign():  # to bind a name does nothing to its old value
            return [*node.targets]
        case ast.AnnAssign():
            return [node.target]
        case ast.arguments():  # the caller looks at the uses of the parameters instead
            return [*node.defaults]
    return []


def _last_name(node: ast.AST) -> str:
    """Return "choice" for the node `choice` or `random.choice`, and "" for any other kind of node."""
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _is_mutable(value: object) -> bool:
    """Return whether a value is a container that can change, or a tuple that holds one."""
    if isinstance(value, tuple):
        return any(map(_is_mutable, value))
    return isinstance(value, MutableSequence | MutableMapping | MutableSet)


def _items_of(container: Any) -> Iterable[object]:
    return container.values() if isinstance(container, Mapping) else container


def _sets_a_part(node: ast.AST) -> bool:
    """Return whether a node is an item or an attribute that is assigned or deleted, as in `faces[5] = 6`."""
    return isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)


def _bound_by(node: ast.AST) -> set[str]:
    """Return the global names that a statement binds or deletes. The variables of a comprehension are its own."""
    parts = list(_run_at_once(node))
    own = {name for each in parts if isinstance(each, ast.comprehension) for name in ast.walk(each.target)}
    variables = [each for each in parts if isinstance(each, ast.Name) and each not in own]
    names = {each.id for each in variables if not isinstance(each.ctx, ast.Load)}
    names |= {(each.asname or each.name).partition(".")[0] for each in parts if isinstance(each, ast.alias)}
    return names | {each.name for each in parts if isinstance(each, ast.FunctionDef | ast.ClassDef)}


def _named_at_once(node: ast.AST) -> set[str]:
    """Return the names in a statement, including default arguments and the bodies of classes, but not of functions."""
    if isinstance(node, ast.Name):
        return {node.id}
    parts = [node.args] if isinstance(node, (*_FUNCTIONS, ast.Lambda)) else ast.iter_child_nodes(node)
    return {name for part in parts for name in _named_at_once(part)}


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and all its parts, except the insides of functions and classes."""
    yield node
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
        for part in ast.iter_child_nodes(node):
            yield from _run_at_once(part)


# The cells of a notebook as plain Python.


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
        if lines[place].startswith("%%"):  # below the first line this is an error in IPython, which ends the cell
            del lines[place:]
            return True
        if run := _RUN.fullmatch(lines[place]):
            lines[place] = f"{_RUN_CALL}({run['file'].strip(_QUOTES)!r})"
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
