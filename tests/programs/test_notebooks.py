"""What a notebook defines, against what IPython itself is left with after running the same cells."""

import json
import subprocess
import sys

import pytest

from riskexact import RiskError
from riskexact.testing import definitions_in

NEW = "def die():\n    return 'new'\n"
CELLS = [
    f"%%writefile other.py\n{NEW}",
    f"\n\n  %%writefile other.py\n{NEW}",
    f"%%script echo skipped\n{NEW}",
    f"%%timeit -n 1 -r 1\n{NEW}",
    f"%%no_such_magic\n{NEW}",
    f"%%time\n{NEW}",
    f"# save it\n%%writefile other.py\n{NEW}",
    "%run library.py",
    f"%%capture output\n%%time\n{NEW}",
    f"die?\n{NEW}",
    f"{NEW}die??",
    f"?die\n{NEW}",
    f"{NEW}t = %timeit -o -n 1 -r 1 die()",
    f"files = !echo it\\'s \\( \\\n  here\n{NEW}",
    f"for _ in range(1):\n    !echo\n    %pwd\n{NEW}",
    "%pwd\ndef die():\n    return ('%s'\n% 'new')",
    "%pwd\ndef die():\n    return '''\n!new\nwhy?'''",
    "    def die():\n        return 'new'",
    ">>> def die():\n...     return 'new'",
    "%time die = lambda: 'new'",
    f"{NEW}def broken(:",
    f"%pwd\n{NEW}def broken(:",
]
OLD = NEW.replace("new", "old")
IN_IPYTHON = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell, found = InteractiveShell.instance(), []
old, *cells = json.loads(sys.argv[1])
for cell in cells:
    shell.run_cell(old)
    shell.run_cell(cell)
    found.append(shell.user_ns["die"]())
json.dump(found, open("found.json", "w"))
"""


@pytest.fixture
def load(tmp_path):
    def loaded(*cells):
        notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
        (tmp_path / "risk.ipynb").write_text(json.dumps(notebook))
        return definitions_in(tmp_path / "risk.ipynb")

    return loaded


def test_the_function_that_is_loaded_is_the_one_that_ipython_has(load, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    (tmp_path / "library.py").write_text(NEW)
    command = [sys.executable, "-c", IN_IPYTHON, json.dumps([OLD, *CELLS])]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    in_ipython = json.loads((tmp_path / "found.json").read_text())
    assert {"old", "new"} <= set(in_ipython)
    assert {cell: load(OLD, cell).die() for cell in CELLS} == dict(zip(CELLS, in_ipython))


def test_a_name_that_a_magic_sets_is_left_out(load):
    with pytest.raises(AttributeError, match="left out `sides`"):
        load("sides = 6", "sides = !echo 8").sides  # noqa: B018


def test_a_list_from_another_file_that_the_notebook_changes_is_left_out_there_too(load, tmp_path):
    (tmp_path / "library.py").write_text("faces = [1, 2, 3, 4, 5]\ndef top():\n    return max(faces)\n")
    assert load("%run library.py", "print(top())").top() == 5
    with pytest.raises(RiskError, match="left out `faces`"):
        load("%run library.py", "faces.append(6)").top()
