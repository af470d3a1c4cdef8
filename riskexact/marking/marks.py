"""Marking a class: every program is run several times and judged on four criteria, and each student gets a note."""

import os
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import NamedTuple

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, printable, quoted
from riskexact.core.progress import progress
from riskexact.evidence.significance import read_alpha
from riskexact.files.student_tables import SimulatedRows, warnings_for
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import RollQuestion
from riskexact.game.rules import require_numeric
from riskexact.marking.criteria import (
    Exercise,
    Judgement,
    Printout,
    different_simulations,
    judge_exact_row,
    judge_simulated_rows,
    read_printout,
)
from riskexact.marking.running import Runner, read_command
from riskexact.marking.submissions import Student, class_in, warnings_on_sources
from riskexact.rolls.roll import roll

# What each criterion is called in a note, and what holds if it is met.
CRITERIA = {
    "runs": ("Running", "it ends in time, without an error"),
    "layout": ("Layout", "the headings, the labels, the decimals and the spaces are as the exercise asks"),
    "exact_row": ("The row 'Probability'", "it is right to the places shown"),
    "simulated_rows": ("The simulated rows", "they fit the rules, and vary as that many experiments would"),
}
NO_SANDBOX = "This is no sandbox: each student's program runs with your rights."


def mark(
    folder: str | os.PathLike[str],
    rules: RulesLike = None,
    *,
    file: str = "risk.py",
    command: str | None = None,
    runs: int = 3,
    timeout: float = 60,
    jobs: int | None = None,
    feedback: str | os.PathLike[str] | None = None,
    alpha: float = 1e-6,
) -> "Marking":
    """Run a class's programs, which should each print the table of `riskexact report`, and mark them.

    This is no sandbox: a student's program has your rights. A line on standard error says so before the first run.

    Parameters
    ----------
    folder : path
        The class's folder. Each student's work is a subfolder that holds `file`, or else a file directly in
        this folder with the same extension as `file`.
    rules : Rules or str, optional
        The dice of the exercise. Classic Risk unless given.
    file : str
        The program's name in each subfolder.
    command : str, optional
        The command that runs a program, with {} for the file. No shell sees it. Unless given, it is this Python.
    runs, timeout, jobs
        How often each program is run, the seconds allowed for each run, and how many programs run at once.
        Unless `jobs` is given, one runs on each core.
    feedback : path, optional
        A folder, in which each student gets a note.
    alpha : float
        A right program loses the point for its simulated rows with at most this chance.

    Returns
    -------
    Marking
        Its `students` each have a `name`, the four `criteria`, `points`, a `cause`, `warnings` and a `note`.
        The marking is true as a condition, and its `status` is 0, only if every student has all four points.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "quiet.py").write_text("pass")
    ...     mark(folder).students[0].criteria
    {'runs': True, 'layout': False, 'exact_row': None, 'simulated_rows': None}
    """
    if os.name != "posix":
        raise RiskError("mark needs Linux or macOS to end all that a program starts; on Windows, use WSL")
    require_numeric(read_rules(rules), "marking")
    exercise, alpha = Exercise(roll(rules=rules)), read_alpha(alpha)
    runner = Runner(read_command(command), _read_file(file), _read_timeout(timeout))
    runs = inputs.whole(runs, "runs", 1, limits.STUDENT_RUNS)
    jobs = _cores() if jobs is None else inputs.whole(jobs, "jobs", 1)
    home = _read_path(folder, "the folder")
    students, others = class_in(home, file)
    notes = None if feedback is None else _folder_for_notes(_read_path(feedback, "feedback"), home, students)
    if sys.stderr is not None:
        print(NO_SANDBOX, file=sys.stderr)
    results = _run_all(students, runner, exercise, runs, jobs)
    warnings = warnings_on_sources(students, exercise)
    marks = tuple(_marks(each.name, results[each.name], exercise, alpha, warnings[each.name]) for each in students)
    if notes:
        write_notes(marks, notes)
    unmarked = tuple(name for name in others if not (notes and (home / name).resolve() == notes.resolve()))
    return Marking(marks, exercise.roll.question, alpha, runs, file, unmarked, tuple(students), runner.command)


@dataclass(frozen=True, repr=False)
class Marking:
    """The marks of a class. `unmarked` names the subfolders that were passed over because they do not hold `file`."""

    students: tuple["Marks", ...]
    question: RollQuestion
    alpha: float
    runs: int
    file: str
    unmarked: tuple[str, ...]
    work: tuple[Student, ...] = field(compare=False)  # the students' files, which no output may replace
    command: tuple[str, ...] = field(compare=False)  # no output may replace a file that these words name either

    @property
    def status(self) -> int:
        """The command's exit status: 0 if every student has all the points, and 1 if not."""
        return int(any(student.points < len(CRITERIA) for student in self.students))

    def __bool__(self) -> bool:
        return not self.status

    def __repr__(self) -> str:
        from riskexact.presentation.rendering import render

        return render(self)


@dataclass(frozen=True)
class Marks:
    """The marks of one student."""

    name: str
    judgements: tuple[Judgement, ...]  # in the order of CRITERIA
    warnings: tuple[str, ...] = ()

    @property
    def criteria(self) -> dict[str, bool | None]:
        """Whether each criterion is met, or None for one that could not be judged."""
        return {name: judgement.is_met for name, judgement in zip(CRITERIA, self.judgements)}

    @property
    def points(self) -> int:
        return sum(is_met is True for is_met in self.criteria.values())

    @property
    def cause(self) -> str:
        """A short account for the teacher of every criterion that is not met, with its likely cause if one is known."""
        failed = ((name, each) for name, each in zip(CRITERIA, self.judgements) if each.is_met is False)
        return "; ".join(dict.fromkeys(_in_brief(name, each) for name, each in failed))

    @property
    def note(self) -> str:
        """The feedback for the student.

        It gives away no right figure. It also leaves out the warnings, since a warning may name a classmate.
        """
        paragraphs = [f"{printable(self.name)}: {self.points} of {len(CRITERIA)} points"]
        for (title, if_met), (is_met, reason, cause) in zip(CRITERIA.values(), self.judgements):
            word = {True: "right", False: "not yet", None: "not judged"}[is_met]
            hint = f" A likely cause: {cause}." if cause else ""
            text = printable(f"{title}: {word}. {_capitalised(if_met if is_met else reason)}.{hint}")
            paragraphs.append(textwrap.fill(text, 100, subsequent_indent="    "))
        return "\n\n".join(paragraphs) + "\n"


def _in_brief(criterion: str, judgement: Judgement) -> str:
    """Return one phrase on a criterion that is not met."""
    if criterion == "exact_row":
        return f"in the exact row, {judgement.cause or judgement.reason}"
    return f"{judgement.reason}: {judgement.cause}" if judgement.cause else judgement.reason


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip(".")


def write_notes(students: Sequence[Marks], folder: Path) -> None:
    """Write each student's note to a text file in the folder.

    The file is named after the student, but with only harmless characters, so that its path cannot lead out of the
    folder.
    """
    taken: set[str] = set()
    for student in students:
        stem = name = re.sub(r"[^\w ,.()+-]|^[ .-]", "_", student.name)[:60]
        while name.casefold() in taken:
            name = f"{stem}-{len(taken)}" if name == stem else f"{name}+"
        taken.add(name.casefold())
        path = folder / f"{name}.txt"
        try:
            path.unlink(missing_ok=True)  # an old note may be a link, which must not be written through
            path.write_text(student.note, encoding="utf-8")
        except OSError as error:
            raise RiskError(f"cannot write the note {printable(str(error.filename))}: {error.strerror}") from None


class _RunResult(NamedTuple):
    """All that is kept of one run. The output itself is dropped, so that memory does not grow with it."""

    fault: str
    printout: Printout


def _run_all(
    students: Sequence[Student], runner: Runner, exercise: Exercise, runs: int, jobs: int
) -> dict[str, list[_RunResult]]:
    """Return the results of each student's runs, by name. On an error or Ctrl-C, the runs under way are stopped."""
    results: dict[str, list[_RunResult]] = {student.name: [] for student in students}
    columns, chances = exercise.columns, list(exercise.chances.values())

    def run(student: Student) -> None:
        so_far = results[student.name]
        # Once a run has failed without printing a table, more runs would only cost time.
        if not any(each.fault and not each.printout.rows for each in so_far):
            output, fault = runner(student)
            so_far.append(_RunResult(fault, read_printout(output, columns, chances)))

    pool = ThreadPoolExecutor(jobs)
    try:
        tasks = [pool.submit(run, student) for _ in range(runs) for student in students]
        for task in progress(as_completed(tasks), "runs", len(tasks)):
            task.result()
    finally:
        runner.stop.set()
        pool.shutdown(cancel_futures=True)
    return results


def _marks(name: str, results: list[_RunResult], exercise: Exercise, alpha: float, warnings: list[str]) -> Marks:
    """Return one student's marks, given the results of the runs and the warnings on the source."""
    printouts = [result.printout for result in results]
    fault = next(filter(None, (result.fault for result in results)), "")
    judgements = (
        Judgement(not fault, fault),
        _judge_layout(results),
        judge_exact_row(printouts, exercise),
        judge_simulated_rows(printouts, exercise, alpha),
    )
    return Marks(name, judgements, (*_warnings_on_repeats(printouts, exercise), *warnings))


def _judge_layout(results: list[_RunResult]) -> Judgement:
    """Return the verdict on the layout. Runs that failed before they printed their exact row are not counted."""
    whole = [result.printout for result in results if not result.fault or result.printout.exact]
    if not whole:
        return Judgement(None, "it did not print the whole table")
    fault = next(filter(None, (printout.layout_fault for printout in whole)), "")
    return Judgement(not fault, fault)


def _warnings_on_repeats(printouts: list[Printout], exercise: Exercise) -> Iterator[str]:
    """Yield the warnings for a program that prints the same simulated rows in every run."""
    different = different_simulations(printouts)
    if len(different) == 1 and sum(bool(each.simulated) for each in printouts) > 1:
        yield "every run prints the same simulated rows, as a fixed seed would, so they were judged once"
        (too_close,) = warnings_for([SimulatedRows("", None, different[0])], list(exercise.chances.values()))
        yield from too_close


def _cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _read_file(given: object) -> str:
    if not isinstance(given, str) or "\0" in given or not Path(given).name or {"/", ".."} & {*Path(given).parts}:
        raise RiskError(f"file is the program's name in each student's folder, such as risk.py, not {quoted(given)}")
    return given


def _read_timeout(given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, Real) or given <= 0 or not given < 10**6:
        raise RiskError(f"the timeout is a number of seconds above 0, such as 60, not {quoted(given)}")
    return float(given)


def _read_path(given: object, name: str) -> Path:
    if not isinstance(given, str | os.PathLike) or "\0" in os.fsdecode(given):
        raise RiskError(f"{name} must be the name of a folder, not {quoted(given)}")
    return Path(os.fsdecode(given))


def _folder_for_notes(folder: Path, home: Path, students: Sequence[Student]) -> Path:
    """Make the folder for the notes and return it. This is done first, so that a failure comes before the long work."""
    place = folder.resolve()
    if place == home.resolve() or any(each.folder and place.is_relative_to(each.folder.resolve()) for each in students):
        raise RiskError("the notes could replace students' files there; give --feedback a folder of its own")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RiskError(f"cannot make the folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise RiskError(f"cannot write notes in {folder}: it is read-only")
    return folder
