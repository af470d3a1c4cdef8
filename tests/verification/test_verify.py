import io
from pathlib import Path

from helpers import TABLE
from hypothesis import given, settings
from hypothesis import strategies as st

import riskexact as rx
from riskexact.game.questions import RollQuestion
from riskexact.verification.readers.text import lines_of
from riskexact.verification.verdicts import verify_log, verify_table

HEADER = "attacker_loses,defender_loses\n"


def test_a_folder_gets_a_verdict_for_each_file_and_the_worst_status(cli, monkeypatch):
    Path("class").mkdir()
    Path("class/a.txt").write_text(TABLE)
    Path("class/b.txt").write_text(TABLE.replace("0.37166", "0.37000"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode())))
    ran = cli("verify class -")
    assert ran.status == 1
    assert [line.split(": ")[:2] for line in ran.out.splitlines()[:3]] == [
        ["class/a.txt", "consistent"],
        ["class/b.txt", "inconsistent"],
        ["-", "consistent"],
    ]
    ran = cli("verify missing class")
    assert ran.status == 2
    assert "class/a.txt: consistent" in ran.out


pieces = st.sampled_from(
    [*'0123456789,;"\n\t -./[]{}:e', HEADER, "a1,d1", "count", "Probability", " experiments", TABLE]
)


@settings(max_examples=400)
@given(
    st.binary() | st.text().map(str.encode) | st.lists(pieces, max_size=25).map(lambda parts: "".join(parts).encode())
)
def test_any_bytes_get_a_verdict_or_an_error(content):
    roll, question = rx.roll(1, 1), RollQuestion.read(1, 1, None)
    for check in (
        lambda lines: verify_log(lines, question, roll, 1e-6),
        lambda lines: verify_table(lines, 2, rx.roll(), 1e-6),
    ):
        try:
            assert check(lines_of(io.BytesIO(content))).status in (0, 1)
        except rx.RiskError as error:
            assert "\n" not in str(error)


def test_verify_does_not_write_over_its_input(cli):
    Path("log.csv").write_text("a_lost,d_lost\n0,2\n")
    assert cli("verify log.csv --roll 3 2 --output ./log.csv").status == 2
    assert Path("log.csv").read_text() == "a_lost,d_lost\n0,2\n"
