"""How wide TeX sets a piece of mathematics, in digits of Computer Modern. It reads only what our printers write."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\d+|\S")
_SCRIPT = 0.8  # the size of a subscript or an exponent
_SPACED = {"+": 0.9, "-": 0.9, r"\cdot": 0.9, r"\bmod": 1.1, ",": 0.35} | dict.fromkeys(
    ("=", "<", ">", r"\le", r"\leq", r"\ge", r"\geq", r"\approx"), 1.1
)
_WIDTHS = {"(": 0.8, ")": 0.8, ",": 0.55, ".": 0.55, "/": 1, "i": 0.7, "m": 1.75, "W": 2.2, "w": 1.5, r"\cdot": 0.55}
_WIDTHS |= {r"\left": 0.5, r"\right": 0.5, r"\bigl": 0.15, r"\bigr": 0.15, r"\Bigl": 0.4, r"\Bigr": 0.4, r"\text": 0}
_WIDTHS |= {r"\quad": 2, r"\qquad": 4, r"\bmod": 3.8, r"\sqrt": 1.7, r"\sum": 3.3, r"\infty": 2, r"\displaystyle": 0}


def tex_width(code: str) -> float:
    return _group(iter(_TOKEN.findall(code)), is_script=False)


def _group(tokens: Iterator[str], is_script: bool) -> float:
    """The width of the tokens up to the next closing brace."""
    total = base = scripts = 0.0
    is_sum = False
    for token in tokens:
        if token == "}":
            break
        if token in "_^":
            scripts = max(scripts, _SCRIPT * _atom(next(tokens, ""), tokens, is_script=True))
            continue
        total += max(base, scripts + 0.4) if is_sum else base + scripts  # a sum's limits stand above and below it
        base, scripts, is_sum = _atom(token, tokens, is_script), 0.0, token == r"\sum"
    return total + (max(base, scripts + 0.4) if is_sum else base + scripts)


def _atom(token: str, tokens: Iterator[str], is_script: bool) -> float:
    if token == "{":
        return _group(tokens, is_script)
    if token in (r"\frac", r"\binom"):
        parts = [_atom(next(tokens, ""), tokens, is_script) for _ in range(2)]
        return max(parts) + (0.5 if token == r"\frac" else 3)
    if token.isdigit():
        return len(token)
    glyph = _WIDTHS.get(token, 1.6 if token in _SPACED or token.isupper() else 1.15)
    return glyph + _SPACED.get(token, 0) * (not is_script)
