"""Which known mistake explains wrong figures. One is named only if the evidence singles it out."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from math import inf, log, sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, UsersError, guarded
from riskexact.evidence.significance import Chances, Expectation, differing
from riskexact.game.questions import RollQuestion

if TYPE_CHECKING:
    from riskexact.evidence.mistakes import WrongProgram

_RIVAL = 10  # in deviance: a mistake is a rival unless the best is e^5 times as likely
_SHARPNESS = 20  # how many times better than the rules a mistake must fit a sample


class Suspect(NamedTuple):
    """A known mistake, and the chances that it gives in each case. `predict` raises RiskError if it cannot tell."""

    mistake: str
    predict: Callable[[Any], Chances]


class Evidence(NamedTuple):
    """What a program gave in one case: exact chances, or else counts."""

    case: Any
    right: Chances
    proved: Chances | None = None
    counts: Mapping[Hashable, int] | None = None


def suspects_of(expected: Distribution[Any]) -> Iterator[Suspect]:
    """The known mistakes in the question that `expected` answers, with outcomes in its shape."""
    from riskexact.evidence.mistakes import PLENTY, mistaken_answers  # networkx is not needed until a check fails

    if (origin := expected.origin) is None or (reshape := origin.reshape) is None:
        return
    question = origin.question

    def suspect(program: "WrongProgram") -> Suspect:
        def predict(case: object) -> Chances:
            losses = program.roll(PLENTY) if isinstance(question, RollQuestion) else program.battle(question.start)
            return Distribution(losses).map(guarded(reshape)).unreduced

        return Suspect(program.mistake, predict)

    yield from map(suspect, mistaken_answers(question))


def predictions(expected: Distribution[Any]) -> Iterator[tuple[str, Chances]]:
    """Each known mistake that can be worked out quickly, and what it would give in the place of `expected`."""
    for suspect in suspects_of(expected):
        if chances := _predicted(suspect, None):
            yield suspect.mistake, chances


def likely_causes(counts: Mapping[Hashable, int], expected: Distribution[Any]) -> list[str]:
    """The mistakes that explain counts which the right rules do not."""
    return fitting(suspects_of(expected), [Evidence(None, expected.unreduced, counts=counts)])


def fitting(suspects: Iterable[Suspect], evidence: Iterable[Evidence]) -> list[str]:
    """The mistakes that explain all the evidence, best first. Evidence is taken only while a suspect is left.

    Exact chances must be equal. Counts are judged by their deviance, which for the true chances is
    about chi-squared. An unknown mistake could fit as well by luck, and that is likely if there is
    only one number to fit, or if the counts are not far from the rules. Then none is named.
    """
    left = [(suspect, 0.0) for suspect in suspects]  # each with its deviance so far
    of_the_rules, freedom, outcomes, is_disproved = 0.0, 0, 0, False
    for case, right, proved, counts in evidence:
        predicted = [(suspect, deviance, _predicted(suspect, case)) for suspect, deviance in left]
        if counts is None:
            is_disproved |= bool(differing(proved or {}, right))
            left = [(suspect, so_far) for suspect, so_far, got in predicted if got and not differing(proved or {}, got)]
        else:
            seen = {outcome for outcome, n in counts.items() if n}
            freedom, outcomes = freedom + max(1, len(seen) - 1), outcomes + len(seen | right.keys()) - 1
            of_the_rules += _deviance(counts, right, floor=True)
            left = [(suspect, so_far + _deviance(counts, got)) for suspect, so_far, got in predicted if got]
            left = [(suspect, deviance) for suspect, deviance in left if deviance <= _most_deviance(freedom)]
        if not left:
            return []
    best = min((deviance for _, deviance in left), default=inf)
    blur = max(0.0, best - freedom) + 2 * sqrt(2 * freedom)
    if not is_disproved and (outcomes < 2 or of_the_rules - freedom < _SHARPNESS * blur):
        return []
    left.sort(key=lambda suspected: suspected[1])
    return list(dict.fromkeys(suspect.mistake for suspect, deviance in left if deviance < best + _RIVAL))


def in_words(causes: list[str]) -> str:
    causes = list(dict.fromkeys(causes))
    if not causes:
        return "No known mistake is singled out by these figures."
    if len(causes) == 1:
        return f"Likely cause: {causes[0]}."
    return "\n".join(["These figures cannot tell several mistakes apart:", *(f"- {cause}" for cause in causes)])


def _predicted(suspect: Suspect, case: object) -> Chances | None:
    # Too much work, no sense with these dice, or an outcome that the caller cannot map.
    with suppress(RiskError, UsersError):
        return suspect.predict(case)
    return None


def _deviance(counts: Mapping[Hashable, int], chances: Chances, floor: bool = False) -> float:
    """Twice the log of how much likelier the counts are under their own frequencies.

    With `floor`, an impossible outcome counts as one that was expected once.
    """
    trials, logs = sum(counts.values()), Expectation(chances).logs
    impossible = -log(trials) if floor else -inf
    return 2 * sum(n * (log(n / trials) - logs.get(outcome, impossible)) for outcome, n in counts.items() if n)


def _most_deviance(freedom: int) -> float:
    """About the 99.9% point of chi-squared."""
    return freedom + 3.1 * sqrt(2 * freedom) + 5.5
