import json
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from riskexact.cli.main import main

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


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
