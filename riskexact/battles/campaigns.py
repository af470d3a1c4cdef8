"""Battles along a path of territories, as users see them."""

from dataclasses import dataclass
from functools import cached_property

from sympy import Expr

from riskexact.battles.campaign_chain import Stage, stages_on_graph
from riskexact.battles.long_campaigns import stages_in_integers
from riskexact.battles.methods import is_everyday
from riskexact.core import inputs
from riskexact.core.display import Displayed
from riskexact.core.distribution import Distribution
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value, exact
from riskexact.core.writing import in_short
from riskexact.estimates.battles import check_campaign
from riskexact.game.armies import Losses, State, Survivors, best_first
from riskexact.game.editions import RulesLike
from riskexact.game.paths import Path, PathLike


def campaign(
    attackers: int, territories: PathLike, rules: RulesLike = None, *, keep: int = 0, stop_at: int = 0
) -> "Campaign":
    """An attack along a path. All who survive move on, except one that stays in each territory taken.

    Parameters
    ----------
    attackers : int
        The armies at the start.
    territories : sequence
        Each is a number of defenders, or that and its own rules. Names stack on the shared
        rules, dice such as "2d8" replace the defender's, and a `Rules` replaces them all.
    rules, keep, stop_at
        As `battle` takes them, for every battle. The dice must be numbered.

    Returns
    -------
    Campaign

    Raises
    ------
    RiskError
        If an argument cannot be read, or the campaign is over a limit.

    Examples
    --------
    >>> import riskexact as rx
    >>> rx.as_decimal(campaign(20, [3, 4, (1, "capital"), 10]).win_probability)
    '0.61580'
    """
    attackers, path = inputs.armies(attackers, "attackers"), Path.read(territories, rules, keep, stop_at)
    check_campaign(path, attackers)
    return Campaign(attackers, path)


@dataclass(frozen=True, repr=False)
class Campaign(Displayed):
    """The exact results of an attack along a path, as `campaign` returns them.

    Examples
    --------
    >>> campaign(2, [1, 1]).step_probabilities
    (1955/2592, 625/2592)
    """

    attackers: int
    path: Path

    @cached_property
    def stages(self) -> list[Stage]:
        """What happens at each territory, in unreduced fractions."""
        battles = self.path.battles(self.attackers)
        return stages_on_graph(battles) if is_everyday(*battles) else stages_in_integers(battles)

    @cached_property
    def win_probability(self) -> Expr:
        """The chance of taking every territory."""
        return exact(self.stages[-1].taken)

    @cached_property
    def step_probabilities(self) -> tuple[Expr, ...]:
        """The chance of taking the first territory, the first two, and so on."""
        return tuple(exact(stage.taken) for stage in self.stages)

    @cached_property
    def survivors(self) -> Distribution[Survivors]:
        """The chance of each end: the attackers at the front, and the defenders left on the whole path."""
        chances: dict[Survivors, Value] = {}
        for index, stage in enumerate(self.stages):
            beyond = sum(territory.defenders for territory in self.path.territories[index + 1 :])
            chances |= {Survivors(end.attackers, end.defenders + beyond): p for end, p in stage.ends.items()}
        return Distribution({end: chances[end] for end in sorted(chances, key=best_first)})

    @cached_property
    def losses(self) -> Distribution[Losses]:
        """The chance of each side's losses on the whole path. The armies that stay in a territory are not lost."""
        chances: dict[Losses, Ratio] = {}
        for index, stage in enumerate(self.stages):
            met = State(self.attackers - index, sum(each.defenders for each in self.path.territories[: index + 1]))
            for end, chance in stage.ends.items():
                lost = met.losses_to(end)
                chances[lost] = chance + chances[lost] if lost in chances else chance
        return Distribution({lost: chances[lost] for lost in sorted(chances, key=lambda lost: (-lost[1], lost[0]))})

    @cached_property
    def expected_losses(self) -> Losses:
        """The mean losses of each side."""
        return Losses(*self.losses.mean)

    def chance_of_winning_with(self, at_least: int) -> Expr:
        """The chance of taking every territory with at least so many armies left."""
        least = inputs.whole(at_least, "the armies left")
        return self.survivors.probability(lambda end: end.defenders == 0 and end.attackers >= least)

    def __reduce__(self) -> tuple[type, tuple[int, Path]]:
        return Campaign, (self.attackers, self.path)

    def __repr__(self) -> str:
        count = len(self.path.territories)
        return f"<Campaign of {self.attackers} over {count} territories: win {in_short(self.win_probability)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"P(\text{{take {count}}})", stage.taken) for count, stage in enumerate(self.stages, 1)]
