"""The students in a class's folder, and a copy of one's work.

What a teacher may want to know of the source code. None of it is proof of anything.
"""

import hashlib
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.files import decoded
from riskexact.marking.criteria import Exercise


class Student(NamedTuple):
    """`folder` is the student's own, unless the program lies loose in the class's."""

    name: str
    program: Path
    folder: Path | None = None

    def copy_to(self, target: Path, file: str) -> None:
        """Copy the work, with the program as `file`. Links are followed, so that nothing leads back to the original."""
        files, size = {Path(file): self.program}, 0
        for path in _files_in(self.folder) if self.folder else ():
            files[path.relative_to(self.folder or "")] = path
        for name, path in files.items():
            limits.STUDENT_FILES.check((size := size + path.stat().st_size) / 10**6)
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target / name)


class Class(NamedTuple):
    students: list[Student]
    without_the_file: list[str]  # the other subfolders


def class_in(folder: Path, file: str) -> Class:
    """Each subfolder that holds the file, and each loose file with its ending. Hidden ones are passed over."""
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
    entries = list(folder.iterdir())
    subfolders = (path for path in entries if path.is_dir() and not path.is_symlink() and not _is_tooling(path))
    return [*filter(Path.is_file, entries), *(path for each in subfolders for path in _files_in(each))]


def _is_tooling(path: Path) -> bool:
    """Whether a system or a tool put it there: .git, __pycache__, __MACOSX, a virtual environment."""
    return path.name.startswith(".") or path.name in ("__pycache__", "__MACOSX") or (path / "pyvenv.cfg").exists()


_STRING = r'"""(?:\\.|[^\\])*?"""|' + r"'''(?:\\.|[^\\])*?'''|" + r'"(?:\\.|[^"\\\n])*"|' + r"'(?:\\.|[^'\\\n])*'"
_WITH_SLASHES = ".js .mjs .ts .c .cc .cpp .cs .java .kt .go .rs .swift .scala .php"
_LONGEST = 200_000  # bytes that are looked at


def warnings_on_sources(students: Sequence[Student], exercise: Exercise) -> dict[str, list[str]]:
    """By each student's name."""
    found: dict[str, list[str]] = {student.name: [] for student in students}
    alike = defaultdict(list)
    for student in students:
        code = _without_comments(student)
        if _has_the_figures(code, exercise):
            found[student.name].append("the exact figures stand in the source")
        if bare := "".join(code.split()):
            alike[hashlib.sha256(bare.encode()).digest()].append(student.name)
    for names in alike.values():
        for name in names if len(names) > 1 else ():
            others = [quoted(other) for other in names if other != name]
            listed = ", ".join(others[:3]) + (f" and {len(others) - 3} more" if others[3:] else "")
            found[name].append(f"apart from comments and spacing, the file is the same as that of {listed}")
    return found


def _without_comments(student: Student) -> str:
    try:
        with student.program.open("rb") as file:
            text = decoded(file.read(_LONGEST))
    except OSError:  # which its run reports
        return ""
    comment = r"//[^\n]*|/\*.*?\*/" if student.program.suffix.lower() in _WITH_SLASHES.split() else r"#[^\n]*"
    return re.sub(f"({_STRING})|{comment}", lambda match: match[1] or " ", text, flags=re.DOTALL)


def _has_the_figures(code: str, exercise: Exercise) -> bool:
    """Whether two of the chances are written out, as decimals or as their counts of cases."""
    written = set(re.findall(r"(?<![\w.])(?:0?\.[0-9]{4,20}|[0-9]{3,30})(?![\w.])", code))

    def spellings(chance: Fraction) -> Iterator[bool]:
        yield str(chance.numerator) in written or str(chance * (exercise.roll.cases or 0)) in written
        for text in written:
            yield "." in text and abs(Fraction(text) - chance) < Fraction(1, 10 ** min(12, len(text.partition(".")[2])))

    return sum(any(spellings(chance)) for chance in exercise.chances.values() if 0 < chance < 1) >= 2
