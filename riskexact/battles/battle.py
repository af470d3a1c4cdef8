"""One battle: the entry point, the result, and the choice of a method.

A battle's Markov chain as a networkx graph, for users.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import ceil, inf
from typing import Any, NamedTuple, TypeAlias, Unpack

import networkx as nx

from riskexact.battles.choosing_defender import DefencePolicy, chain_cost, chain_of
from riskexact.battles.fast.binary_splitting import SplittingPass, splitting_cost
from riskexact.battles.fast.jump import JumpPass, jump_cost
from riskexact.battles.fast.loss_blocks import LossBlocks, first_blocks
from riskexact.battles.fights import Extent, Fight
from riskexact.battles.process import BattleProcess, is_everyday, method_for, size_of, tabulated, tabulation_cost
from riskexact.core import budget, limits, values
from riskexact.core.budget import Cost
from riskexact.core.distribution import Distribution, Origin
from riskexact.core.errors import RiskError
from riskexact.core.numerals import in_short
from riskexact.core.values import Value, as_key
from riskexact.game.dice import AnyDie
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Losses, State, Survivors, require_numeric
from riskexact.game.tactics import BATTLE, TacticsOptions
from riskexact.markov.absorbing import Absorption, OnGraph, exact_chances, graph_cost, graph_of
from riskexact.markov.forward import ForwardPass, Solution, forward_cost
from riskexact.markov.processes import Timed
from riskexact.rolls.formula_sizes import SMALLER, formulas_cost
from riskexact.rolls.polynomials import validity

_RUNS = 4  # a battle with all its statistics takes about so many runs of its chain
_HELD_MEGABYTES = 100  # of ends, which spare a large battle its later runs
FEWER = "use fewer armies, dice or faces"


def battle(attackers: int, defenders: int, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]) -> "Battle":
    """Rolls repeated until a side is gone or the attacker stops.

    Parameters
    ----------
    attackers : int
        The armies that can fight, and the `keep` that do not.
    defenders : int
    rules : Rules or str, optional
        Classic Risk unless given. Names may be joined by commas.
    keep : int
        So many attackers never fight. `keep=1` counts as the board does.
    stop_at : int
        The attacker stops on having this many armies or fewer. Unlike kept armies, these bring dice.
    stop_when : callable or str, optional
        The attacker also stops where `stop_when(attackers, defenders)` is true, or where text such
        as "a < d or a <= 3" holds. The attackers include those that are kept. In text, `win` is
        the chance of winning from there if the battle is fought to its end, as in "win < 0.5".
    until : int
        The attacker has won once this many defenders or fewer are left.
    policy : callable, optional
        For a defender who chooses: `policy(attackers, defenders, throw)` is the number of dice
        against the attacker's whole throw, highest first and after bonuses. Left out, it is the best one.

    Returns
    -------
    Battle

    Raises
    ------
    RiskError
        If an argument cannot be read, or the battle is over a limit.

    Examples
    --------
    >>> fight = battle(3, 2)
    >>> fight.win_probability
    6610505/10077696
    >>> fight.survivors[3, 0] == fight.losses[0, 2]
    True
    >>> battle(2, 2, stop_when="a < d or a = 1").stop_probability
    35/108
    """
    question = BattleQuestion.read(attackers, defenders, rules, BATTLE.read(tactics))
    require_runs(question, _RUNS)
    return battle_of(tabulated(question))


def battle_of(question: BattleQuestion) -> "Battle":
    """The results of a battle whose tactics are tabulated. An everyday one is remembered, with its names."""
    if is_everyday(question) and question.rules.is_numeric:
        return _remembered(question, (question.rules.name, question.tactics.in_words()))
    return Battle(question)


@lru_cache(maxsize=64)
def _remembered(question: BattleQuestion, names: Hashable) -> "Battle":
    return Battle(question)


class Battle(Fight):
    """The exact results of a battle, as `battle` returns them: Rationals, or formulas if the dice have symbols.

    Each result is worked out when it is first asked for. Two battles are equal if their armies,
    rules, stop rules and policies are.

    Examples
    --------
    >>> battle(2, 1).survivors
    {(2, 0): 125/216, (1, 0): 455/2592, (0, 1): 637/2592}
    """

    def __init__(self, question: BattleQuestion) -> None:
        self.question, self.may_stop_short = question, question.may_stop_short

    @cached_property
    def process(self) -> BattleProcess:  # type: ignore[override]
        if self.question.rules.defender_chooses:
            return self.policy.chain()
        if not self.question.rules.is_numeric:
            require_formulas(self.question)
        return chain_of(self.question, method_for(self.question))

    @cached_property
    def solution(self) -> Solution:  # type: ignore[override]
        """On the graph if the battle is an everyday one, and else by the fast paths."""
        question, chain = self.question, self.process
        if not question.rules.is_numeric:
            return Absorption(graph_of(chain, exact_chances), chain.start)
        if is_everyday(question):
            return OnGraph(chain)
        holds_ends = budget.held(*self.extent).megabytes <= _HELD_MEGABYTES
        if not question.has_full_dice_region:
            return ForwardPass(chain, holds_ends)
        return (SplittingPass if _splitting_pays(question) else JumpPass)(chain, chain, holds_ends)

    @property
    def extent(self) -> Extent:  # type: ignore[override]
        question = self.question
        anywhere = question.state_count // 2 if question.tactics.conditions else 0
        return Extent(question.armies_at_stake + anywhere, question.bits)

    @cached_property
    def survivors(self) -> Distribution[Survivors]:
        """The chance of each end, from the attacker's best to the worst."""
        origin = Origin(self.question, lambda losses: Survivors(*self.question.start.after(losses)))
        return Distribution({end.survivors: chance for end, chance in self.ends.unreduced.items()}, origin)

    @cached_property
    def losses(self) -> Distribution[Losses]:
        """The same chances as `survivors`, by the armies lost."""
        return Distribution({end.losses: chance for end, chance in self.ends.unreduced.items()}, Origin(self.question))

    @cached_property
    def length(self) -> Distribution[int]:
        """The chance of each number of rolls, fewest first.

        >>> battle(3, 2).length
        {1: 1445/3888, 2: 346325/839808, 3: 181363/839808}
        """
        self.require_length()
        chain, solution = Timed(self.process), None
        if not self.question.rules.is_numeric:
            solution = Absorption(graph_of(chain, exact_chances), chain.start)
        chances = (solution or ForwardPass(chain, holds_ends=False)).chances(lambda end: end.steps)
        return Distribution(dict(sorted(chances.items())))

    def require_length(self) -> None:
        """Refuse the distribution of the length, if it is over the budget."""
        question = self.question
        if not question.rules.is_numeric:
            return require_formulas(question, formulas=question.start.armies)
        # Where the dice never change, a state is reached after just one number of rolls.
        size, most = size_of(question), question.rules.most_dice
        short_of_dice = most.attack * question.start.defenders + most.defend * question.start.attackers
        varied = size.states if question.rules.defender_chooses else min(size.states, short_of_dice)
        times = question.armies_at_stake if question.rules.defender_chooses else min(question.start)
        timed = size._replace(
            states=size.states + varied * times / 2, width=size.width * (1 + times * varied / size.states)
        )
        (forward_cost(timed) * 2).require("a battle this large gives its mean length, but not the whole distribution")

    @cached_property
    def policy(self) -> DefencePolicy:
        """How a choosing defender plays: `policy(attackers, defenders, throw)` is the number of dice."""
        if not self.question.rules.defender_chooses:
            raise RiskError("only a defender who chooses has a policy; use rules='dutch'")
        require_numeric(self.question.rules, "the defender's best choice")
        return DefencePolicy(self.question)

    @property
    def valid(self) -> str:
        """For which values of its symbols a formula holds. Empty for numeric dice."""
        return validity(die for matchup in self.question.matchups.values() for die in matchup.dice)

    def classified(self, kind: Callable[[State], Hashable]) -> Distribution[Any]:
        """The distribution of `kind(end)`. A large battle finds it without holding all its ends."""
        return Distribution(self.solution.chances(lambda end: as_key(kind(end))))

    def require_ends(self) -> None:
        if self.question.rules.is_numeric:
            super().require_ends()
        else:
            require_formulas(self.question, formulas=self.question.start.armies)

    def _require_variance(self) -> None:
        if not self.question.rules.is_numeric:
            require_formulas(self.question, formulas=2, power=2)

    @cached_property
    def _blocks(self) -> LossBlocks:
        if isinstance(self.solution, JumpPass):
            return first_blocks(self.question, self.solution.jump.full_roll)
        return LossBlocks.even(self.question.start.attackers)

    def _quantiles(self, levels: Sequence[Fraction]) -> list[int]:
        require_numeric(self.question.rules, "a quantile")
        return super()._quantiles(levels)

    def _arguments(self) -> tuple[Any, ...]:
        return (self.question,)

    def __repr__(self) -> str:
        return "<Battle {} v {}: win {}>".format(*self.question.start, in_short(self.win_probability))

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"P(\text{{{} beat {}}})".format(*self.question.start), self.win_probability)]


def run_cost(question: BattleQuestion) -> Cost:
    """The cost of carrying probability once through a battle of numbered dice, without binary splitting."""
    return jump_cost(question) if question.has_full_dice_region else forward_cost(size_of(question))


def require_runs(question: BattleQuestion, runs: int, times: int = 1, advice: str = FEWER) -> None:
    """Refuse so many runs through a battle, set up so many times. If gmpy2 would have avoided that, say so."""
    if not question.rules.is_numeric:
        return tabulation_cost(question).require(advice)  # its formulas are judged when they are asked for
    setting_up = (tabulation_cost(question) + chain_cost(question)) * times
    quickest = setting_up + _splitting_cost(question) * runs
    if _splitting_pays(question):
        return quickest.require(advice)
    if quickest.seconds <= limits.WORK.most:
        advice = f"the extra 'fast' brings it within the limit: in a clone, run pip install \".[fast]\". Or {advice}"
    (setting_up + run_cost(question) * runs).require(advice)


def require_formulas(question: BattleQuestion, formulas: int = 1, power: int = 1) -> None:
    """Refuse to solve a battle whose dice have symbols, and to factor so many chances, each raised to a power."""
    thrown: Counter[AnyDie] = Counter()
    if not question.is_over(question.start):
        first = question.matchups[question.dice(question.start)]
        rolls = power * ceil(question.armies_at_stake / first.pairs)
        thrown.update({die: count * rolls for die, count in Counter(first.dice).items()})
    (chain_cost(question) + formulas_cost(thrown, formulas)).require(SMALLER)


def _splitting_cost(question: BattleQuestion) -> Cost:
    """The cost of one run by binary splitting, which is infinite where the plain jump is quicker."""
    cost = splitting_cost(question)
    is_quicker = cost.seconds < inf and cost.seconds < run_cost(question).seconds / 3  # gmpy2 speeds the jump up too
    return cost if is_quicker else Cost(inf)


def _splitting_pays(question: BattleQuestion) -> bool:
    return values.HAS_GMPY2 and _splitting_cost(question).seconds < inf


Graph: TypeAlias = "nx.DiGraph[State]"


def chain(attackers: int, defenders: int, rules: RulesLike = None, **tactics: Unpack[TacticsOptions]) -> Graph:
    """The battle's Markov chain, to draw, to edit and to `solve`.

    Parameters
    ----------
    attackers, defenders, rules, **tactics
        As `battle` takes them.

    Returns
    -------
    networkx.DiGraph
        Its nodes are pairs (attackers, defenders), and each edge has a "probability". States
        where the battle is over have no edge out.

    Raises
    ------
    RiskError
        If an argument cannot be read, or the chain is over a limit.

    Examples
    --------
    >>> sorted(chain(2, 1).edges(data="probability"))
    [((1, 1), (0, 1), 7/12), ((1, 1), (1, 0), 5/12), ((2, 1), (1, 1), 91/216), ((2, 1), (2, 0), 125/216)]
    """
    question = BattleQuestion.read(attackers, defenders, rules, BATTLE.read(tactics))
    cost = graph_cost(question.state_count, question.rules.most_pairs + 1) + tabulation_cost(question)
    (cost + chain_cost(question)).require("a battle's results do not need the whole chain")
    if not question.rules.is_numeric:
        require_formulas(question, formulas=0)
    question = tabulated(question)
    graph = graph_of(chain_of(question, method_for(question)), exact_chances)
    # Not in graph.graph, which networkx would try to write into every file format.
    vars(graph)["battle"] = _Source(question, _fingerprint(graph))
    return graph


class _Source(NamedTuple):
    question: BattleQuestion
    fingerprint: int


def battle_behind(graph: "nx.DiGraph[Any]") -> BattleQuestion | None:
    """The battle that `chain` made this graph for, unless the graph has been edited since."""
    source = vars(graph).get("battle")
    return source.question if isinstance(source, _Source) and source.fingerprint == _fingerprint(graph) else None


def _fingerprint(graph: "nx.DiGraph[Any]") -> int:
    return hash((len(graph), sum(map(hash, graph.edges(data="probability")))))
