"""Files of a kind that `verify` does not read. Once one has failed, its kind is the true cause."""

import re
from pathlib import PurePath

IN_PYTHON = "count the outcomes in Python, and give them to riskexact.testing.assert_matches"
_ENDINGS = ".py .ipynb .js .mjs .ts .r .c .cc .cpp .h .cs .java .kt .go .rs .rb .jl .m .php .swift .hs .lua .sh"
_CODE = re.compile(r"^(?:#!|#include\b|import [\w.]+(?: as \w+)?;?$|from [\w.]+ import |(?:def|function) \w+\()", re.M)
_BY_COLUMN = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"\d+"\s*:[^{}]*(?:\}\s*(?:,\s*"[^"]*"\s*:\s*\{|\}\s*$)|$)')
_SPLIT = re.compile(r'\s*\{\s*"(?:columns"\s*:\s*\[|schema"\s*:\s*\{)')
_ONE_OBJECT = re.compile(r'\s*\{(?:[ \t]*\r?\n\s*"|[^\n]*:\s*(?:\{[^{}\n]*\{|\[\s*[{\[])[^\n]*\s*$)')
_LOSSES = '"attacker_loses": 0, "defender_loses": 2, "count": 372'
_TIDY_ROWS = {
    "log": _LOSSES,
    "rolls": f'"attacker_dice": 3, "defender_dice": 2, {_LOSSES}',
    "odds": '"attackers": 3, "defenders": 2, "win": 0.656',
}


def foreign_kind(name: str, opening: str, word: str, expected: str) -> str:
    """Return what a file that did not pass is, and what to do with it, or nothing if its verdict stands.

    `word` is the verdict, and `expected` is the kind of file that was asked for, such as "log" or "odds".
    """
    if PurePath(name).suffix.lower() in _ENDINGS.split() or (word == "unreadable" and _CODE.search(opening)):
        return (
            "this is a program, and verify runs nothing; give it the program's output, use 'riskexact mark' on a "
            "class's folder, or check a function in Python with riskexact.testing, whose definitions_in loads a script"
        )
    if word == "unreadable" and (_BY_COLUMN.match(opening) or _SPLIT.match(opening)):
        return 'this JSON is not a list of rows; in pandas, save it with orient="records", or as CSV'
    if word == "unreadable" and expected in _TIDY_ROWS and _ONE_OBJECT.match(opening):
        return f"this JSON is one object, and a list of rows is wanted, such as [{{{_TIDY_ROWS[expected]}}}, ...]"
    return ""


def is_prose(lines: list[str]) -> bool:
    """Whether nearly all lines are sentences with numbers, such as "Round 1: the attacker rolls 5, 3, 2"."""
    texts = [line for line in lines if line.strip()]
    sentences = (re.match(r"[^\t;|{]*[A-Za-z]{3}[:= ] ?[\[(]?\d", text[:1000]) for text in texts)
    wordy = (len(re.findall("[A-Za-z]{3,}", text[:1000])) > 2 for text in texts)
    return 10 * sum(map(all, zip(sentences, wordy))) > 9 * len(texts)
