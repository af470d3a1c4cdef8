"""Text, paragraphs and whole documents in LaTeX."""

import re
import unicodedata

from riskexact.core.errors import printable
from riskexact.presentation.document import Mathematics

_SPECIAL = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # which would be arguments after a line break
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": "{`}",
    '"': r"\texttt{\char34}",
    **dict(zip("ßøØæÆœŒłŁ", (f"{{\\{name}}}" for name in ("ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L")))),
    **dict(zip("\u2013\u2014\u2018\u2019\u201c\u201d\u00a0", ["--", "---", "`", "'", "``", "''", "~"])),
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc"))


def whole_document(body: str, packages: str, preamble: str = "") -> str:
    start = [r"\documentclass{article}", *(rf"\usepackage{{{name}}}" for name in packages.split(",")), preamble]
    return "\n".join([*filter(None, start), r"\begin{document}", body, r"\end{document}", ""])


def escaped(text: str) -> str:
    """Text that TeX prints and never runs. A character that its fonts lack shows as its code point."""
    if isinstance(text, Mathematics):
        return f"${text.code}$"
    code = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    code = re.sub(r"\d{20}(?=\d{10})", r"\g<0>\\allowbreak{}", code)
    code = code.replace(r"\textless{}=", r"$\le$").replace(r"\textgreater{}=", r"$\ge$")
    code = code.replace("--", "-{}-") if "--" in text else code
    return re.sub(r"\S{40,}", lambda word: word[0].replace(",", r",\allowbreak{}"), code)


def _character(c: str) -> str:
    if c in _SPECIAL or c.isascii():
        return _SPECIAL.get(c, c)
    base, *marks = list(unicodedata.normalize("NFD", c))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[U+{ord(c):04X}]}}"


def heading(code: str, font: str) -> str:
    return rf"\par\medskip{{\raggedright\noindent\text{font}{{{code}}}\par}}\nopagebreak"


def paragraph(code: str) -> str:
    return rf"{{\raggedright\noindent {code}\par}}"
