"""The mistakes that dice code is known to make. A mistake that comes in several forms has a program for each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from riskexact.core import limits
from riskexact.evidence import wrong_rolls
from riskexact.evidence.wrong_programs import Throwing, WrongProgram
from riskexact.game.armies import Losses, State
from riskexact.game.dice import Die
from riskexact.game.questions import BattleQuestion, Question
from riskexact.game.rules import DiceCounts, Rules
from riskexact.game.tactics import Tactics

SWAPPED = "the sides are swapped in the result"
NEGATED = "the losses have their signs reversed"
SWAPPED_ARGUMENTS = "the two arguments are swapped"
FULL_DICE = "full dice are rolled whatever the armies"
PLENTY = State(2 * limits.DICE.most, 2 * limits.DICE.most)  # armies with which each side rolls all its dice


def wrong_programs(rules: Rules, tactics: Tactics, noun: str) -> Iterator[WrongProgram]:
    """The known mistakes in the dice of a program that is given armies, for one "roll" or a whole "battle"."""
    if not rules.defender_chooses:
        if noun == "battle":
            yield WrongProgram("the sides are swapped in each roll's losses", rules, tactics, wrong_rolls.swapped)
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
    if program.method is wrong_rolls.sorted_upwards:
        twin = "each side rolls as many as the other should"
        twin = f"{SWAPPED_ARGUMENTS}, so that {twin}" if noun == "roll" else twin
        return replace(program, mistake=f"{program.mistake}, or {twin}")
    if program.method is wrong_rolls.unsorted and noun == "battle":
        return replace(
            program, mistake=f"{program.mistake}, or one die is rolled against one, which ends a battle alike"
        )
    return program


def _of_any_roll(rules: Rules, tactics: Tactics) -> Iterator[WrongProgram]:
    program = partial(WrongProgram, rules=rules, tactics=tactics)
    top = max(die.faces[-1][0] for die in rules.dice if isinstance(die, Die))
    wrong_winner = "attacker" if rules.ties == "defender" else "defender"
    yield program(f"dice of 0 to {top} (or 1 to {top + 1}): one face too many", method=wrong_rolls.with_faces(0, 0))
    yield program(f"dice of 1 to {top - 1}: one face too few", method=wrong_rolls.with_faces(1, -1))
    yield program(f"ties go to the {wrong_winner}", method=wrong_rolls.ties_flipped)
    for method in (wrong_rolls.unsorted, *map(wrong_rolls.one_side_unsorted, ("attacker", "defender"))):
        yield program("the dice are compared unsorted", method=method)
    yield program("the dice are sorted upwards, so the lowest are compared", method=wrong_rolls.sorted_upwards)
    yield program("only the top pair is compared", method=wrong_rolls.top_pair_only)
    yield program("the pairs are treated as independent", method=wrong_rolls.independent)
    yield from _wrong_costs(partial(program, costs_an_army_a_pair=False))
    yield from _wrong_dice(rules, tactics)


def _wrong_costs(program: Callable[..., WrongProgram]) -> Iterator[WrongProgram]:
    yield program("a tie costs nobody", method=wrong_rolls.ties_cost(0))
    yield program("a tie costs both sides an army", method=wrong_rolls.ties_cost(1))
    for for_all_pairs, lone_tie in [*product((True, False), (Losses(0, 0), Losses(1, 1))), (True, Losses(1, 0))]:
        method = wrong_rolls.top_dice_decide(for_all_pairs, lone_tie)
        yield program("the top dice alone are compared, and a tie is a draw", method=method)
    costs: list[Callable[[Losses], Losses]] = [
        lambda lost: Losses(lost.attacker, 0),
        lambda lost: Losses(0, lost.defender),
        lambda lost: Losses(sum(lost), 0),
        lambda lost: Losses(0, sum(lost)),
    ]
    for cost in costs:
        yield program("a split roll costs only one side", method=wrong_rolls.split_costs(cost))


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
