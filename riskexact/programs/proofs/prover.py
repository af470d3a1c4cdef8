"""A function's exact distribution: from real faces where they are affordable, and else from hidden dice."""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple, TypeVar

from riskexact.core import limits
from riskexact.core.errors import RiskError, UsersError, guarded
from riskexact.programs.proofs import paths
from riskexact.programs.proofs.director import Director
from riskexact.programs.proofs.inspection import Inspection, leaving_no_hidden_dice
from riskexact.programs.proofs.interception import ONE_AT_A_TIME, intercepted
from riskexact.programs.proofs.paths import Kind, Obstacle, Replay, Run, Script, not_repeatable
from riskexact.programs.proofs.survey import survey
from riskexact.programs.proofs.symbolic_dice import HidingScript, sorting_hidden_dice, uncovered

T = TypeVar("T")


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

    @property
    def is_random(self) -> bool:
        return self.varies or bool(self.generators)

    @property
    def repeats_its_draws(self) -> bool:
        return bool(self.generators) and not self.varies and not self.error


class Proof(NamedTuple):
    chances: dict[Hashable, Fraction]
    runs: list[Run]  # with real faces, one or more for each path
    has_hidden_dice: bool


class Prover:
    """Proves calls of one function. Its methods raise Obstacle where they cannot."""

    def __init__(self, function: Callable[..., Any], takes_rng: bool) -> None:
        self._function, self._takes_rng = function, takes_rng
        self._follows_numpy, self._sorts_at_once = False, True
        self._take_survey()

    def prove(self, call: Call, real_paths: int, hidden_paths: int) -> Proof:
        """The distribution of a call, if it has at most so many paths with real faces or with hidden dice."""
        try:
            return self._with_real_faces(call, real_paths)
        except Obstacle as obstacle:
            if obstacle.kind is not Kind.PATHS or not hidden_paths:
                raise
        return self._with_hidden_dice(call, hidden_paths)

    def prove_within_limits(self, call: Call) -> Proof:
        """The distribution of a call, for someone who will wait as long as the budget allows."""
        usual, most = REAL_PATHS, paths.most_paths()
        try:
            return self.prove(call, usual, most)
        except Obstacle as obstacle:
            if obstacle.kind is not Kind.INSPECTION:
                raise
            if most > usual:
                return self._with_real_faces(call, most)
            refusal = limits.WORK.refusal("with real faces it has too many paths")
            raise Obstacle(f"{obstacle}, and {refusal}", obstacle.kind) from None

    @contextmanager
    def replaying(self, call: Call) -> Iterator[Replay]:
        """A way to run the call with real faces of one's choice."""
        self._directing(lambda director: _real_replay(director, call, self._rng)([]))  # shows what it draws from
        with intercepted(self._survey, self._follows_numpy) as director:
            yield _real_replay(director, call, self._rng)

    def repeats(self, runs: Sequence[tuple[Call, Run]]) -> bool:
        """Whether these runs, of different calls, come out as before when they are made in this order."""
        with intercepted(self._survey, self._follows_numpy) as director, suppress(Obstacle):
            return all(_real_replay(director, call, self._rng)(run.picks) == run for call, run in runs)
        return False

    def observe(self, call: Call, calls: int = _OBSERVED_CALLS) -> Observation:
        """Call the function until two calls differ, and leave its generators as they were."""
        seen = self._directing(lambda director: _observed(director, call, self._rng, calls))
        if seen.generators or seen.varies or seen.error or self._follows_numpy or not self._knows_numpy:
            return seen
        self._follows_numpy = True  # a draw with only one possible value does not move NumPy's generator
        return self.observe(call, calls)

    def warm_up(self, call: Call, times: int) -> None:
        """Call the function with really random dice, and raise Obstacle if a call does not end."""
        self._directing(lambda director: [director.run(None, call.function, self._rng) for _ in range(times)])

    def _directing(self, work: Callable[[Director], T], may_trace: bool = True) -> T:
        """The work's result. It is begun again, with NumPy's generators followed, if the function draws from them."""
        with intercepted(self._survey, self._follows_numpy) as director:
            director.stops_at_numpy = may_trace and self._knows_numpy and not self._follows_numpy
            try:
                result = work(director)
            except Exception:
                if not self._has_met_numpy(director):
                    raise
            else:
                if not self._has_met_numpy(director):
                    return result
        self._follows_numpy = self._knows_numpy  # if it has only now been imported, it is watched first
        self._take_survey()
        return self._directing(work, may_trace)

    def _has_met_numpy(self, director: Director) -> bool:
        if not self._knows_numpy:
            return "numpy.random" in sys.modules
        return not self._follows_numpy and director.generators.has_numpy_drawn()

    def _take_survey(self) -> None:
        with ONE_AT_A_TIME:
            paths.random_scripts()
            self._rng = Random(0)
            found = survey(self._function, self._takes_rng)
            self._survey = found._replace(generators=[*found.generators, self._rng])
            self._knows_numpy = "numpy.random" in sys.modules

    def _with_real_faces(self, call: Call, most_paths: int) -> Proof:
        return self._directing(lambda director: _proof_with_real_faces(director, call, self._rng, most_paths))

    def _with_hidden_dice(self, call: Call, most_paths: int) -> Proof:
        def proof(director: Director) -> Proof:
            hidden = _HiddenReplay(director, call, self._rng, self._sorts_at_once)
            return _proof_with_hidden_dice(director, hidden, _real_replay(director, call, self._rng), most_paths)

        try:
            return self._directing(proof, may_trace=False)
        except Obstacle as obstacle:
            if obstacle.kind is not Kind.UNSORTED:
                raise
        self._sorts_at_once = False
        return self._directing(proof, may_trace=False)


def _observed(director: Director, call: Call, rng: Random, calls: int) -> Observation:
    errors, seen, draws = [], set[Hashable](), director.record()
    for _ in range(calls):
        if len(seen) > 1:
            break
        draws.numbers.clear()
        try:
            outcome = call.read(director.run(None, guarded(call.function), rng))
        except UsersError as error:
            errors.append(error.__cause__)
        except (RiskError, Obstacle):  # the check itself will say what is wrong
            return Observation(list(draws.generators.values()), True, None)
        else:
            seen.add((outcome, *draws.numbers))
    varies = len(seen) > 1 or bool(seen and errors)
    return Observation(list(draws.generators.values()), varies, None if seen else errors[0])


def _proof_with_real_faces(director: Director, call: Call, rng: Random, most_paths: int) -> Proof:
    with _blaming_generators(director):
        real = _real_replay(director, call, rng)
        probes = paths.probe(real, most_paths)
        _check_generators(director)
        runs = paths.every_path(real, most_paths)
        if paths.first_unrepeated(real, probes + runs):
            raise not_repeatable()
    return Proof(paths.chances(runs), runs, has_hidden_dice=False)


def _proof_with_hidden_dice(director: Director, hidden: "_HiddenReplay", real: Replay, most_paths: int) -> Proof:
    """Each path is run again with real faces that fit it, and must come out the same."""
    with _blaming_generators(director):
        hidden.explore(paths.probe, most_paths)
        _confirm(real, hidden.with_faces)
        runs = hidden.explore(paths.every_path, most_paths)
        _confirm(real, hidden.with_faces)
    return Proof(paths.chances(runs), hidden.with_faces, has_hidden_dice=True)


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

    def __init__(self, director: Director, call: Call, rng: Random, sorts_at_once: bool) -> None:
        self._director, self._call, self._rng, self._sorts_at_once = director, call, rng, sorts_at_once
        self._scripts: list[HidingScript] = []  # of the first runs
        self._inspection, self._reveals_faces = Inspection(director.refuse), False
        self.with_faces: list[Run] = []

    def explore(self, search: Callable[[Replay, int], list[Run]], most_paths: int) -> list[Run]:
        """The runs that the search makes. If they are few, each gets several runs with real faces."""
        self.with_faces, self._scripts = [], []
        try:
            with leaving_no_hidden_dice(), sorting_hidden_dice():
                runs = self._inspection.traced(lambda: search(self, most_paths))
        except Obstacle as obstacle:
            if obstacle.kind is not Kind.PATHS or not self._reveals_faces:
                raise
            reason = f"it asks for the faces of its dice, as int(), sums and printing do, and so {obstacle}"
            raise Obstacle(reason, obstacle.kind) from None
        made = list(zip(self._scripts, self.with_faces))
        for lot in range(1, paths.FEWEST_REPEATS // len(self.with_faces) + 1):
            self.with_faces += (run._replace(picks=s.fitting(n + lot)) for n, (s, run) in enumerate(made))
        return runs

    def __call__(self, picks: Sequence[int]) -> Run:
        director = self._director
        script = HidingScript(picks, director.refuse, self._sorts_at_once)
        try:
            outcome = director.run(script, self._inspection.run, self._outcome)
        except Exception as error:  # if real faces raise it too, sampling or a smaller case will show that
            director.refuse(Obstacle(f"it raises {type(error).__name__} with hidden dice", Kind.INSPECTION))
        self._reveals_faces = self._reveals_faces or script.has_revealed_faces
        faces = script.settled(len(self.with_faces))
        if director.obstacle:
            raise director.obstacle
        if len(self._scripts) < paths.FEWEST_REPEATS:
            self._scripts.append(script)
        self.with_faces.append(Run(faces, tuple(script.draws), outcome))
        return Run(tuple(script.picks), tuple(script.forks), outcome)

    def _outcome(self) -> Hashable:
        outcome = self._call.read(uncovered(self._call.function(self._rng)))
        hash(outcome)  # which reveals any dice that are still hidden in it
        return outcome


def _confirm(real: Replay, with_faces: list[Run]) -> None:
    """Raise Obstacle unless real faces give what hidden dice gave."""
    if (other := paths.first_unrepeated(real, with_faces)) is None:
        return
    if paths.first_unrepeated(real, [other]):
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
