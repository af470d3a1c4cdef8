"""Estimates of what it costs to find the best play, and the checks that refuse a question which costs too much.

The other modules of this folder say what the best play is, and this one holds their estimates of time and
memory. The work of a best stop, an assault or a defence is foreseen, and judged before it starts. The number
of states in a conquest cannot be foreseen, so that work is counted as it goes. A conquest gets only a small
share of the budget, and falls back on a fixed plan if that is not enough.

Costs are estimated from the question alone, never from a clock, in the units of core/budget.py.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count
from math import comb
from typing import Any, TypeVar

from riskexact.battles import methods as battles
from riskexact.core import budget, limits
from riskexact.core.budget import Cost
from riskexact.game.questions import BattleQuestion, Path
from riskexact.markov import costs
from riskexact.markov.processes import Decision, Process

T = TypeVar("T")

# Shares of the budget, for a conquest. They are small, since a player is waiting and a good plan will do.
SHARE_FOR_THE_OPTIMUM = 0.05
SHARE_FOR_A_SEARCH = 0.01  # for each search of conquest_search.py: among paths, and among forests


# The best stop and the best assault


def require_best_stop(question: BattleQuestion, payoff_bits: int = 0) -> None:
    """Raise LimitError if finding the best time to stop would exceed the budget.

    The estimate includes two forward passes through the battle with that stop rule, which give its statistics.
    `payoff_bits` is the length of the payoffs in bits. Longer payoffs make the value of every state a longer number.
    """
    size = battles.size_of(question, with_choices=True)
    setting_up = battles.rolls_cost(question) + battles.tabulation_cost(question)
    payoffs = budget.steps(size.states, overhead=4) + budget.held(size.states, overhead=350)
    induction = costs.induction_cost(size._replace(products=size.products + 2, bits=size.bits + 2 * payoff_bits))
    (setting_up + payoffs + induction + costs.forward_cost(battles.size_of(question)) * 2).require("use fewer armies")


def require_assault(question: BattleQuestion, stacks: Sequence[int]) -> None:
    """Raise LimitError if the best assault would exceed the budget. `question` is the battle of the largest stack."""
    # A lineup is a sorted list of the sizes that the stacks can have during the assault. The lineups are counted by
    # adding one stack at a time, the smallest first.
    lineups = [1]  # the number of lineups so far, for each size of their largest stack
    for most in sorted(max(0, size - question.fewest_attackers) for size in stacks):
        lineups = list(accumulate(lineups + [0] * (most + 1 - len(lineups))))
        if lineups[-1] > 10**15:  # This is far beyond any budget already.
            break
    states, as_one = sum(lineups) * (question.start.defenders + 1), _as_one_stack(question, stacks)
    size, actions = battles.size_of(question, with_choices=True), min(len(stacks), max(stacks))
    width = min(states, 2 * states * (question.rules.most_pairs + 1) // as_one.armies_at_stake)
    setting_up = battles.rolls_cost(question) + battles.tabulation_cost(question)
    induction = costs.induction_cost(costs.Size(states, actions * size.products, as_one.bits, width))
    listing = budget.steps(states * actions, overhead=3 + len(stacks) / 10)
    choices = budget.held(states + sum(lineups) * actions * len(stacks) / 10, overhead=250)
    (setting_up + induction + listing + choices).require("use fewer armies or stacks")


def assault_extent(question: BattleQuestion, stacks: Sequence[int]) -> battles.Extent:
    """Return roughly in how many ways an assault can end, and how many bits the chance of each way has."""
    return battles.battle_extent(_as_one_stack(question, stacks))


def _as_one_stack(question: BattleQuestion, stacks: Sequence[int]) -> BattleQuestion:
    """Return the battle of a single stack that can lose as many armies as all these stacks together."""
    floor = question.tactics.floor
    return question.starting_at(floor + sum(max(0, size - floor) for size in stacks), question.start.defenders)


# The best defence and the defenders needed


def require_defence(fronts: Sequence[Path], armies: int, kept: int) -> None:
    """Raise LimitError if finding the `kept` best ways to add `armies` to these fronts would exceed the budget."""
    cost = budget.total(_spreads_cost(front, armies, every_total=len(fronts) > 1) for front in fronts)
    for front in fronts:
        cost += budget.total(map(battles.setup_cost, front.reinforced([armies] * len(front.battles)).battles))
    joined = (armies + 1) * (1 + max(0, len(fronts) - 2) * armies / 2) * 2 * kept  # products of two fronts' chances
    cost += _products_cost(joined, sum(battles.campaign_bits(front.reinforced([armies])) for front in fronts) / 2)
    cost.require("add fewer armies, or use fewer territories or attackers")
    for front in fronts:  # Single spreads, such as the even one, are solved as campaigns.
        battles.require_campaign(front.reinforced([armies]))


def _spreads_cost(front: Path, armies: int, every_total: bool) -> Cost:
    """Return the cost of `SpreadSearch` in defence.py, which tries every way to add armies to one front's territories.

    Exactly `armies` are added, or with `every_total` each number from 0 to `armies`.
    """
    held, rows, bits = front.defenders, front.attackers + 1, battles.campaign_bits(front.reinforced([armies])) / 2
    middle, pairs = len(held) // 2, max(battle.rules.most_pairs for battle in front.battles)

    def spreads(territories: int) -> int:
        """Return the number of ways to add at most `armies` to this many territories."""
        return min(comb(armies + territories, territories), 10**30)

    def states(territories: int, defenders: int) -> float:
        """Return the states of one territory's battle, solved once for each spread over this many territories."""
        return spreads(territories) * rows * (defenders + 1 + armies / (territories + 1))

    first_half = sum(states(t, held[t - 1]) for t in range(1, middle + 1))
    second_half = sum(states(t, held[-1 - t]) for t in range(len(held) - middle))
    vectors = spreads(len(held) - middle) + sum(defenders + armies for defenders in held[middle:])
    joining = _products_cost(spreads(len(held) if every_total else len(held) - 1) * (rows + 20), bits / 2)
    if every_total:
        joining += budget.steps(spreads(middle) * armies)
    return budget.steps((first_half + second_half) * (pairs + 1), bits) + budget.held(vectors * rows, bits) + joining


def _products_cost(products: float, bits: float) -> Cost:
    """Return the cost of `products` multiplications, each of two integers of about `bits` bits."""
    return budget.steps(products, overhead=0.2 + (bits / 1_000) ** 1.7)


def counted_defenders(numbers: Iterable[int], stacks: int, armies: int) -> Iterator[int]:
    """Yield the numbers of defenders to try, and raise LimitError once the tries have exceeded the budget.

    Each try is charged as a fight of `stacks` stacks, with about `armies` armies a side.
    """
    return budget.counted(numbers, budget.steps(stacks * armies**2, overhead=30), "use fewer armies")


def defenders_until_giving_up(attackers: int, at_least: int) -> Iterator[int]:
    """Yield 1, 2, ... defenders for a search that may have no answer, and raise RiskError when it should give up.

    The search gives up once its battles have cost too much, but not before it has tried `at_least` defenders.
    """
    for defenders in count(1):
        battles_so_far = budget.steps(attackers * defenders**2 / 2, overhead=10)
        if defenders > at_least and battles.is_past_patience(battles_so_far):
            raise battles.gave_up("defenders", defenders - 1)
        yield defenders


# A conquest


def action_cost(conquest: Process[Any]) -> Cost:
    """Return the cost of finding and solving one action of a conquest's process."""
    decisions = [lottery for lottery in conquest.lotteries() if isinstance(lottery, Decision)]
    replies = max((sum(map(len, decision.replies)) for decision in decisions), default=0)
    bits = conquest.level(conquest.start) * conquest.base.bit_length()
    return budget.steps(4 + replies, bits, overhead=3) + budget.held(0.2, bits, overhead=600)


def counted_actions(conquest: Process[Any], actions: Iterable[T], share: float) -> Iterator[T]:
    """Yield a conquest's actions, and raise LimitError once they have cost more than this share of the budget."""
    return costs.counted_actions(actions, action_cost(conquest), share)


def require_placements(conquest: Process[Any], ways: int, share: float) -> None:
    """Raise LimitError if trying this many ways to place the new armies would exceed this share of the budget."""
    (action_cost(conquest) * (ways / share)).require("place fewer armies, or on fewer territories")


def seconds_for_a_search() -> float:
    """Return the estimated time that one search among paths or forests may take, even inside `rx.unlimited()`."""
    return SHARE_FOR_A_SEARCH * limits.WORK.most


def steps_for_listing_paths(territories: int) -> float:
    """Return how many partial paths the search for paths may make, on a graph with this number of territories."""
    return seconds_for_a_search() / budget.steps(territories + 10, overhead=4).seconds
