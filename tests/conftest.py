"""The usual run is a quick one. With RISKEXACT_THOROUGH=1, as in CI, every case and example is run."""

import gc
import json
import shlex
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import IS_THOROUGH
from hypothesis import HealthCheck, settings

from riskexact.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=HealthCheck,
    max_examples=100 if IS_THOROUGH else 25,
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """Unless the run is thorough, keep every eighth case of a test that is marked slow, and none if it has just one."""
    cases = Counter()
    left_out = set()
    for item in items:
        if item.get_closest_marker("slow") and not IS_THOROUGH:
            cases[item.function] += 1
            if cases[item.function] % 8 != 2:
                left_out.add(item)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    gc.set_threshold(100_000)  # sympy and the tests' own imports make very many objects that are no garbage


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *words):
        return Ran(main([*shlex.split(line), *words]), *capsys.readouterr())

    return run


@pytest.fixture
def verify(cli):
    """Verify one file with this content: its status, its trials, and what is said about it."""

    def run(content, options="--roll 3d6 2d6"):
        Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
        ran = cli(f"verify file {options} --format json")
        (verdict,) = json.loads(ran.out)["files"]
        assert ran.status == ["consistent", "inconsistent", "unreadable"].index(verdict["verdict"])
        return ran.status, verdict["trials"], verdict["summary"] + "\n" + verdict["details"]

    return run
