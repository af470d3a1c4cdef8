"""What to add when a function, or a sample, fails against one distribution."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

from riskexact.core.distribution import Distribution
from riskexact.core.errors import guarded
from riskexact.core.outcomes import as_key
from riskexact.evidence import causes
from riskexact.evidence.causes import Evidence
from riskexact.evidence.side_by_side import differing
from riskexact.game.armies import Losses
from riskexact.game.questions import BattleQuestion
from riskexact.programs.examples import Example, Task, example
from riskexact.programs.proofs.prover import FAULTS_OF_A_PROGRAM, Call, Proof, Prover

_QUICK_PATHS = 50_000


def of_proof(prover: Prover, call: Call, proof: Proof, expected: Distribution[Any]) -> str:
    """The likely cause of a wrong exact distribution, and dice that show it."""
    found = causes.fitting(causes.suspects_of(expected), [Evidence(None, expected.unreduced, proved=proof.chances)])
    return _advice(found, proof.chances, expected, _example(prover, call, proof, expected))


def of_counts(counts: Mapping[Hashable, int], expected: Distribution[Any]) -> str:
    """The likely cause of counts that do not fit."""
    return _advice(causes.likely_causes(counts, expected), counts, expected, Example())


def of_sampled_function(prover: Prover, call: Call, counts: Mapping[Hashable, int], expected: Distribution[Any]) -> str:
    """The same for a function. A quick proof, if there is one, says far more about the cause than counts do."""
    proof = None
    with suppress(*FAULTS_OF_A_PROGRAM):  # the failure stands, whatever the function does now
        proof = prover.prove(call.guarded(), _QUICK_PATHS, 0)
    if proof and differing(proof.chances, expected.unreduced):
        return of_proof(prover, call, proof, expected)
    return _advice(causes.likely_causes(counts, expected), counts, expected, _example(prover, call, None, expected))


def _example(prover: Prover, call: Call, proof: Proof | None, expected: Distribution[Any]) -> Example:
    if (origin := expected.origin) is None or (reshape := origin.reshape) is None:
        return Example()
    armies = origin.question.start if isinstance(origin.question, BattleQuestion) else None
    verb = "cost" if all(isinstance(outcome, Losses) for outcome in expected) else "give"
    subject = Task(origin.question, armies, guarded(lambda lost: as_key(reshape(lost))), verb)
    return example(prover, call, subject, proof.runs if proof else ())


def _advice(found: list[str], seen: Mapping[Hashable, Any], expected: Distribution[Any], shown: Example) -> str:
    if not found and not any(outcome in expected for outcome in seen):
        return "None of these outcomes is expected. If they have another shape, use expected.map(...) to match it."
    return "\n".join(filter(None, [shown.sentence, shown.with_causes(found)]))
