"""What a teacher may want to know of the source code. None of it is proof of anything."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

from riskexact.core.errors import quoted
from riskexact.core.text import decoded
from riskexact.marking.exercise import Exercise
from riskexact.marking.students import Student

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
