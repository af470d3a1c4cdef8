"""The work and memory of battles, chains, grids and campaigns."""

from collections import Counter
from math import ceil, inf

from riskexact.core import integers, limits
from riskexact.estimates.output import check_fractions
from riskexact.estimates.rolls import check_throws, roll_bits, roll_seconds
from riskexact.estimates.symbols import check_formulas, check_rolls, count_cases
from riskexact.game.dice import AnyDie, count_throws
from riskexact.game.paths import Path
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import require_numeric

_PASSES = 4  # a battle with all its statistics takes about so many runs of its chain
_FEWEST_FOR_SPLITTING = 6_000  # armies in all
_USUAL_TRIES = 4  # of a search for the fewest attackers
_SHORTER = "use fewer armies or territories"
_SMALLER_TABLE = "ask for a smaller table"


def check_battle(question: BattleQuestion) -> None:
    """Refuse a battle whose statistics would take too long."""
    if question.stop.when:
        limits.CHAIN_STATES.check(
            question.state_count, "a stop rule on both armies needs every state; use fewer armies"
        )
    if question.rules.is_numeric:
        _check_runs(question, _PASSES, "use fewer armies, dice or faces")


def check_transitions(question: BattleQuestion) -> None:
    """Refuse a battle whose rolls would take too long, or whose formulas would be too large."""
    if question.rules.is_numeric or question.rules.defender_chooses:
        limits.WORK.check(transitions_seconds(question), "use fewer armies, dice or faces")
    else:
        check_formulas(_thrown(question), _cases(question))
        check_rolls(list(question.matchups.values()))


def check_ends(question: BattleQuestion) -> None:
    """Refuse to hold the chance of every end at once."""
    if question.rules.is_numeric:
        held = limits.megabytes(most_ends(question), battle_bits(question))
        limits.MEMORY.check(held, "a battle this large gives its statistics, but no list of its ends")
    else:
        check_formulas(_thrown(question), _cases(question) * question.start.armies)


def check_variance(question: BattleQuestion) -> None:
    """Refuse a variance whose formula, which has twice the degree of a chance, would be too large."""
    check_formulas(_thrown(question) + _thrown(question), 2 * _cases(question))


def check_chain(question: BattleQuestion) -> None:
    """Refuse a chain with too many states to hold as a graph."""
    limits.CHAIN_STATES.check(question.state_count, "a battle's results do not need the whole chain")
    check_transitions(question)


def check_grid(question: BattleQuestion) -> None:
    """Refuse a grid that has too many cells or would take too long."""
    limits.TABLE_CELLS.check(_cells(question), _SMALLER_TABLE)
    check_grid_digits(question, 0)


def check_grid_digits(question: BattleQuestion, digits: int) -> None:
    """Refuse a grid that is wanted to so many decimal places."""
    cells, bits = _cells(question), battle_bits(question) / 2 + 4 * digits
    limits.PRINTED_DIGITS.check(cells * digits, "ask for fewer digits or a smaller table")
    limits.MEMORY.check(limits.megabytes(cells, bits + 2_000), _SMALLER_TABLE)  # if it is asked for exactly
    work = limits.seconds(cells * (question.rules.most_pairs + 4), bits, overhead=2)
    limits.WORK.check(work + transitions_seconds(question), _SMALLER_TABLE)


def check_grid_fractions(question: BattleQuestion) -> None:
    """Refuse to reduce every cell of a grid."""
    check_fractions(_cells(question), battle_bits(question) / 2)


def check_campaign(path: Path, attackers: int) -> None:
    """Refuse a campaign that would take too long, or too much memory for its ends."""
    battles = path.battles(attackers)
    limits.WORK.check(_campaign_seconds(battles), _SHORTER)
    limits.MEMORY.check(limits.megabytes(battles[0].start.armies, battle_bits(battles[0]) / 2), _SHORTER)


def check_search(path: Path, attackers: int, tries: int = _USUAL_TRIES) -> None:
    """Refuse a search for the fewest attackers that would try so many campaigns of this size."""
    limits.ARMIES.check(attackers, "that many attackers would be needed, by estimate")
    first, *later = battles = path.battles(attackers)
    if later:
        limits.WORK.check(tries * _campaign_seconds(battles), _SHORTER)
    else:
        _check_runs(first, tries, _SHORTER, solved_each_time=True)


def check_every_count(path: Path, attackers: int) -> None:
    """Refuse to find the chance of every number of attackers up to this one, which visits all states."""
    battles = path.battles(attackers)
    steps = sum(battle.state_count * (battle.rules.most_pairs + 1) for battle in battles)
    limits.WORK.check(limits.seconds(steps, campaign_bits(battles) / 2, 1.5), _SHORTER)


def check_policy_table(question: BattleQuestion) -> None:
    """Refuse to ask a user's policy about every whole throw in every state."""
    throws = 0
    for matchup in question.matchups.values():
        check_throws(matchup, shown := len(matchup.attack.dice))
        throws = max(throws, count_throws(matchup.attack.dice, shown))
    limits.WORK.check(limits.seconds(throws * question.state_count), "use fewer armies, dice or faces")


def question_seconds(question: Question) -> float:
    """The estimated time of one roll, or of one pass through a battle, with numbered dice."""
    if isinstance(question, RollQuestion):
        return roll_seconds(question.matchup)
    return pass_seconds(question) + transitions_seconds(question)


def splitting_pays(question: BattleQuestion) -> bool:
    """Whether sums over this battle's states are found by binary splitting."""
    return integers.HAS_GMPY2 and _splitting_seconds(question) < inf


def can_remember_states(question: BattleQuestion) -> bool:
    """Whether the weights of all the states that a large battle visits fit in 100 MB, so that it need run only once."""
    return limits.megabytes(_states_visited(question), battle_bits(question)) <= 100


def most_ends(question: BattleQuestion) -> int:
    """About how many ends a battle can have. A condition on both armies may put them anywhere."""
    return _armies_at_stake(question) + (question.state_count // 2 if question.stop.when else 0)


def battle_bits(question: BattleQuestion) -> float:
    """About how long the integers of a battle grow."""
    return _bits_per_army(question) * _armies_at_stake(question)


def campaign_bits(battles: list[BattleQuestion]) -> float:
    """About how long the integers of a campaign grow."""
    return _campaign_armies(battles) * max(map(_bits_per_army, battles))


def pass_seconds(question: BattleQuestion) -> float:
    """The estimated time of carrying probability once through a battle. Refuses a chain that is too large."""
    limits.CHAIN_STATES.check(_states_visited(question), "use fewer armies or dice")
    return _plain_seconds(question)


def _check_runs(question: BattleQuestion, runs: int, advice: str, solved_each_time: bool = False) -> None:
    """Refuse so many runs that each give sums over the battle. If gmpy2 would have avoided that, say so."""
    rolls = transitions_seconds(question) * (runs if solved_each_time else 1)
    if splitting_pays(question):
        return limits.WORK.check(runs * _splitting_seconds(question) + rolls, advice)
    if runs * _splitting_seconds(question) + rolls <= limits.WORK.most:
        advice = f"the extra 'fast' brings it within the limit: in a clone, run pip install \".[fast]\". Or {advice}"
    limits.CHAIN_STATES.check(_states_visited(question), advice)
    limits.WORK.check(runs * _plain_seconds(question) + rolls, advice)


def _splitting_seconds(question: BattleQuestion) -> float:
    """The estimated time of one run by binary splitting, or infinity where the plain jump is quicker."""
    if not question.has_full_dice_region or question.start.armies < _FEWEST_FOR_SPLITTING:
        return inf
    pairs, bits, seconds = question.rules.most_pairs, battle_bits(question), 0.0
    room = question.start.losses_to(question.full_dice_corner)
    for length, dice in zip(reversed(room), question.rules.most_dice):
        size = pairs + dice + dice * (dice - 1) / 8  # of the matrices, roughly
        seconds += length / pairs * (20 + size**3 * (0.2 + pairs * bits**0.5 / 4_000)) / 1e6
    return seconds if seconds < _plain_seconds(question) / 3 else inf  # gmpy2 speeds the plain jump up too


def _plain_seconds(question: BattleQuestion) -> float:
    states, pairs = _states_visited(question), question.rules.most_pairs
    longer_edge = max(question.start.attackers - question.stop.floor, question.start.defenders)
    jump = longer_edge * (2 * pairs + 6) if question.has_full_dice_region else 0
    return limits.seconds(states * (pairs + 1) / 2 + jump, battle_bits(question) / 2, overhead=8)


def transitions_seconds(question: BattleQuestion) -> float:
    """The estimated time of a battle's rolls, or of the defender's best policy."""
    if not question.rules.defender_chooses:
        return sum(map(roll_seconds, question.matchups.values()))
    require_numeric(question.rules, "the defender's best choice")
    limits.CHAIN_STATES.check(question.state_count, "a choosing defender needs every state; use fewer armies")
    pairs, bits = question.rules.most_pairs, battle_bits(question)
    steps = tables = 0
    for dice, matchup in question.matchups.items():
        tables += check_throws(matchup, min(dice.attack, pairs))
        if dice.attack == question.dice(question.start).attack:
            steps += count_throws(matchup.attack.dice, min(dice.attack, pairs)) * (matchup.pairs + 1)
    limits.MEMORY.check(limits.megabytes((pairs + 1) * question.start.defenders, bits))
    return limits.seconds(steps * question.state_count, bits / 2, overhead=0.4) + limits.seconds(tables)


def _states_visited(question: BattleQuestion) -> int:
    """The states of the chain, less those that the jump crosses."""
    room = question.start.losses_to(question.full_dice_corner)
    return question.state_count - ((room.attacker + 1) * (room.defender + 1) if question.has_full_dice_region else 0)


def _campaign_seconds(battles: list[BattleQuestion]) -> float:
    (first, *later), bits = battles, campaign_bits(battles)
    if later:
        limits.MEMORY.check(limits.megabytes(_campaign_armies(battles), bits), _SHORTER)
    steps = sum(battle.state_count * (battle.rules.most_pairs + 1) for battle in later)
    return pass_seconds(first) + sum(map(transitions_seconds, battles)) + limits.seconds(steps, bits / 2, 1.5)


def _campaign_armies(battles: list[BattleQuestion]) -> int:
    return battles[0].start.attackers + sum(battle.start.defenders for battle in battles)


def _cells(question: BattleQuestion) -> int:
    return question.start.attackers * question.start.defenders


def _armies_at_stake(question: BattleQuestion) -> int:
    return max(0, question.start.attackers - question.stop.floor) + question.start.defenders


def _bits_per_army(question: BattleQuestion) -> float:
    return max((roll_bits(matchup) / matchup.pairs for matchup in question.matchups.values()), default=0)


def _cases(question: BattleQuestion) -> int:
    return count_cases(list(_thrown(question)))


def _thrown(question: BattleQuestion) -> Counter[AnyDie]:
    """About how many times each die is thrown in a long battle."""
    if question.is_over(question.start):
        return Counter()
    first = question.matchups[question.dice(question.start)]
    rolls = ceil(_armies_at_stake(question) / first.pairs)
    return Counter({die: count * rolls for die, count in Counter(first.dice).items()})
