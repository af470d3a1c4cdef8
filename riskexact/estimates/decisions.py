"""The work and memory of the best stop, assault and defence."""

from collections.abc import Sequence
from itertools import accumulate
from math import comb, pow

from riskexact.core import limits
from riskexact.estimates.battles import battle_bits, campaign_bits, check_campaign, transitions_seconds
from riskexact.game.dice import count_throws
from riskexact.game.paths import Front
from riskexact.game.questions import BattleQuestion

_FEWER = "use fewer armies"
_FEWER_PLACES = "add fewer armies, or use fewer territories or attackers"


def check_best_stop(question: BattleQuestion, payoff_bits: int = 0) -> None:
    """Refuse a best stop, with the battle that results from it. The payoffs may lengthen every value."""
    limits.CHAIN_STATES.check(question.state_count, "the best stop needs every state; use fewer armies")
    bits = battle_bits(question) / 2
    induction = limits.seconds(question.state_count * (_products(question) + 3), bits + payoff_bits, overhead=1.5)
    battle = 2 * limits.seconds(question.state_count * (question.rules.most_pairs + 1), bits, overhead=2)
    limits.WORK.check(induction + battle + transitions_seconds(question), _FEWER)
    # A few rows of values, a power of the base for each number of armies, and the ends of the battle.
    held = (question.rules.most_pairs + 1) * question.start.defenders + 2 * question.start.armies
    limits.MEMORY.check(limits.megabytes(held, bits + payoff_bits), _FEWER)


def assault_states(question: BattleQuestion, stacks: Sequence[int]) -> int:
    """How many states an assault has, with its stacks listed from the largest down."""
    ways = [1]  # to fill the smaller stacks, by the largest of them
    for most in sorted(max(0, size - question.fewest_attackers) for size in stacks):
        ways = list(accumulate(ways + [0] * (most + 1 - len(ways))))
    return sum(ways) * (question.start.defenders + 1)


def check_best_assault(question: BattleQuestion, stacks: Sequence[int]) -> None:
    """Refuse an assault that has too many states to solve or to hold."""
    states, at_stake = assault_states(question, stacks), sum(max(0, size - question.stop.floor) for size in stacks)
    bits = battle_bits(question.starting_at(question.stop.floor + at_stake, question.start.defenders)) / 2
    limits.MEMORY.check(limits.megabytes(states, bits + 2_500), _FEWER)
    work = limits.seconds(states * len(stacks) * (_products(question) + 2), bits)
    limits.WORK.check(work + transitions_seconds(question), _FEWER)


def check_best_defence(fronts: Sequence[Front], armies: int, shown: int) -> None:
    """Refuse a search over too many spreads."""
    work = bits = 0.0
    for front in fronts:
        battles = front.reinforced([armies] * len(front.defenders)).battles()
        bits += (own_bits := campaign_bits(front.reinforced([armies]).battles()))
        work += _search_seconds(front, armies, own_bits / 2, every_total=len(fronts) > 1)
        work += sum(map(transitions_seconds, battles))
    joined = (armies + 1) * (1 + max(0, len(fronts) - 2) * armies / 2) * 2 * shown
    limits.WORK.check(work + _product_seconds(joined, bits / 2), _FEWER_PLACES)
    for front in fronts:
        check_campaign(front.reinforced([armies]).path, front.attackers)


def _search_seconds(front: Front, armies: int, bits: float, every_total: bool) -> float:
    held, rows = front.defenders, front.attackers + 1
    middle, pairs = len(held) // 2, max(territory.rules.most_pairs for territory in front.path.territories)

    def spreads(territories: int) -> int:
        """The ways to add up to all the armies to so many territories."""
        return min(comb(armies + territories, territories), 10**30)

    def states(battles: int, defenders: int, sharing: int) -> float:
        return battles * rows * (defenders + 1 + armies / sharing)

    forward = sum(states(spreads(t), held[t - 1], t + 1) for t in range(1, middle + 1))
    backward = sum(states(spreads(t), held[-1 - t], t + 1) for t in range(len(held) - middle))
    vectors = spreads(len(held) - middle) + sum(defenders + armies for defenders in held[middle:])
    limits.MEMORY.check(limits.megabytes(vectors * rows, bits), _FEWER_PLACES)
    products = spreads(len(held) if every_total else len(held) - 1)
    joining = _product_seconds(products * (rows + 20), bits / 2) + spreads(middle) * every_total * armies / 1e6
    return limits.seconds((forward + backward) * (pairs + 1), bits) + joining


def _product_seconds(products: float, bits: float) -> float:
    """The estimated time of multiplying long integers by one another."""
    return products * (0.2 + pow(bits / 1_000, 1.7)) / 1e6


def _products(question: BattleQuestion) -> float:
    """About how many products the roll in one state takes. Those of a choosing defender are made in bulk."""
    pairs, most = question.rules.most_pairs, question.rules.most_dice
    if not question.rules.defender_chooses:
        return pairs + 1
    return count_throws(question.rules.sides[0].pool.dice, pairs) * most.defend * (pairs + 1) / 2
