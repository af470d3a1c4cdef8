"""Wrong ways to resolve one roll. Each is a method: it takes a match-up, and gives the chance of each outcome.

A wrong program as a mathematical object: the losses that it gives in any roll or battle.

The mistakes that dice code is known to make. A mistake that comes in several forms has a program for each.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import product
from math import factorial, prod
from typing import NamedTuple

import networkx as nx

from riskexact.battles.battle import run_cost
from riskexact.battles.fast.jump import JumpPass
from riskexact.battles.process import BattleProcess, rolls_cost
from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.core.values import Ratio, Value, ratio, to_fraction
from riskexact.game.dice import AnyDie, Die, count_throws
from riskexact.game.questions import BattleQuestion, Question
from riskexact.game.rules import DiceCounts, Hand, Losses, Matchup, Rules, State, matchup
from riskexact.game.tactics import Tactics
from riskexact.markov.absorbing import expected_visits
from riskexact.markov.forward import ForwardPass
from riskexact.rolls.methods import Method, Outcomes, by_recursion, from_wins, roll_cost, throw_weights
from riskexact.rolls.outcomes import Throw, losses
from riskexact.rolls.roll import independent_wins, pair_chances

_MOST_PAIRS_OF_THROWS = 20_000


def with_faces(lowest: int, more: int) -> Method:
    """Plain dice whose faces begin at `lowest`, and end `more` above where they should."""

    def changed(die: Die) -> Die:
        if not die.is_plain or die.reroll or len(die.faces) == 1:
            raise RiskError("only plain dice go wrong in this way")
        return Die.with_faces(range(lowest, len(die.faces) + more + 1))

    return _with_dice(changed)


def ties_flipped(each: Matchup) -> Outcomes:
    return by_recursion(replace(each, attacker_wins_ties=not each.attacker_wins_ties))


def swapped(each: Matchup) -> Outcomes:
    return _reversed(by_recursion(each))


def top_pair_only(each: Matchup) -> Outcomes:
    return by_recursion(replace(each, pairs=1))


def sorted_upwards(each: Matchup) -> Outcomes:
    """The lowest dice are the highest of the negated dice, where the other side wins each pair."""
    _require_no_bonus(each)
    negated = _with_dice(lambda die: Die(tuple(sorted((-face, weight) for face, weight in die.weights.items()))))
    return _reversed(negated(replace(each, attacker_wins_ties=not each.attacker_wins_ties)))


def unsorted(each: Matchup) -> Outcomes:
    _require_no_bonus(each)
    dice = zip(each.attack.dice[: each.pairs], each.defend.dice)
    duels = [Matchup(Hand((red,)), Hand((blue,)), 1, each.attacker_wins_ties) for red, blue in dice]
    return from_wins(independent_wins([chance for duel in duels for chance in pair_chances(duel, by_recursion)]))


def one_side_unsorted(side: str) -> Method:
    """The dice of the "attacker" or of the "defender" are compared in the order in which they fell."""

    def method(each: Matchup) -> Outcomes:
        _require_no_bonus(each)
        return _over_throws(each, partial(losses, each), unsorted_side=side)

    return method


def independent(each: Matchup) -> Outcomes:
    return from_wins(independent_wins(pair_chances(each, by_recursion)))


def ties_cost(each_side: int) -> Method:
    """A tied pair costs each side so many armies."""

    def cost(red: Throw, blue: Throw) -> Losses:
        lost, won = sum(a < d for a, d in zip(red, blue)), sum(a > d for a, d in zip(red, blue))
        tied = each_side * (len(red) - lost - won)
        return Losses(lost + tied, won + tied)

    return lambda each: _over_throws(each, cost)


def top_dice_decide(for_all_pairs: bool, lone_tie: Losses) -> Method:
    """The higher top die wins one army, or one for each pair. A tie splits an even stake, or else costs `lone_tie`."""

    def cost(red: Throw, blue: Throw) -> Losses:
        stake = len(red) if for_all_pairs else 1
        if max(red) == max(blue):
            return lone_tie if stake % 2 else Losses(stake // 2, stake // 2)
        return Losses(0, stake) if max(red) > max(blue) else Losses(stake, 0)

    return lambda each: _over_throws(each, cost)


def split_costs(cost: Callable[[Losses], Losses]) -> Method:
    """A roll in which each side wins a pair costs `cost(losses)`."""

    def method(each: Matchup) -> Outcomes:
        outcomes: dict[Losses, Ratio] = {}
        for lost, chance in by_recursion(each).items():
            changed = cost(lost) if all(lost) else lost
            outcomes[changed] = outcomes.get(changed, 0) + chance  # type: ignore[assignment]
        return outcomes

    return method


def _as_they_fell(hand: Hand, compared: int) -> dict[Throw, int]:
    """The weight of each throw of the first dice, in their order."""
    dice = (throw_weights(Hand((die,)), 1).items() for die in hand.dice[:compared])
    return {tuple(face for (face,), _ in throw): prod(ways for _, ways in throw) for throw in product(*dice)}


def _over_throws(each: Matchup, cost: Callable[[Throw, Throw], Losses], unsorted_side: str | None = None) -> Outcomes:
    hands = {"attacker": each.attack, "defender": each.defend}
    count = prod(count_throws(hand.dice, each.pairs) for hand in hands.values())
    orders = factorial(each.pairs) if unsorted_side else 1
    if count * orders > _MOST_PAIRS_OF_THROWS:
        raise RiskError("there are too many throws to list")
    attack, defend = (
        _as_they_fell(hand, each.pairs) if side == unsorted_side else throw_weights(hand, each.pairs)
        for side, hand in hands.items()
    )
    weights: Counter[Losses] = Counter()
    for red, ways in attack.items():
        for blue, more in defend.items():
            weights[cost(red, blue)] += ways * more
    return {lost: Ratio(weight, weights.total()) for lost, weight in sorted(weights.items())}


def _with_dice(change: Callable[[Die], Die]) -> Method:
    def changed(hand: Hand) -> Hand:
        dice: list[AnyDie] = [change(die) for die in hand.real_dice]
        return replace(hand, dice=tuple(dice))

    return lambda each: by_recursion(replace(each, attack=changed(each.attack), defend=changed(each.defend)))


def _reversed(outcomes: Outcomes) -> Outcomes:
    return {Losses(won, lost): chance for (lost, won), chance in reversed(list(outcomes.items()))}


def _require_no_bonus(each: Matchup) -> None:
    if each.attack.bonus or each.defend.bonus:
        raise RiskError("a bonus needs the dice in order")


_SECONDS_EACH = 0.5  # a hint is not worth a long wait
_MOST_IRREGULAR_STATES = 450


class Throwing(NamedTuple):
    """How many dice each side throws in a roll, and the most pairs that are compared."""

    attack: int
    defend: int
    pairs: int


@dataclass(frozen=True)
class WrongProgram:
    """What a program with one mistake really does. Its methods raise RiskError if that is too much work."""

    mistake: str
    rules: Rules
    tactics: Tactics
    method: Method = by_recursion  # how it resolves a roll
    returns: Callable[[Losses], Losses] = Losses._make  # what it makes of the losses
    extra_attackers: int = 0
    throwing: Callable[[State, State], Throwing] | None = None  # from the start and the state, if not by the rules
    stops_at_zero: bool = False  # whether a side cannot lose more than it has
    costs_an_army_a_pair: bool = True

    def roll(self, armies: State) -> dict[Losses, Value]:
        """The chance of each outcome of one roll between these armies."""
        start = State(armies.attackers + self.extra_attackers, armies.defenders)
        if self.tactics.stops(*start):
            return {Losses(0, 0): 1}
        return self._as_returned(dict(self._roll_in(start, start)))

    def battle(self, armies: State) -> dict[Losses, Value]:
        """The chance of each outcome of a battle, from the attacker's best to the worst."""
        question = BattleQuestion(
            State(armies.attackers + self.extra_attackers, armies.defenders), self.rules, self.tactics
        )
        if (run_cost(question) + rolls_cost(question)).seconds > _SECONDS_EACH:
            raise RiskError("the battle is too large")
        ends: dict[State, Value] = {}
        if self.costs_an_army_a_pair and not self.throwing:
            chain = BattleProcess(question, self.method)
            solution = JumpPass(chain, chain) if question.has_full_dice_region else ForwardPass(chain)
            ends.update(solution.chances(lambda end: end))
        else:
            ends.update(self._irregular_ends(question))
        in_order = sorted(ends, key=lambda end: end.defenders - end.attackers)
        return self._as_returned({question.start.losses_to(end): ends[end] for end in in_order})

    def _irregular_ends(self, question: BattleQuestion) -> dict[State, Fraction]:
        """The ends of a chain in which a roll may cost anything, even nothing or more than a side has."""
        if question.state_count > _MOST_IRREGULAR_STATES:
            raise RiskError("the battle is too large")
        graph: nx.DiGraph[State] = nx.DiGraph()
        graph.add_node(question.start)
        waiting = [question.start]
        while waiting:
            state = waiting.pop()
            if not question.is_over(state):
                roll = self._roll_in(question.start, state)
                moves = 1 - roll.pop(Losses(0, 0), 0)  # a roll that costs nothing is as good as made again
                waiting += [after for after in map(state.after, roll) if after not in graph]
                graph.add_edges_from((state, state.after(lost), {"probability": p / moves}) for lost, p in roll.items())
        return {end: chance for end, chance in expected_visits(graph, question.start).items() if not graph[end]}

    def _roll_in(self, start: State, state: State) -> dict[Losses, Fraction]:
        if self.throwing:
            throwing = self.throwing(start, state)
        else:
            dice = BattleQuestion(start, self.rules, self.tactics).dice(state)
            throwing = Throwing(*dice, min(dice))
        roll: dict[Losses, Fraction] = {}
        for lost, chance in self._outcomes(throwing).items():
            if self.stops_at_zero:
                lost = Losses(
                    min(lost.attacker, state.attackers - self.tactics.keep), min(lost.defender, state.defenders)
                )
            roll[lost] = roll.get(lost, 0) + chance
        return roll

    @cached_property
    def _outcomes(self) -> Callable[[Throwing], dict[Losses, Fraction]]:
        @cache
        def outcomes(throwing: Throwing) -> dict[Losses, Fraction]:
            dice = DiceCounts(throwing.attack, throwing.defend)
            if min(dice) < 1 or roll_cost(matchup(self.rules, *dice)).seconds > _SECONDS_EACH:
                raise RiskError("the roll has no dice, or too many")
            each = matchup(self.rules, *dice)
            chances = self.method(replace(each, pairs=min(each.pairs, throwing.pairs))).items()
            return {lost: to_fraction(ratio(p)) for lost, p in chances}

        return outcomes

    def _as_returned(self, losses: dict[Losses, Value]) -> dict[Losses, Value]:
        return {self.returns(lost): chance for lost, chance in losses.items()}


SWAPPED = "the sides are swapped in the result"
NEGATED = "the losses have their signs reversed"
SWAPPED_ARGUMENTS = "the two arguments are swapped"
FULL_DICE = "full dice are rolled whatever the armies"
PLENTY = State(2 * limits.DICE.most, 2 * limits.DICE.most)  # armies with which each side rolls all its dice


def wrong_programs(rules: Rules, tactics: Tactics, noun: str) -> Iterator[WrongProgram]:
    """The known mistakes in the dice of a program that is given armies, for one "roll" or a whole "battle"."""
    if not rules.defender_chooses:
        if noun == "battle":
            yield WrongProgram("the sides are swapped in each roll's losses", rules, tactics, swapped)
        yield from (_with_twin(program, noun) for program in _of_any_roll(rules, tactics))
        yield from _wrong_counts(rules, tactics)
        yield from _wrong_throwing(rules, tactics)


def mistaken_answers(question: Question) -> Iterator[WrongProgram]:
    """The known mistakes in one roll or battle. A roll has no armies, so it is asked with PLENTY."""
    if question.rules.defender_chooses:
        return
    if isinstance(question, BattleQuestion):
        rules, tactics = question.rules, question.tactics
        yield from wrong_programs(rules, tactics, "battle")
    else:
        usual = (side.pool.resized(count) for side, count in zip(question.rules.sides, question.dice))
        attack, defend = question.rules.special_pools.get(question.dice, usual)
        rules, tactics = replace(question.rules, attack=attack, defend=defend, matchups=()), Tactics()
        yield from _of_any_roll(rules, tactics)
    yield WrongProgram(SWAPPED, rules, tactics, returns=lambda lost: Losses(lost.defender, lost.attacker))
    yield WrongProgram(NEGATED, rules, tactics, returns=lambda lost: Losses(-lost.attacker, -lost.defender))


def _with_twin(program: WrongProgram, noun: str) -> WrongProgram:
    """Two mistakes have a twin that gives the same chances with any armies, so that nothing can tell them apart."""
    if program.method is sorted_upwards:
        twin = "each side rolls as many as the other should"
        twin = f"{SWAPPED_ARGUMENTS}, so that {twin}" if noun == "roll" else twin
        return replace(program, mistake=f"{program.mistake}, or {twin}")
    if program.method is unsorted and noun == "battle":
        return replace(
            program, mistake=f"{program.mistake}, or one die is rolled against one, which ends a battle alike"
        )
    return program


def _of_any_roll(rules: Rules, tactics: Tactics) -> Iterator[WrongProgram]:
    program = partial(WrongProgram, rules=rules, tactics=tactics)
    top = max(die.faces[-1][0] for die in rules.dice if isinstance(die, Die))
    wrong_winner = "attacker" if rules.ties == "defender" else "defender"
    yield program(f"dice of 0 to {top} (or 1 to {top + 1}): one face too many", method=with_faces(0, 0))
    yield program(f"dice of 1 to {top - 1}: one face too few", method=with_faces(1, -1))
    yield program(f"ties go to the {wrong_winner}", method=ties_flipped)
    for method in (unsorted, *map(one_side_unsorted, ("attacker", "defender"))):
        yield program("the dice are compared unsorted", method=method)
    yield program("the dice are sorted upwards, so the lowest are compared", method=sorted_upwards)
    yield program("only the top pair is compared", method=top_pair_only)
    yield program("the pairs are treated as independent", method=independent)
    yield from _wrong_costs(partial(program, costs_an_army_a_pair=False))
    yield from _wrong_dice(rules, tactics)


def _wrong_costs(program: Callable[..., WrongProgram]) -> Iterator[WrongProgram]:
    yield program("a tie costs nobody", method=ties_cost(0))
    yield program("a tie costs both sides an army", method=ties_cost(1))
    for for_all_pairs, lone_tie in [*product((True, False), (Losses(0, 0), Losses(1, 1))), (True, Losses(1, 0))]:
        method = top_dice_decide(for_all_pairs, lone_tie)
        yield program("the top dice alone are compared, and a tie is a draw", method=method)
    costs: list[Callable[[Losses], Losses]] = [
        lambda lost: Losses(lost.attacker, 0),
        lambda lost: Losses(0, lost.defender),
        lambda lost: Losses(sum(lost), 0),
        lambda lost: Losses(0, sum(lost)),
    ]
    for cost in costs:
        yield program("a split roll costs only one side", method=split_costs(cost))


def _wrong_dice(rules: Rules, tactics: Tactics) -> Iterator[WrongProgram]:
    a, d = rules.most_dice
    counts = [(a - 1, d), (a + 1, d), (a, d - 1), (a, d + 1), (a - 2, d), (a - 1, d - 1), (d, a)]
    for attack, defend in dict.fromkeys(count for count in counts if count != (a, d)):
        wanted = list(zip(rules.sides, (attack, defend)))
        if not all(0 < n <= limits.DICE.most - side.extra for side, n in wanted):
            continue
        cause = "the sides' dice are swapped" if (attack, defend) == (d, a) else "the wrong number of dice"
        pools = [side.pool.resized(n) for side, n in wanted]
        for pairs in dict.fromkeys([rules.pairs, rules.most_pairs]):
            changed = replace(rules, attack=pools[0], defend=pools[1], pairs=pairs)
            yield WrongProgram(f"{cause}: {attack} against {defend}", changed, tactics)


def _wrong_counts(rules: Rules, tactics: Tactics) -> Iterator[WrongProgram]:
    def counted(how: str, keep: int, stop_at: int) -> WrongProgram:
        return WrongProgram(f"the army at home is counted {how}", rules, replace(tactics, keep=keep, stop_at=stop_at))

    yield counted(f"among the attackers, as keep={tactics.keep + 1} does", tactics.keep + 1, tactics.stop_at)
    if tactics.keep:
        yield counted("as one that fights", tactics.keep - 1, tactics.stop_at)
    else:
        yield WrongProgram("the army at home is counted on top, and fights", rules, tactics, extra_attackers=1)
    if not tactics.stop_at:
        yield counted("for the dice, but never lost", 0, tactics.keep or 1)


def _wrong_throwing(rules: Rules, tactics: Tactics) -> Iterator[WrongProgram]:
    """Dice that do not follow from the armies as they should, and so may cost a side more than it has."""
    most = rules.most_dice

    def right(state: State) -> DiceCounts:
        return BattleQuestion(state, rules, tactics).dice(state)

    def forms(mistake: str, dice: Callable[[State, State], tuple[int, int]]) -> Iterator[WrongProgram]:
        def all_pairs(start: State, state: State) -> Throwing:
            return Throwing(*dice(start, state), min(dice(start, state)))

        def pairs_with_armies(start: State, state: State) -> Throwing:
            return Throwing(*dice(start, state), min(state.attackers - tactics.keep, state.defenders))

        def usual_pairs(start: State, state: State) -> Throwing:
            return Throwing(*dice(start, state), min(right(state)))

        for throwing in (all_pairs, pairs_with_armies, usual_pairs):
            yield WrongProgram(mistake, rules, tactics, throwing=throwing)
        yield WrongProgram(mistake, rules, tactics, throwing=all_pairs, stops_at_zero=True)

    yield from forms(FULL_DICE, lambda start, state: most)
    yield from forms(f"{FULL_DICE}, by the attacker", lambda start, state: (most.attack, right(state).defend))
    yield from forms(f"{FULL_DICE}, by the defender", lambda start, state: (right(state).attack, most.defend))

    def crossed(at_home: int, cap: Callable[[State], int]) -> Iterator[WrongProgram]:
        mistake = "the defender's dice are counted from the attacker's armies"
        yield from forms(mistake, lambda _, state: (right(state).attack, min(state.attackers - at_home, cap(state))))

    for at_home in {tactics.keep, 0}:
        yield from crossed(at_home, lambda state: most.defend)
        yield from crossed(at_home, lambda state: most.attack)
        yield from crossed(at_home, lambda state: right(state).defend)
    yield from forms("the dice are counted once, from the armies at the start", lambda start, state: right(start))
    yield WrongProgram(
        "each army rolls a die, with no upper limit",
        rules,
        tactics,
        throwing=lambda start, state: Throwing(state.attackers - tactics.keep, state.defenders, state.defenders),
    )
