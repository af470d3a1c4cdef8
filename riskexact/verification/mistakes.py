"""What the losses would be under each mistake that dice code is known to make."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from riskexact.battles.forward_pass import ForwardPass
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.transitions import with_all_dice
from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.core.values import Value
from riskexact.estimates.battles import question_seconds
from riskexact.game.armies import Losses
from riskexact.game.dice import AnyDie, Die
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import DiceCounts, Hand, Matchup
from riskexact.game.stop_rules import StopRule
from riskexact.rolls.methods import Method, Outcomes, by_recursion, from_wins
from riskexact.rolls.pairs import independent_wins, pair_chances

_SECONDS_EACH = 0.5  # a hint is not worth a long wait


class Mistake(NamedTuple):
    """A wrong program, as the question that it really answers and the way in which it resolves a roll."""

    name: str
    question: Question
    method: Method = by_recursion
    reverses: bool = False  # whether the defender's losses are given first


def mistaken_losses(question: Question) -> Iterator[tuple[str, dict[Losses, Value]]]:
    """Each mistake that can be worked out quickly, and the losses that it gives."""
    if question.rules.defender_chooses:
        return
    for mistake in _mistakes(question):
        try:
            losses = _losses(mistake)
        except RiskError:
            continue  # it makes no sense with these dice
        if losses:
            yield (mistake.name, {Losses(*key[::-1]) if mistake.reverses else key: p for key, p in losses.items()})


def _losses(mistake: Mistake) -> dict[Losses, Value]:
    question = mistake.question
    if question_seconds(question) > _SECONDS_EACH:
        return {}
    if isinstance(question, RollQuestion):
        return dict(mistake.method(question.matchup))
    battle = ForwardPass(IntegerTransitions(with_all_dice(question, mistake.method)))
    ends = battle.denominator.chances(battle.ends())
    in_order = sorted(ends, key=lambda end: end.defenders - end.attackers)
    return {question.start.losses_to(end): ends[end] for end in in_order}


def _mistakes(question: Question) -> Iterator[Mistake]:
    rules = question.rules
    top = max(die.faces[-1][0] for side in rules.sides for die in side.pool.dice if isinstance(die, Die))
    wrong_winner = "attacker" if rules.ties == "defender" else "defender"
    yield Mistake(
        f"dice of 0 to {top} (or 1 to {top + 1}): one face too many",
        question,
        _with_dice(lambda die: _faces(die, 0, 0)),
    )
    yield Mistake(f"dice of 1 to {top - 1}: one face too few", question, _with_dice(lambda die: _faces(die, 1, -1)))
    yield Mistake(f"ties go to the {wrong_winner}", question, _with_ties_flipped)
    yield Mistake("the dice are compared unsorted", question, _unsorted)
    yield Mistake("the dice are sorted upwards, so the lowest are compared", question, _sorted_upwards)
    yield Mistake("only the top pair is compared", question, lambda each: by_recursion(replace(each, pairs=1)))
    yield Mistake("the pairs are treated as independent", question, _independent)
    yield Mistake("the sides are swapped in the result", question, reverses=True)
    yield from _wrong_dice(question)
    if isinstance(question, BattleQuestion):
        yield Mistake("the sides are swapped in each roll's losses", question, _swapped)
        yield from _wrong_counts(question)


def _wrong_dice(question: Question) -> Iterator[Mistake]:
    a, d = question.dice if isinstance(question, RollQuestion) else question.rules.most_dice
    counts = [(a - 1, d), (a + 1, d), (a, d - 1), (a, d + 1), (a - 2, d), (a - 1, d - 1), (d, a)]
    for attack, defend in dict.fromkeys(count for count in counts if count != (a, d)):
        wanted = list(zip(question.rules.sides, (attack, defend)))
        if not all(0 < n <= limits.DICE.most - side.extra for side, n in wanted):
            continue
        cause = "the sides' dice are swapped" if (attack, defend) == (d, a) else "the wrong number of dice"
        pools = [side.pool.resized(n) for side, n in wanted]
        for pairs in dict.fromkeys([question.rules.pairs, min(a, d, question.rules.pairs or a)]):
            rules = replace(question.rules, attack=pools[0], defend=pools[1], pairs=pairs)
            if isinstance(question, RollQuestion):
                yield Mistake(f"{cause}: {attack} against {defend}", RollQuestion(rules, DiceCounts(attack, defend)))
            else:
                yield Mistake(f"{cause}: {attack} against {defend}", replace(question, rules=rules))


def _wrong_counts(question: BattleQuestion) -> Iterator[Mistake]:
    (attackers, defenders), keep, stop_at = question.start, question.stop.keep, question.stop.stop_at

    def counted(how: str, stop: StopRule) -> Mistake:
        return Mistake(f"the army at home is counted {how}", replace(question, stop=stop))

    yield counted(f"among the attackers, as keep={keep + 1} does", StopRule(keep + 1, stop_at))
    if keep:
        yield counted("as one that fights", StopRule(keep - 1, stop_at))
    else:
        yield Mistake("the army at home is counted on top, and fights", question.starting_at(attackers + 1, defenders))
    if not stop_at:
        yield counted("for the dice, but never lost", StopRule(0, keep or 1))


def _faces(die: Die, lowest: int, more: int) -> Die:
    if not die.is_plain or die.reroll or len(die.faces) == 1:
        raise RiskError("only plain dice go wrong in this way")
    return Die.with_faces(range(lowest, len(die.faces) + more + 1))


def _changed(hand: Hand, change: Callable[[Die], Die]) -> Hand:
    dice: list[AnyDie] = [change(die) for die in hand.dice if isinstance(die, Die)]
    return replace(hand, dice=tuple(dice))


def _with_dice(change: Callable[[Die], Die]) -> Method:
    return lambda each: by_recursion(
        replace(each, attack=_changed(each.attack, change), defend=_changed(each.defend, change))
    )


def _with_ties_flipped(each: Matchup) -> Outcomes:
    return by_recursion(replace(each, attacker_wins_ties=not each.attacker_wins_ties))


def _swapped(each: Matchup) -> Outcomes:
    return _reversed(by_recursion(each))


def _reversed(outcomes: Outcomes) -> Outcomes:
    return {Losses(won, lost): chance for (lost, won), chance in reversed(list(outcomes.items()))}


def _sorted_upwards(each: Matchup) -> Outcomes:
    """The lowest dice are the highest of the negated dice, where the other side wins each pair."""
    _require_no_bonus(each)
    negated = _with_dice(lambda die: Die(tuple(sorted((-face, weight) for face, weight in die.weights.items()))))
    return _reversed(negated(replace(each, attacker_wins_ties=not each.attacker_wins_ties)))


def _unsorted(each: Matchup) -> Outcomes:
    _require_no_bonus(each)
    dice = zip(each.attack.dice[: each.pairs], each.defend.dice)
    duels = [Matchup(Hand((red,)), Hand((blue,)), 1, each.attacker_wins_ties) for red, blue in dice]
    return from_wins(independent_wins([chance for duel in duels for chance in pair_chances(duel, by_recursion)]))


def _independent(each: Matchup) -> Outcomes:
    return from_wins(independent_wins(pair_chances(each, by_recursion)))


def _require_no_bonus(each: Matchup) -> None:
    if each.attack.bonus or each.defend.bonus:
        raise RiskError("a bonus needs the dice in order")
