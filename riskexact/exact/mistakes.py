"""What the losses would be under each mistake that dice code is known to make."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from riskexact.exact.arena import Ground, RollLaw, fixed_arena, rolls_seconds
from riskexact.exact.course import Course, course_seconds
from riskexact.exact.rolls import independent_wins
from riskexact.exact.sweep import Odds, numeric_odds, roll_seconds
from riskexact.model import limits
from riskexact.model.dice import AnyDie, Die
from riskexact.model.distribution import Losses
from riskexact.model.errors import RiskError
from riskexact.model.questions import BattleQuestion, Question, RollQuestion
from riskexact.model.rules import Hand, Matchup, most_dice, sides
from riskexact.model.values import Ratio, Value

_SECONDS_EACH = 0.5  # a hint is not worth a long wait


class Mistake(NamedTuple):
    name: str
    question: Question
    law: RollLaw = numeric_odds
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
    if isinstance(question, RollQuestion):
        if roll_seconds(question.matchup) > _SECONDS_EACH:
            return {}
        odds = mistake.law(question.matchup)
        return {Losses(lost, won): Ratio(weight, odds.total) for lost, won, weight in odds.outcomes}
    ground = Ground(question)
    if course_seconds(ground) + rolls_seconds(ground) > _SECONDS_EACH:
        return {}
    ends = sorted(Course.shortest(fixed_arena(ground, mistake.law)).end_chances(), key=lambda e: e[0][1] - e[0][0])
    return {Losses(question.attackers - a, question.defenders - d): chance for (a, d), chance in ends}


def _mistakes(question: Question) -> Iterator[Mistake]:
    rules = question.rules
    top = max(die.faces[-1][0] for side in sides(rules) for die in side.pool.dice if isinstance(die, Die))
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
    yield Mistake("only the top pair is compared", question, lambda each: numeric_odds(replace(each, pairs=1)))
    yield Mistake("the pairs are treated as independent", question, _independent)
    yield Mistake("the sides are swapped in the result", question, reverses=True)
    yield from _wrong_dice(question)
    if isinstance(question, BattleQuestion):
        yield Mistake("the sides are swapped in each roll's losses", question, _swapped)
        yield from _wrong_counts(question)


def _wrong_dice(question: Question) -> Iterator[Mistake]:
    a, d = most_dice(question.rules)
    if isinstance(question, RollQuestion):
        a, d = question.attack_dice, question.defend_dice
    counts = [(a - 1, d), (a + 1, d), (a, d - 1), (a, d + 1), (a - 2, d), (a - 1, d - 1), (d, a)]
    for attack, defend in dict.fromkeys(count for count in counts if count != (a, d)):
        wanted = list(zip(sides(question.rules), (attack, defend)))
        if not all(0 < n <= limits.DICE.most - side.extra for side, n in wanted):
            continue
        cause = "the sides' dice are swapped" if (attack, defend) == (d, a) else "the wrong number of dice"
        pools = [side.pool.resized(n) for side, n in wanted]
        for pairs in dict.fromkeys([question.rules.pairs, min(a, d, question.rules.pairs or a)]):
            rules = replace(question.rules, attack=pools[0], defend=pools[1], pairs=pairs)
            if isinstance(question, RollQuestion):
                yield Mistake(f"{cause}: {attack} against {defend}", RollQuestion(rules, attack, defend))
            else:
                yield Mistake(f"{cause}: {attack} against {defend}", replace(question, rules=rules))


def _wrong_counts(question: BattleQuestion) -> Iterator[Mistake]:
    keep, home = question.keep, "the army at home"
    yield Mistake(f"{home} is counted among the attackers, as keep={keep + 1} does", replace(question, keep=keep + 1))
    if keep:
        yield Mistake(f"{home} is counted as one that fights", replace(question, keep=keep - 1))
    else:
        yield Mistake(f"{home} is counted on top, and fights", replace(question, attackers=question.attackers + 1))
    if not question.stop_at:
        yield Mistake(f"{home} is counted for the dice, but never lost", replace(question, keep=0, stop_at=keep or 1))


def _faces(die: Die, lowest: int, more: int) -> Die:
    if not die.is_plain or die.reroll or len(die.faces) == 1:
        raise RiskError("only plain dice go wrong in this way")
    return Die.with_faces(range(lowest, len(die.faces) + more + 1))


def _changed(hand: Hand, change: Callable[[Die], Die]) -> Hand:
    dice: list[AnyDie] = [change(die) for die in hand.dice if isinstance(die, Die)]
    return replace(hand, dice=tuple(dice))


def _with_dice(change: Callable[[Die], Die]) -> RollLaw:
    return lambda each: numeric_odds(
        replace(each, attack=_changed(each.attack, change), defend=_changed(each.defend, change))
    )


def _with_ties_flipped(each: Matchup) -> Odds:
    return numeric_odds(replace(each, attacker_wins_ties=not each.attacker_wins_ties))


def _swapped(each: Matchup) -> Odds:
    return _reversed(numeric_odds(each))


def _reversed(odds: Odds) -> Odds:
    return Odds(tuple((won, lost, weight) for lost, won, weight in reversed(odds.outcomes)), odds.total)


def _sorted_upwards(each: Matchup) -> Odds:
    """The lowest dice are the highest of the negated dice, where the other side wins each pair."""
    _require_no_bonus(each)
    negated = _with_dice(lambda die: Die(tuple(sorted((-face, weight) for face, weight in die.weights.items()))))
    return _reversed(negated(replace(each, attacker_wins_ties=not each.attacker_wins_ties)))


def _unsorted(each: Matchup) -> Odds:
    _require_no_bonus(each)
    duels = zip(each.attack.dice[: each.pairs], each.defend.dice)
    return _from_pairs([_mean_wins(Matchup(Hand((a,)), Hand((d,)), 1, each.attacker_wins_ties)) for a, d in duels])


def _independent(each: Matchup) -> Odds:
    means = [Fraction(0), *(_mean_wins(replace(each, pairs=pairs)) for pairs in range(1, each.pairs + 1))]
    return _from_pairs([more - fewer for fewer, more in pairwise(means)])


def _mean_wins(each: Matchup) -> Fraction:
    odds = numeric_odds(each)
    return Fraction(sum(won * weight for _, won, weight in odds.outcomes), odds.total)


def _from_pairs(chances: list[Fraction]) -> Odds:
    wins = independent_wins([Ratio(chance.numerator, chance.denominator) for chance in chances])
    return Odds.reduced([weight for weight, _ in wins])


def _require_no_bonus(each: Matchup) -> None:
    if each.attack.bonus or each.defend.bonus:
        raise RiskError("a bonus needs the dice in order")
