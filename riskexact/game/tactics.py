"""How a defender who sees the attacker's throw picks the number of dice.

How a fight is fought: one record, from whose fields come the keywords, the flags, the JSON and the sentences.

To add an option, add a field to `Tactics` and a line to `OtherTactics`. Its aspect says which
questions take it, and the others refuse it with their reason.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any, NamedTuple, TypedDict

from riskexact.core import inputs
from riskexact.core.errors import RiskError, plural, quoted
from riskexact.game.conditions import Condition, read_condition
from riskexact.game.rules import DiceCounts, Rules, State

Policy = Callable[[int, int, tuple[int, ...]], int]  # the dice, from the attackers, the defenders and the throw


@dataclass(frozen=True)
class Response:
    """The defender's number of dice against each throw, in states where each side may roll `most`."""

    most: DiceCounts
    throws: tuple[tuple[int, ...], ...]  # the attacker's highest dice, as many as the choice may depend on
    dice: tuple[int, ...]

    @cached_property
    def against(self) -> dict[tuple[int, ...], int]:
        return dict(zip(self.throws, self.dice))


@dataclass(frozen=True)
class PolicyTable:
    """A policy for every state of a battle. Most states share a few responses, which are stored once."""

    responses: tuple[Response, ...]
    index: Mapping[State, int] = field(hash=False, repr=False)  # of each state's response

    def __call__(self, attackers: int, defenders: int, throw: tuple[int, ...]) -> int:
        state = State(inputs.whole(attackers, "attackers"), inputs.whole(defenders, "defenders"))
        if state not in self.index:
            raise RiskError(f"this battle has no roll with {quoted(state)} attackers and defenders")
        response = self.responses[self.index[state]]
        try:
            return response.against[tuple(sorted(throw, reverse=True)[: len(response.throws[0])])]
        except (KeyError, TypeError):
            raise RiskError(f"{attackers} attackers cannot throw {quoted(throw)}") from None


def read_policy(given: Any, name: str = "policy") -> Policy | None:
    """The policy that a user gave, if any. One of our own tables is asked again, since it may be another battle's."""
    if given is not None and not callable(given):
        raise RiskError(f"a {name} is a function of (attackers, defenders, throw), not {quoted(given)}")
    return given.__call__ if isinstance(given, PolicyTable) else given


def require_a_choice(policy: Policy | None, *rules: Rules) -> None:
    """Raise RiskError if there is a policy, and none of these rules let the defender play it."""
    if policy is not None and not any(each.defender_chooses for each in rules):
        raise RiskError("only a defender who chooses can play a policy; add rules='dutch'")


def chosen_dice(answer: object, most: int) -> int:
    """A policy's answer, which must be a number of dice that the defender can roll."""
    dice = answer if type(answer) is int and answer > 0 else inputs.whole(answer, "the dice that a policy picks", 1)
    if dice > most:
        raise RiskError(f"the policy picked {quoted(dice)} dice where the defender can roll 1 to {most}")
    return dice


class Aspect(Enum):
    """What an option changes, and so what a question must have for the option to mean anything."""

    COUNT = auto()  # how the attackers are counted, or a threshold on them alone
    CONDITION = auto()  # a stop rule on both armies
    GOAL = auto()  # what counts as a win
    PATH = auto()  # what happens between one territory and the next
    POLICY = auto()  # how a defender who chooses plays


class Option(NamedTuple):
    """All that is known about one field of `Tactics`."""

    aspect: Aspect
    help: str  # of its flag. Empty if it is a function, and so only for Python
    in_words: Callable[[Any], str]  # the sentence in an answer, if it is used
    read: Callable[[Any, str], Any] = inputs.armies  # checks what a user gave, under the field's name
    stops: Callable[[Any, int, int], bool] | None = None  # for a condition: from the value, attackers and defenders
    metavar: str = "N"  # the flag takes a whole number if this is N, and otherwise text
    key: str = ""  # in JSON, if not the field's name


def _option(default: Any, *about: Any, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(*about, **more)})


def _count_in_words(keep: int) -> str:
    if keep == 0:
        return "Count: attackers are the armies that can fight; the one at home is not counted."
    if keep == 1:
        return "Count: attackers are counted as on the board; 1 of them stays at home and never fights."
    return f"Count: attackers include {keep} that are kept back and never fight."


def _condition_in_words(condition: Condition) -> str:
    if not condition.text:
        return "The attacker stops by a given rule on both armies."
    sentence = f"With a attackers and d defenders left, the attacker stops when {condition.text}."
    if "win" in condition.text.lower():
        sentence += " Here win is the chance of winning the battle if it is fought to its end."
    return sentence


def moving_on(garrison: int) -> str:
    staying = "one that stays" if garrison == 1 else f"{garrison} that stay"
    return f"All survivors move on, except {staying} in each territory taken."


class OtherTactics(TypedDict, total=False):
    """The fields of `Tactics` as a user gives them, but for `keep`, which some functions take by position."""

    stop_at: int
    until: int
    stop_when: Callable[[int, int], object] | str | None
    garrison: int
    policy: Policy | None


class TacticsOptions(OtherTactics, total=False):
    """All of them. `battle` and `campaign` explain them."""

    keep: int


@dataclass(frozen=True)
class Tactics:
    """How the attackers are counted, when they stop, what they are after, and how a defender who chooses plays."""

    keep: int = _option(0, Aspect.COUNT, "N never fight; 1 counts as the board does", _count_in_words)
    stop_at: int = _option(
        0, Aspect.COUNT, "stop on having N or fewer armies", "The attacker stops on having {} or fewer.".format
    )
    stop_when: Condition | None = _option(
        None,
        Aspect.CONDITION,
        "stop where this holds for a attackers, d defenders and the chance win, as in 'a < d or win < 0.3'",
        _condition_in_words,
        read=read_condition,
        stops=lambda condition, attackers, defenders: condition(attackers, defenders),
        metavar="CONDITION",
    )
    until: int = _option(
        0,
        Aspect.GOAL,
        "a win is to leave N defenders or fewer",
        lambda until: f"A win is to leave at most {plural(until, 'defender')}.",
    )
    garrison: int = _option(1, Aspect.PATH, "N stay in each territory that is taken (default 1)", moving_on)
    policy: Policy | None = _option(None, Aspect.POLICY, "", lambda policy: "", read=read_policy, key="given_policy")

    @cached_property
    def floor(self) -> int:
        """With this many armies or fewer the attacker never rolls. Those of `stop_at` still bring dice."""
        return max(self.keep, self.stop_at)

    @cached_property
    def conditions(self) -> tuple[Callable[[int, int], bool], ...]:
        """The stop rules on both armies that are in use."""
        return tuple(partial(stops, value) for name, value in self.used.items() if (stops := OPTIONS[name].stops))

    def stops(self, attackers: int, defenders: int) -> bool:
        """Whether the attacker stops with these armies, short of a win."""
        if attackers <= self.floor:
            return True
        for condition in self.conditions:  # noqa: SIM110  (any() would make this twice as slow, in every state)
            if condition(attackers, defenders):
                return True
        return False

    @property
    def used(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}

    def without(self, *aspects: Aspect) -> "Tactics":
        """The same, with the options of these aspects back at their defaults."""
        kept = {name: value for name, value in self.used.items() if OPTIONS[name].aspect not in aspects}
        return Tactics(**kept)

    def in_words(self) -> str:
        """How the attackers are counted, and a sentence for each other option that is used."""
        shown = {"keep": self.keep} | self.used
        return " ".join(filter(None, (OPTIONS[name].in_words(value) for name, value in shown.items())))

    def as_data(self) -> dict[str, Any]:
        """For JSON: the count, and each other option that is used. A function appears as True."""
        shown = {"keep": self.keep, "stop_at": self.stop_at} | self.used
        return {
            OPTIONS[name].key or name: getattr(value, "text", "") or True if callable(value) else value
            for name, value in shown.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTIONS}


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Tactics)}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


class Scope(NamedTuple):
    """A kind of question, and for each aspect that it lacks, why."""

    name: str
    lacks: Mapping[Aspect, str]

    def takes(self, option: str) -> bool:
        return OPTIONS[option].aspect not in self.lacks

    def read(self, given: Mapping[str, Any]) -> Tactics:
        """The tactics that a user gave for such a question, checked."""
        if unknown := given.keys() - OPTIONS.keys():
            known = ", ".join(filter(self.takes, OPTIONS))
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}; the tactics of {self.name} are {known}")
        given = {name: value for name, value in given.items() if not (value is None is getattr(Tactics, name))}
        tactics = Tactics(**{name: OPTIONS[name].read(value, name) for name, value in given.items()})
        for name in tactics.used:
            if not self.takes(name):
                option = f"{name} ({flag_of(name)})" if OPTIONS[name].help else name
                raise RiskError(f"{option} has no meaning for {self.name}: {self.lacks[OPTIONS[name].aspect]}")
        return tactics


def no_fight(name: str, reason: str) -> Scope:
    """The scope of a question that takes none of the options."""
    return Scope(name, dict.fromkeys(Aspect, reason))


ONE_TERRITORY = {Aspect.PATH: "only one territory is attacked, so none is left behind on the way; see 'campaign'"}
PATH = Scope("a path", {})
BATTLE = Scope("a battle", ONE_TERRITORY)
BEST_STOP = Scope("the best stop", ONE_TERRITORY | {Aspect.CONDITION: "it finds the best stop rule itself"})
ASSAULT = Scope("an assault", ONE_TERRITORY | {Aspect.CONDITION: "each stack has its own a, and its own chance"})
FORMULA = Scope(
    "a formula in the armies",
    ONE_TERRITORY
    | {
        Aspect.CONDITION: "its recurrences need the same roll wherever both sides have armies enough; see 'battle'",
        Aspect.GOAL: "its recurrences end where no defender is left; see 'battle'",
        Aspect.POLICY: "its defender has no choice; see 'battle'",
    },
)
PAGE = Scope("the page", {each: "it has no field for that" for each in Aspect if each is not Aspect.COUNT})
ROLL = no_fight("a roll", "a roll has dice and no armies, and such options belong to a battle")
CONQUEST = no_fight("a conquest", "its armies are counted as on the board, and it finds the best play itself")
