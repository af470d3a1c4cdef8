"""The floors that imports keep to, the public names, and the manual's examples."""

import ast
import doctest
import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT

import riskexact as rx
import riskexact.testing
from riskexact.cli.parser import build
from riskexact.model import limits
from riskexact.model.editions import EDITIONS

FLOORS = {"model": 1, "exact": 2, "trials": 2, "output": 2, "checks": 3, "report": 4, "simulation": 4, "testing": 4}
FLOORS |= {"cli": 5, "__main__": 6}
SOURCES = sorted((ROOT / "riskexact").rglob("*.py"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_down_the_floors():
    crossings = set()
    for path in SOURCES:
        place = path.relative_to(ROOT / "riskexact").parts[0].removesuffix(".py")
        used = {name.split(".")[1] for name in imports(path) if name.startswith("riskexact.")}
        crossings |= {(place, other) for other in used - {place, "__version__"} if place != "__init__"}
    assert ("cli", "exact") in crossings
    assert [(place, other) for place, other in crossings if FLOORS[other] >= FLOORS[place]] == []


def test_no_source_parses_text_as_code():
    calls = [
        node.func for path in SOURCES for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)
    ]
    names = {getattr(call, "id", None) or getattr(call, "attr", None) for call in calls}
    assert "Symbol" in names
    assert not names & {"sympify", "parse_expr", "eval", "exec", "S"}


def test_every_public_name_exists_and_is_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text() + (ROOT / "docs" / "verifying.md").read_text()
    for module in (rx, riskexact.testing):
        for name in module.__all__:
            assert getattr(module, name).__name__ == name
            assert re.search(rf"`(rx\.)?{name}\b", manual), name


def test_every_flag_edition_and_limit_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    commands = build()._subparsers._group_actions[0].choices.values()
    flags = {action.option_strings[0] for command in commands for action in command._actions if action.option_strings}
    assert [name for name in [*flags - {"-h"}, *EDITIONS] if f"`{name}" not in manual] == []
    for limit in (value for value in vars(limits).values() if isinstance(value, limits.Limit)):
        assert f"| {limit.name} | {limit.most:,} |" in manual


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_examples_and_links(cli, page):
    """Runs each `pycon` block as a doctest, and each `console` block line by line. `...` stands for anything."""
    text, names = page.read_text(), {}
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        assert kind in ("pycon", "console", "sh"), "an example that no test runs"
        if kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            messages = []
            result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(
                test, out=messages.append, clear_globs=False
            )
            assert result.attempted
            assert not result.failed, "".join(messages)
            names = test.globs
        for line, shown in re.findall(
            r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block if kind == "console" else "", re.MULTILINE
        ):
            program, *words = shlex.split(line)
            if program == "cat":  # shows a file that later examples read
                Path(words[0]).write_text(shown)
                continue
            assert program in ("riskexact", "scripts/run")
            ran = cli("", *words)
            assert ran.status == 0 or "inconsistent" in shown or shown.startswith("riskexact:"), ran.err
            assert doctest.OutputChecker().check_output(shown, ran.err + ran.out, doctest.ELLIPSIS), ran.err + ran.out
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists()
