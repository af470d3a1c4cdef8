"""A function's exact distribution: from real faces where they are affordable, and else from hidden dice."""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, UsersError, guarded
from riskexact.verification.proofs import obstacles, replay
from riskexact.verification.proofs.director import Director
from riskexact.verification.proofs.hidden_dice import HidingScript, uncovered
from riskexact.verification.proofs.inspection import Inspection
from riskexact.verification.proofs.intercept import ONE_AT_A_TIME, intercepted
from riskexact.verification.proofs.leftovers import leaving_no_hidden_dice
from riskexact.verification.proofs.obstacles import Kind, Obstacle, not_repeatable
from riskexact.verification.proofs.replay import Replay, Run
from riskexact.verification.proofs.scripts import Script
from riskexact.verification.proofs.survey import survey


class CannotProve(RiskError):
    """The function's randomness cannot be followed. This says nothing about whether it is right."""


class Call(NamedTuple):
    """One way of calling a function, given a generator, and of reading what it returns as an outcome."""

    function: Callable[[Random], Any]
    read: Callable[[Any], Hashable]

    def guarded(self) -> "Call":
        """The same call, which raises only what is in FAULTS_OF_A_PROGRAM."""
        return Call(guarded(self.function), self.read)


# It raises, returns what cannot be read, or cannot be followed.
FAULTS_OF_A_PROGRAM = UsersError, RiskError, Obstacle
REAL_PATHS = 500_000  # beyond which hidden dice are tried
_OBSERVED_CALLS = 40  # a single fair coin falls alike in all of them once in 5 * 10^11 times


class Observation(NamedTuple):
    """What some calls with really random dice were seen to do."""

    generators: list[Any]  # that they drew from
    varies: bool  # whether the draws or the outcomes differed between them
    error: BaseException | None  # if every one of them raised


class Proof(NamedTuple):
    chances: dict[Hashable, Fraction]
    runs: list[Run]  # with real faces, one for each path
    has_hidden_dice: bool


class Prover:
    """Proves calls of one function. Its methods raise Obstacle where they cannot."""

    def __init__(self, function: Callable[..., Any], takes_rng: bool) -> None:
        self._function, self._takes_rng = function, takes_rng
        self._take_survey()

    def prove(self, call: Call, real_paths: int, hidden_paths: int) -> Proof:
        """The distribution of a call, if it has at most so many paths with real faces or with hidden dice."""
        try:
            return self._with_real_faces(call, real_paths)
        except Obstacle as obstacle:
            if self._knows_numpy != ("numpy.random" in sys.modules):  # the function has only now imported it
                self._take_survey()
                return self.prove(call, real_paths, hidden_paths)
            if obstacle.kind is not Kind.PATHS or not hidden_paths:
                raise
        return self._with_hidden_dice(call, hidden_paths)

    def prove_within_limits(self, call: Call) -> Proof:
        """The distribution of a call, for someone who will wait as long as the budget allows."""
        usual, most = REAL_PATHS, obstacles.most_paths()
        try:
            return self.prove(call, usual, most)
        except Obstacle as obstacle:
            if obstacle.kind is not Kind.INSPECTION:
                raise
            if most > usual:
                return self._with_real_faces(call, most)
            paths = limits.WORK.refusal("with real faces it has too many paths")
            raise Obstacle(f"{obstacle}, and {paths}", obstacle.kind) from None

    @contextmanager
    def replaying(self, call: Call) -> Iterator[Replay]:
        """A way to run the call with real faces of one's choice."""
        with intercepted(self._survey) as director:
            yield _real_replay(director, call, self._rng)

    def repeats(self, runs: Sequence[tuple[Call, Run]]) -> bool:
        """Whether these runs, of different calls, come out as before when they are made in this order."""
        with intercepted(self._survey) as director, suppress(Obstacle):
            return all(_real_replay(director, call, self._rng)(run.picks) == run for call, run in runs)
        return False

    def observe(self, call: Call) -> Observation:
        """Call the function until two calls differ, and leave its generators as they were."""
        errors, seen = [], set[Hashable]()
        with intercepted(self._survey) as director:
            draws = director.record()
            for _ in range(_OBSERVED_CALLS):
                if len(seen) > 1:
                    break
                draws.numbers.clear()
                try:
                    outcome = call.read(director.run(None, guarded(call.function), self._rng))
                except UsersError as error:
                    errors.append(error.__cause__)
                except (RiskError, Obstacle):  # the check itself will say what is wrong
                    return Observation(list(draws.generators.values()), True, None)
                else:
                    seen.add((outcome, *draws.numbers))
        if self._knows_numpy != ("numpy.random" in sys.modules):  # the function has only now imported it
            self._take_survey()
            return self.observe(call)
        varies = len(seen) > 1 or bool(seen and errors)
        return Observation(list(draws.generators.values()), varies, None if seen else errors[0])

    def warm_up(self, call: Call, times: int) -> None:
        """Call the function with really random dice, and raise Obstacle if a call does not end."""
        with intercepted(self._survey) as director:
            for _ in range(times):
                director.run(None, call.function, self._rng)

    def _take_survey(self) -> None:
        with ONE_AT_A_TIME:
            replay.lots()
            self._rng = Random(0)
            found = survey(self._function, self._takes_rng)
            self._survey = found._replace(generators=[*found.generators, self._rng])
            self._knows_numpy = "numpy.random" in sys.modules

    def _with_real_faces(self, call: Call, most_paths: int) -> Proof:
        with intercepted(self._survey) as director, _blaming_generators(director):
            real = _real_replay(director, call, self._rng)
            probes = replay.probe(real, most_paths)
            _check_generators(director)
            runs = replay.every_path(real, most_paths)
            if replay.first_unrepeated(real, probes + runs):
                raise not_repeatable()
        return Proof(replay.chances(runs), runs, has_hidden_dice=False)

    def _with_hidden_dice(self, call: Call, most_paths: int) -> Proof:
        """Each path is run again with real faces that fit it, and must come out the same."""
        with intercepted(self._survey) as director, _blaming_generators(director):
            hidden, real = _HiddenReplay(director, call, self._rng), _real_replay(director, call, self._rng)
            hidden.explore(replay.probe, most_paths)
            _confirm(real, hidden.with_faces)
            runs = hidden.explore(replay.every_path, most_paths)
            _confirm(real, hidden.with_faces)
        return Proof(replay.chances(runs), hidden.with_faces, has_hidden_dice=True)


def _real_replay(director: Director, call: Call, rng: Random) -> Replay:
    def run(picks: Sequence[int]) -> Run:
        script = Script(picks, director.refuse)
        try:
            returned = director.run(script, call.function, rng)
        except Exception as error:
            if not director.obstacle:
                drawn = [str(fork.faces[pick]) for fork, pick in zip(script.forks, script.picks) if fork.faces]
                error.add_note(f"The function had drawn: {', '.join(drawn) or 'nothing'}.")
                raise
        if director.obstacle:
            raise director.obstacle
        return Run(tuple(script.picks), tuple(script.forks), call.read(returned))

    return run


class _HiddenReplay:
    """Runs with hidden dice. For each, the run that real faces should give is added to `with_faces`."""

    def __init__(self, director: Director, call: Call, rng: Random) -> None:
        self._director, self._call, self._rng = director, call, rng
        self._inspection, self._reveals_faces = Inspection(director.refuse), False
        self.with_faces: list[Run] = []

    def explore(self, search: Callable[[Replay, int], list[Run]], most_paths: int) -> list[Run]:
        """The runs that the search makes."""
        self.with_faces = []
        try:
            with leaving_no_hidden_dice():
                return self._inspection.traced(lambda: search(self, most_paths))
        except Obstacle as obstacle:
            if obstacle.kind is not Kind.PATHS or not self._reveals_faces:
                raise
            reason = f"it asks for the faces of its dice, as int(), sums and printing do, and so {obstacle}"
            raise Obstacle(reason, obstacle.kind) from None

    def __call__(self, picks: Sequence[int]) -> Run:
        director = self._director
        script = HidingScript(picks, director.refuse)
        try:
            outcome = director.run(script, self._inspection.run, self._outcome)
        except Exception as error:  # if real faces raise it too, sampling or a smaller case will show that
            director.refuse(Obstacle(f"it raises {type(error).__name__} with hidden dice", Kind.INSPECTION))
        self._reveals_faces = self._reveals_faces or script.has_revealed_faces
        faces = script.settled(len(self.with_faces))
        if director.obstacle:
            raise director.obstacle
        self.with_faces.append(Run(faces, tuple(script.draws), outcome))
        return Run(tuple(script.picks), tuple(script.forks), outcome)

    def _outcome(self) -> Hashable:
        outcome = self._call.read(uncovered(self._call.function(self._rng)))
        hash(outcome)  # which reveals any dice that are still hidden in it
        return outcome


def _confirm(real: Replay, with_faces: list[Run]) -> None:
    """Raise Obstacle unless real faces give what hidden dice gave."""
    if (other := replay.first_unrepeated(real, with_faces)) is None:
        return
    if replay.first_unrepeated(real, [other]):
        raise not_repeatable()
    raise Obstacle("it does not do the same with hidden dice as with real ones", Kind.INSPECTION)


def _check_generators(director: Director) -> None:
    director.generators.check()
    if director.obstacle:
        raise director.obstacle


@contextmanager
def _blaming_generators(director: Director) -> Iterator[None]:
    """Check the generators at the end. One that was used unseen is a better reason than any other."""
    try:
        yield
    except Obstacle:
        _check_generators(director)
        raise
    _check_generators(director)
