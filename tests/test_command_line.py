"""Bad input, limits, files, and the process itself."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sympy

import riskexact as rx
from riskexact.cli.parser import build, parse
from riskexact.exact.campaigns import Campaign
from riskexact.exact.campaigns import Path as Territories
from riskexact.exact.sweep import roll_seconds
from riskexact.model import limits
from riskexact.model.questions import RollQuestion

RISKEXACT = [sys.executable, "-m", "riskexact"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "a command is needed"),
        ("fight 3 2", "invalid choice"),
        ("roll 3d0 2d6", "at least one side"),
        ("roll 3.5 2", "cannot read '3.5'"),
        ("roll -3d6 2", "cannot read"),
        ("roll 3 2 --ties both", "choose from"),
        ("roll 3 2 --format yaml", "choose from"),
        ("roll 3 2 --digits -1", "--digits must be"),
        ("roll 3 2 --defence-bonus 1", "did you mean --defend-bonus"),
        ("roll 3 2 --table nothing", "choose from"),
        ("roll 3 2 --table limits", "it has outcomes"),
        ("roll 3 2 --plot figure.gif", ".pdf, .svg or .png"),
        ("roll 3dn 2dn --by-throw", "numbered dice"),
        ("roll 3 2 --standalone --format csv", "--format latex"),
        ("order 3d6 --rank 4", "use 1 to 3"),
        ("battle -3 5", "attackers must be"),
        ("battle 3.5 5", "'3.5' is not a whole number"),
        ("battle 3", "required"),
        ("battle 0 0", "at least one side"),
        ("battle 3 2 --keep -1", "keep must be"),
        ("battle 3 2 --quantile 2", "such as 0.8"),
        ("table battles 0 3", "at least 1"),
        ("table rolls --keep 1", "belong to a battle"),
        ("formula a+1 3", "one letter"),
        ("formula a", "two armies"),
        ("campaign 9 3 x", "not a territory"),
        ("campaign 9 3 0", "at least 1"),
        ("need 5 --chance 80", "80%"),
        ("need 5 --chance 1/0", "4/5"),
        ("report --trials 0", "at least 1"),
        ("report 3dn 2dn", "cannot be thrown"),
        ("report --rules dutch", "no best choice"),
        ("verify x --alpha nan", "alpha must be"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(cli, line, cause):
    ran = cli(line)
    assert (ran.status, ran.out, len(ran.err.splitlines())) == (2, "", 1)
    assert cause in ran.err


@pytest.mark.parametrize(
    "line",
    [
        "roll 3d{} 2",
        "order {}",
        "formula {} 3",
        "need 3 --chance {}",
        "battle 3 2 --rules {}",
        "roll --attack-bonus {}",
    ],
)
def test_users_text_is_never_run(cli, line):
    code = "__import__('pathlib').Path('ran').touch()"
    assert cli(line.format(shlex.quote(code))).status == 2
    for call in (rx.order_statistic("3dn").pmf, rx.generating_function, rx.as_fraction, rx.as_decimal):
        with pytest.raises(rx.RiskError):
            call(code)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "count", [True, 3.0, "3", None, -1, [3], sympy.Rational(7, 2), np.True_, np.array([1, 2])], ids=repr
)
def test_an_army_count_must_be_a_whole_number(count):
    calls = [
        lambda: rx.battle(count, 2),
        lambda: rx.chain(2, 2, keep=count),
        lambda: rx.campaign(count, [2]),
        lambda: rx.campaign(5, [(count, "capital")]),
        lambda: rx.armies_needed(2, "0.5", stop_at=count),
        lambda: rx.win_formula("a", count),
        lambda: rx.simulate_battles(2, count),
        lambda: rx.simulate_rolls(trials=count),
    ]
    for call in calls:
        with pytest.raises(rx.RiskError):
            call()


def test_other_kinds_of_integer_count():
    assert rx.battle(np.int64(1), sympy.Integer(1)).win_probability == sympy.Rational(15, 36)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("battle 100001 1", limits.ARMIES),
        ("need 2000 --chance 0.9 --attack d2 --defend d200", limits.ARMIES),
        ("roll 51d6 2", limits.DICE),
        ("roll 99999999999999d6 2", limits.DICE),
        ("roll 3 2 --attack-extra 99999999999", limits.DICE),
        ("roll 3d10001 2", limits.FACES),
        ("roll 3 2 --attack-bonus 1000001", limits.FACE_VALUE),
        ("roll 50d10000 50d10000", limits.PLACEMENTS),
        ("roll " + "+".join(f"d{n}" for n in range(2, 22)) + " 20d6", limits.PLACEMENTS),
        ("battle 100000 100000", limits.WORK),
        ("battle 30000 30000 --outcomes", limits.MEMORY),
        ("battle 10000 10000 --outcomes --format json", limits.PRINTED_DIGITS),
        ("battle 5000 5000 --rules dutch", limits.CHAIN_STATES),
        ("campaign 9 " + "1 " * 201, limits.PATH),
        ("campaign 5000 5000 5000", limits.WORK),
        ("table battles 1001 1000", limits.TABLE_CELLS),
        ("chain 1000 1000 --format dot", limits.CHAIN_STATES),
        ("chain 30 30", limits.MATRIX_STATES),
        ("roll 13dn 2dn", limits.FORMULA_DICE),
        ("formula a 41", limits.FORMULA_ARMIES),
        ("formula 50 50 --attack 3dn --defend 2dn", limits.FORMULA_DEGREE),
        ("formula 20 20 --attack 3dm --defend 2dn", limits.FORMULA_TERMS),
        ("battle 15 15 --attack 3dm --defend 2dn --outcomes", limits.FORMULA_WORK),
        ("roll 6dm 6dn --table independent", limits.FORMULA_WORK),
        ("roll 3d100 2 --by-throw", limits.THROWS),
        ("roll 3 2 --digits 1001", limits.DIGITS),
        ("report --trials 1000000001", limits.TRIALS),
        ("report 12d6 12d6", limits.CASES),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_limit_is_named_before_the_work_starts(cli, monkeypatch, line, limit):
    monkeypatch.setattr("riskexact.exact.course.push", lambda *_: pytest.fail("the work started"))
    ran = cli(line)
    assert (ran.status, ran.out) == (2, "")
    assert f"the limit on {limit.name} is {limit.most:,}" in ran.err


def test_what_users_bring_is_within_the_limits():
    """Making a battle checks its limits, and computes nothing yet."""
    for rules in ("classic", "capital", "2210-space-station"):
        assert isinstance(rx.battle(30_000, 30_000, rules), rx.Battle)
    assert isinstance(Campaign(30_000, Territories.read([3, 4], None, 0, 0)), Campaign)
    for pools in [("20d6", "20d6"), ("3d1000", "2d1000"), ("20d1000", "20d1000")]:
        assert roll_seconds(RollQuestion.read(*pools, None).matchup) < limits.WORK.most


def test_a_file_is_replaced_only_by_a_whole_answer(cli, monkeypatch, tmp_path):
    Path("real.txt").write_text("old")
    Path("real.txt").chmod(0o640)
    Path("link.txt").symlink_to("real.txt")
    assert cli("roll 3d0 2 --output link.txt").status == 2
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda file: (_ for _ in ()).throw(OSError(28, "No space left on device")))
        assert "No space left" in cli("roll 3 2 --output link.txt").err
    assert Path("real.txt").read_text() == "old"
    assert cli("roll 3 2 --output link.txt") == (0, "", "")
    assert Path("real.txt").read_text() == cli("roll 3 2").out
    assert Path("real.txt").stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.txt", "real.txt"]


@pytest.mark.parametrize("option", ["--output missing/a.txt", "--plot missing/a.png", "--output .", "--output ''"])
def test_an_unwritable_place_is_reported_before_the_work(cli, monkeypatch, option):
    monkeypatch.setattr("riskexact.cli.commands.battle.answer", lambda args: pytest.fail("the work started"))
    ran = cli(f"battle 3 2 {option}")
    assert ran.status == 2
    assert "cannot write" in ran.err


def test_verify_does_not_write_over_its_input(cli):
    Path("log.csv").write_text("a_lost,d_lost\n0,2\n")
    assert cli("verify log.csv --roll 3 2 --output ./log.csv").status == 2
    assert Path("log.csv").read_text() == "a_lost,d_lost\n0,2\n"


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*RISKEXACT, "rules"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")


def test_a_terminal_shows_progress_and_ctrl_c_ends_quietly(tmp_path):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    line = [*RISKEXACT, "report", "--trials", "900000000", "--output", tmp_path / "out.txt"]
    process = subprocess.Popen(line, stderr=theirs, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    os.close(theirs)
    screen = b""
    while b"steps" not in screen:
        screen += os.read(ours, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    with contextlib.suppress(OSError):  # which is how a terminal ends
        while more := os.read(ours, 10_000):
            screen += more
    assert b"simulation" in screen
    assert b"Traceback" not in screen
    assert not list(tmp_path.iterdir())
    os.close(ours)


def test_a_terminal_that_is_not_utf8():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    ran = subprocess.run([*RISKEXACT, "rules", "--caption", "Würfel"], env=environment, capture_output=True)
    assert (ran.returncode, ran.stdout.splitlines()[0]) == (0, rb"W\xfcrfel")


def test_help_and_import_need_no_heavy_library():
    code = "import sys, riskexact.cli.main as m; m.parse(['rules']); print({'sympy', 'networkx'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        parse(["--version"])
    assert capsys.readouterr().out == f"riskexact {rx.__version__}\n"


COMMANDS = build()._subparsers._group_actions[0].choices


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_examples_that_work(cli, name):
    examples = COMMANDS[name].format_help().partition("examples:\n")[2].splitlines()
    assert examples
    for example in examples:
        line = example.strip().removeprefix("riskexact ")
        assert parse(shlex.split(line)).command == name
        assert name == "verify" or cli(line).status == 0
