import json
import shlex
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
