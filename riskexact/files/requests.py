"""What `verify` was asked to check, and the check that follows from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.files.readers.choices import LOG_ROLES, ODDS_ROLES, Choices
from riskexact.files.readers.subjects import Subject
from riskexact.files.verdicts.logs import LogCheck
from riskexact.files.verdicts.tables import Marked, TableCheck
from riskexact.files.verdicts.verdict import Verdict
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import require_numeric
from riskexact.game.tactics import BATTLE, ROLL, TacticsOptions
from riskexact.rolls.methods import require_rolls
from riskexact.rolls.roll import Roll

Check = Callable[[Iterator[str]], Verdict | Marked]


@dataclass(frozen=True)
class Request:
    """The arguments of `verify`, as a user gave them."""

    rules: RulesLike = None
    roll: Any = None
    battle: Any = None
    rolls: bool = False
    odds: bool = False
    tactics: TacticsOptions = field(default_factory=TacticsOptions)
    alpha: float = 1e-6
    exact: bool = False
    columns: Any = None
    ignore: Any = ()
    trials: Any = ()
    of: Any = None
    transposed: bool = False
    places: Any = None

    def __post_init__(self) -> None:
        for name, pair in (("roll", self.roll), ("battle", self.battle)):
            if pair is not None and (not isinstance(pair, list | tuple) or len(pair) != 2):
                raise RiskError(f"{name} must be a pair, such as (3, 2), not {quoted(pair)}")
        for name in ("rolls", "odds", "exact", "transposed"):
            inputs.switch(getattr(self, name), name)
        if len(given := [name for name in ("roll", "battle", "rolls", "odds") if getattr(self, name)]) > 1:
            raise RiskError(f"the files are of one kind: give {given[0]} or {given[1]}, not both")
        (BATTLE if self.battle or self.odds else ROLL).read(self.tactics)
        if self.exact and self.kind in ("odds", "tables"):
            raise RiskError("--exact is for counts of all cases; say what they count, as with --roll 3 2")
        if self._trials and self.exact:
            raise RiskError("all cases are no sample; give --exact or --trials, not both")
        if len(self._trials) > 1 and self.kind != "tables":
            raise RiskError("with --odds or a log, --trials is one number: the trials behind each figure")
        for name in ("of", "transposed", "places"):
            if getattr(self, name) is not None and getattr(self, name) is not False and not self.odds:
                raise RiskError(f"--{name} is for a table of odds; add --odds")

    @property
    def kind(self) -> str:
        return "log" if self.roll or self.battle else "rolls" if self.rolls else "odds" if self.odds else "tables"

    def check(self) -> tuple[Question, Check]:
        """The question that the files answer, and how to check each."""
        choices = Choices.read(self.columns, self.ignore, ODDS_ROLES if self.odds else LOG_ROLES)
        if self.odds:
            return self._of_odds(choices)
        how = choices, self.alpha, self.exact, next(iter(self._trials), None)
        if self.battle:
            from riskexact.battles.battle import battle  # rolls need no networkx

            fight = battle(self.battle[0], self.battle[1], self.rules, **self.tactics)
            require_numeric(fight.question.rules, "verify")
            losses = fight.losses
            return fight.question, LogCheck(Subject(fight.question), lambda _: losses, *how)
        rules, (attack, defend) = read_rules(self.rules), self.roll or (None, None)
        question = RollQuestion(rules, rules.most_dice) if self.rolls else RollQuestion.read(attack, defend, rules)
        require_numeric(question.rules, "verify")
        subject = Subject(question, is_mixed=self.rolls)
        require_rolls(each.matchup for each in subject.matchups.values())
        if self.kind != "tables":
            losses_in = cache(lambda thrown: Roll(subject.matchups[thrown]))
            return question, LogCheck(subject, losses_in, *how)
        if choices:
            raise RiskError(
                "--column and --ignore are for logs and for --odds; say what the files are, as with --roll 3 2"
            )
        return question, TableCheck(Roll(question), self.alpha, self._trials)

    def _of_odds(self, choices: Choices) -> tuple[Question, Check]:
        # Logs need none of the battles' code.
        from riskexact.battles.quantities import read_quantity
        from riskexact.battles.tabulation import tabulated
        from riskexact.files.verdicts.odds import OddsCheck

        of = read_quantity("win" if self.of is None else self.of, "a table of odds")
        places = None if self.places is None else inputs.whole(self.places, "places", 1, limits.DIGITS)
        question = BattleQuestion.read(1, 1, self.rules, BATTLE.read(self.tactics))
        require_numeric(question.rules, "verify")
        trials = next(iter(self._trials), None)
        return tabulated(question), OddsCheck(question, choices, self.alpha, trials, of, self.transposed, places)

    @property
    def _trials(self) -> list[int]:
        given = () if self.trials is None else inputs.one_or_many(self.trials)
        return [inputs.whole(trials, "trials", 1, limits.COUNTED_TRIALS) for trials in given]
