"""The students in a class's folder, and a copy of one's work."""

import shutil
from pathlib import Path
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError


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
