"""Battles along a path of territories, as one chain.

All who survive a win move in, and the garrison stays behind before the next attack.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple, Unpack

from sympy import Expr

from riskexact.battles.battle import run_cost
from riskexact.battles.choosing_defender import chain_cost, chain_of
from riskexact.battles.fast.jump import JumpPass
from riskexact.battles.fights import Extent, Fight, Fighting
from riskexact.battles.process import is_everyday, method_for, size_of, tabulated_path, tabulation_cost
from riskexact.core import budget, inputs
from riskexact.core.budget import Cost
from riskexact.core.numerals import in_short
from riskexact.core.values import Ratio, Value, exact
from riskexact.game.editions import RulesLike
from riskexact.game.questions import Path, PathLike
from riskexact.game.rules import Losses, State, Survivors
from riskexact.game.tactics import PATH, TacticsOptions
from riskexact.markov.absorbing import OnGraph
from riskexact.markov.forward import ForwardPass, Solution, forward_cost
from riskexact.markov.processes import Action, Decision, Lottery, Size

SHORTER = "use fewer armies or territories"


def campaign(
    attackers: int, territories: PathLike, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]
) -> "Campaign":
    """An attack along a path. All who survive move on, except the garrison of each territory taken.

    Parameters
    ----------
    attackers : int
        The armies at the start.
    territories : sequence
        Each is a number of defenders, or that and its own rules. Names stack on the shared
        rules, dice such as "2d8" replace the defender's, and a `Rules` replaces them all.
    garrison : int
        Each later battle starts with so many fewer than the last one's survivors: 1 unless given.
    rules, **tactics
        As `battle` takes them, for each battle afresh, but `until` is for the last. The dice must be numbered.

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
    path = Path.read(inputs.armies(attackers, "attackers"), territories, rules, PATH.read(tactics))
    campaign_cost(path).require(SHORTER)
    return Campaign(tabulated_path(path))


class CampaignState(NamedTuple):
    """The index of the territory under attack, and the armies in that battle. A garrison may leave a deficit."""

    territory: int
    attackers: int
    defenders: int


class CampaignProcess(Fighting[CampaignState]):
    """The roll that takes a territory leads straight to the next battle. The level is all armies that are not lost."""

    def __init__(self, path: Path) -> None:
        self.battles = [chain_of(battle, method_for(*path.battles)) for battle in path.battles]
        self._defenders, self._garrison, self._last = path.defenders, path.tactics.garrison, len(path.battles) - 1
        self._beyond = [sum(self._defenders[territory + 1 :]) for territory in range(len(path.battles))]
        self.start = CampaignState(0, *path.battles[0].start)
        self.armies = State(path.attackers, sum(path.defenders))

    def arriving(self, territory: int, armies: tuple[int, int]) -> CampaignState:
        """The state once a roll has left these armies in the territory's battle."""
        attackers, defenders = armies
        if defenders or territory == self._last:
            return CampaignState(territory, attackers, defenders)
        return CampaignState(territory + 1, attackers - self._garrison, self._defenders[territory + 1])

    def actions(self, state: CampaignState) -> Sequence[Action[CampaignState]]:
        territory, attackers, defenders = state
        if (roll := self.battles[territory].roll(State(attackers, defenders))) is None:
            return ()
        return [Action([self.arriving(territory, (attackers - i, defenders - j)) for i, j in roll.losses], roll)]

    def level(self, state: CampaignState) -> int:
        return self.armies.armies - sum(self.losses(state))

    def lotteries(self) -> Iterable[Lottery | Decision]:
        return [roll for battle in self.battles for roll in battle.lotteries()]

    @property
    def levels(self) -> range:
        return range(self.armies.armies + 1)

    def states(self, level: int) -> Iterator[CampaignState]:
        """All those up to the start, so that the solution serves any smaller number of attackers."""
        for territory, battle in enumerate(self.battles):
            armies = level - self.level(CampaignState(territory, 0, 0))
            fewest = max(-self._garrison if territory else 0, armies - battle.start.defenders)
            most = min(battle.start.attackers, armies if territory == self._last else armies - 1)
            yield from (CampaignState(territory, a, armies - a) for a in range(fewest, most + 1))

    def is_won(self, end: CampaignState) -> bool:
        return end.territory == self._last and self.battles[-1].is_won(State(end.attackers, end.defenders))

    def survivors(self, end: CampaignState) -> Survivors:
        return Survivors(max(0, end.attackers), end.defenders + self._beyond[end.territory])

    def losses(self, end: CampaignState) -> Losses:
        left = State(end.attackers + end.territory * self._garrison, end.defenders + self._beyond[end.territory])
        return self.armies.losses_to(left)


class Campaign(Fight):
    """The exact results of an attack along a path, as `campaign` returns them, with all the statistics of a `Battle`.

    Its `survivors` are the attackers at the front, and the defenders left on the whole path. Garrisons are not lost.

    Examples
    --------
    >>> campaign(2, [1, 1]).step_probabilities
    (1955/2592, 625/2592)
    """

    def __init__(self, path: Path) -> None:
        self.path, self.attackers, self.extent = path, path.attackers, _extent(path)
        self.may_stop_short = any(battle.may_stop_short for battle in path.battles)

    @cached_property
    def process(self) -> CampaignProcess:  # type: ignore[override]
        return CampaignProcess(self.path)

    @cached_property
    def solution(self) -> Solution:  # type: ignore[override]
        """On the graph if it is an everyday campaign. Only the first battle has a single start, and so the jump."""
        chain = self.process
        if is_everyday(*self.path.battles):
            return OnGraph(chain)
        if self.path.battles[0].has_full_dice_region:
            return JumpPass(chain, chain.battles[0], entering=partial(chain.arriving, 0))
        return ForwardPass(chain)

    @cached_property
    def step_probabilities(self) -> tuple[Expr, ...]:
        """The chance of getting past the first territory, the first two, and so on."""
        passed = self.solution.chances(lambda end: end.territory + self.process.is_won(end))
        exactly = (passed.get(count, Ratio(0)) for count in range(len(self.path.battles), 0, -1))
        return tuple(map(exact, accumulate(exactly)))[::-1]

    def _arguments(self) -> tuple[Any, ...]:
        return (self.path,)

    def __repr__(self) -> str:
        count = len(self.path.battles)
        return f"<Campaign of {self.attackers} over {count} territories: win {in_short(self.win_probability)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"P(\text{{take {count}}})", chance) for count, chance in enumerate(self.step_probabilities, 1)]


def campaign_bits(path: Path) -> float:
    """About how long the denominators of a campaign's chances grow."""
    return (path.attackers + sum(path.defenders)) * max(battle.bits_per_army for battle in path.battles)


def sizes_along(path: Path) -> list[Size]:
    """The size of each territory's part of the campaign."""
    bits = campaign_bits(path)
    return [size_of(battle)._replace(bits=bits) for battle in path.battles]


def setting_up_cost(path: Path) -> Cost:
    return budget.total(tabulation_cost(battle) + chain_cost(battle) for battle in path.battles)


def campaign_cost(path: Path) -> Cost:
    """The cost of one run, which holds the ends."""
    ends, bits = _extent(path)
    later = budget.total(map(forward_cost, sizes_along(path)[1:]))
    return setting_up_cost(path) + run_cost(path.battles[0]) + later + budget.held(ends, bits)


def _extent(path: Path) -> Extent:
    """An end's chance is on average about half as long as the longest."""
    anywhere = sum(battle.state_count // 2 for battle in path.battles if battle.tactics.conditions)
    return Extent(path.battles[0].armies_at_stake + sum(path.defenders[1:]) + anywhere, campaign_bits(path) / 2)
