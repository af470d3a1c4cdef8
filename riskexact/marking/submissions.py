"""The work that a class has handed in: finding each student's files, copying them, and looking at their source.

The warnings on the source are only for the teacher's attention. None of them proves anything, and none costs a point.
"""

import hashlib
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.files import decoded
from riskexact.marking.criteria import Exercise

_STRING = r'"""(?:\\.|[^\\])*?"""|' + r"'''(?:\\.|[^\\])*?'''|" + r'"(?:\\.|[^"\\\n])*"|' + r"'(?:\\.|[^'\\\n])*'"
_SLASH_COMMENTS = (
    ".js .mjs .ts .c .cc .cpp .cs .java .kt .go .rs .swift .scala .php"  # endings of languages with // and /* */
)
_MOST_BYTES = 200_000  # of each program's source that are looked at


class Student(NamedTuple):
    """One student's name and work."""

    name: str
    program: Path
    folder: Path | None = None  # the student's own, or None if the program lies loose in the class's folder

    def copy_to(self, target: Path, file: str) -> None:
        """Copy the work into a folder, with the program under the name `file`.

        A link is copied as the file that it points to, so that the program cannot change the original through it.
        """
        files, size = {Path(file): self.program}, 0
        for path in _files_in(self.folder) if self.folder else ():
            files[path.relative_to(self.folder or "")] = path
        for name, path in files.items():
            size += path.stat().st_size
            limits.STUDENT_FILES.check(size / 10**6)
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target / name)


class Class(NamedTuple):
    """The contents of a class's folder."""

    students: list[Student]
    without_the_file: list[str]  # the names of the subfolders that do not hold the program


def class_in(folder: Path, file: str) -> Class:
    """Return the students in a folder: each subfolder that holds `file`, and each loose file with the same ending."""
    try:
        entries = [path for path in sorted(folder.iterdir()) if not _is_tooling(path)]
        subfolders = {path: (path / file).is_file() for path in entries if path.is_dir()}
    except OSError as error:
        raise RiskError(f"cannot read the folder {error.filename}: {error.strerror}") from None
    students = {path.name: Student(path.name, path / file, path) for path, has_it in subfolders.items() if has_it}
    ending = Path(file).suffix.lower()
    for path in entries:
        if path.is_file() and path.suffix.lower() == ending:
            name = path.name if path.stem in students else path.stem
            students[name] = Student(name, path)
    if not students:
        raise RiskError(f"{folder} has no subfolder with {file}, and no {ending} file; --file gives another name")
    others = [path.name for path, has_it in subfolders.items() if not has_it]
    return Class([students[name] for name in sorted(students, key=str.casefold)], others)


def _files_in(folder: Path) -> list[Path]:
    """Return the files in a folder and its subfolders, without the subfolders that are links or belong to tools."""
    entries = list(folder.iterdir())
    subfolders = (path for path in entries if path.is_dir() and not path.is_symlink() and not _is_tooling(path))
    return [*filter(Path.is_file, entries), *(path for each in subfolders for path in _files_in(each))]


def _is_tooling(path: Path) -> bool:
    """Return whether a system or a tool made this path, as with .git, __pycache__ or a virtual environment."""
    return path.name.startswith(".") or path.name in ("__pycache__", "__MACOSX") or (path / "pyvenv.cfg").exists()


def warnings_on_sources(students: Sequence[Student], exercise: Exercise) -> dict[str, list[str]]:
    """Return the warnings for each student's name: on exact figures in the source, and on files that are the same."""
    found: dict[str, list[str]] = {student.name: [] for student in students}
    alike = defaultdict(list)
    for student in students:
        code = _without_comments(student)
        if _has_the_figures(code, exercise):
            found[student.name].append("the exact figures stand in the source")
        if bare := "".join(code.split()):
            alike[hashlib.sha256(bare.encode()).digest()].append(student.name)
    for names in alike.values():
        if len(names) == 1:
            continue
        for name in names:
            others = [quoted(other) for other in names if other != name]
            listed = ", ".join(others[:3]) + (f" and {len(others) - 3} more" if others[3:] else "")
            found[name].append(f"apart from comments and spacing, the file is the same as that of {listed}")
    return found


def _without_comments(student: Student) -> str:
    """Return the source of a student's program, with a space in the place of each comment."""
    try:
        with student.program.open("rb") as file:
            text = decoded(file.read(_MOST_BYTES))
    except OSError:  # the student's run reports this
        return ""
    comment = r"//[^\n]*|/\*.*?\*/" if student.program.suffix.lower() in _SLASH_COMMENTS.split() else r"#[^\n]*"
    # Strings are matched too, and kept, so that a comment sign inside a string is left alone.
    return re.sub(f"({_STRING})|{comment}", lambda match: match[1] or " ", text, flags=re.DOTALL)


def _has_the_figures(code: str, exercise: Exercise) -> bool:
    """Return whether two or more of the right chances are written in the code.

    A chance may be written as a decimal, as its count of throws, or as its numerator in lowest terms.
    """
    written = set(re.findall(r"(?<![\w.])(?:0?\.[0-9]{4,20}|[0-9]{3,30})(?![\w.])", code))
    decimals = {text: min(12, len(text.partition(".")[2])) for text in written if "." in text}  # with their places

    def is_written(chance: Fraction) -> bool:
        if str(chance.numerator) in written or str(chance * (exercise.roll.cases or 0)) in written:
            return True
        return any(abs(Fraction(text) - chance) < Fraction(1, 10**places) for text, places in decimals.items())

    return sum(is_written(chance) for chance in exercise.chances.values() if 0 < chance < 1) >= 2
