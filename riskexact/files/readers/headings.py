"""What a heading says that its column holds."""

import re
from typing import NamedTuple

_SIDES = ("(?:a|att|atk|attack(?:er|ing)?)", "(?:d|def|defen[cs]e|defend(?:er|ing)?)")
_FILLER = "(?:armies|army|units|troops|number|num|total|of|by|n|s)*"
_KINDS = {  # each with the words that may stand around it
    "losses": ("(?:los[est]|loses|losses|casualties|dead|deaths)", _FILLER),
    "kills": ("kills", _FILLER),
    "left": ("(?:left|remaining|survivors|surviving|end|final|after)", _FILLER),
    "dice": ("(?:dice|die|rolls?|throws?|faces?)", "s?"),
}
_OF_NO_SIDE = {
    "count": "(?:trial)?counts?(?:of[a-z]+)?|freq|frequency|times|occurrences|(?:n|num|numberof)trials",
    "perhaps count": "n|num|number|trials|weight",
    "share": "shares?|proportion|fraction|rel(?:ative)?freq(?:uency)?|percent(?:age)?|pct|prob(?:ability)?|chance",
    "both losses": "losses|casualties",
    "result": "outcome|result|winner",
    "pairs won": "pairswon",
}

# Words in a heading that is not read. They decide only whether that column stands in the way of a pass.
_OF_AN_OUTCOME = (
    "outcomes?|results?|res|winner|loser|wins?|won|victor|victory|los[est]|loses|losses|casualties|kills?|killed"
)
_OF_A_COUNT = "counts?|freq|frequency|observed|obs|occurrences|share|percent|percentage|pct|proportion|prob|probability"
_OF_A_COUNT += "|cases|ways|tally|weight|weights"
_OF_DICE = "dice|die|faces?|throws?|rolls?"
_OF_A_LABEL = "seed|id|uuid|index|idx|trial|round|turn|game|run|step|row|line|batch|iteration|iter|player|version"
_OF_A_LABEL += "|time|timestamp|ts|date|datetime|epoch|elapsed|duration|seconds|ms|unnamed"


class Meaning(NamedTuple):
    kind: str
    side: int = 0  # the attacker's, or 1 for the defender's


def meaning_of(heading: str) -> Meaning | None:
    name = re.sub("[^a-z0-9]", "", heading.lower()) or ("percent" if "%" in heading else "")
    if len(name) > 60:
        return None
    for kind, pattern in _OF_NO_SIDE.items():
        if re.fullmatch(pattern, name):
            return Meaning(kind)
    for index, side in enumerate(_SIDES):
        if re.fullmatch(side, name):
            return Meaning("bare", index)
        if re.fullmatch(rf"{side}s?{_KINDS['dice'][0]}?\d+", name):
            return Meaning("die", index)
        for kind, (word, filler) in _KINDS.items():
            if re.fullmatch(f"{filler}(?:{side}{filler}{word}|{word}{filler}{side}){filler}", name):
                return Meaning("losses", 1 - index) if kind == "kills" else Meaning(kind, index)
    return None


def has_a_side(meaning: Meaning) -> bool:
    return meaning.kind not in _OF_NO_SIDE


def speaks_of_an_outcome(heading: str) -> bool:
    return _has_word(heading, _OF_AN_OUTCOME)


def speaks_of_a_count(heading: str) -> bool:
    return _has_word(heading, _OF_A_COUNT) or "%" in heading


def speaks_of_dice(heading: str) -> bool:
    return _has_word(heading, _OF_DICE)


def is_a_label(heading: str) -> bool:
    """Whether the heading is that of a seed, a time or a serial number."""
    return _has_word(heading, _OF_A_LABEL) and not _has_word(heading, "of|total")


def _has_word(heading: str, words: str) -> bool:
    return any(re.fullmatch(words, word.lower()) for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", heading[:200]))
