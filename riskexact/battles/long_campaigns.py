"""Fast path for campaigns: each battle's wins flow into the next as integer weights."""

from riskexact.battles.campaign_chain import Stage
from riskexact.battles.forward import carry_forward
from riskexact.battles.forward_pass import ForwardPass
from riskexact.battles.integer_weights import IntegerTransitions, common_base
from riskexact.battles.methods import transitions_of
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion


def with_one_base(battles: list[BattleQuestion]) -> list[IntegerTransitions]:
    """The battles' transitions, in integer weights that can be passed from one to the next."""
    transitions = [transitions_of(battle, is_small=False) for battle in battles]
    base = common_base(transitions)
    return [IntegerTransitions(each, base) for each in transitions]


def stages_in_integers(battles: list[BattleQuestion]) -> list[Stage]:
    """The same stages as `stages_on_graph`. Only the first battle has a single start, and so the jump."""
    first, *later = with_one_base(battles)
    opening = ForwardPass(first)
    denominator, ends, stages = opening.denominator, list(opening.ends()), []
    for following in progress([*later, None], "campaign"):
        wins = [(state, weight) for state, weight in ends if state.defenders == 0]
        taken = denominator.sums(wins, lambda _: [("taken", 1)]).get("taken", Ratio(0))
        final = [(state, weight) for state, weight in ends if state.defenders or not following]
        stages.append(Stage(taken, denominator.chances(final)))
        if following:
            question, defenders = following.question, following.question.start.defenders
            arrivals = [(State(state.attackers - 1, defenders), weight) for state, weight in wins]
            reached = progress(carry_forward(following, arrivals), "battle", question.state_count)
            ends = [(state, weight) for state, weight in reached if question.is_over(state)]
            denominator = denominator._replace(armies=denominator.armies - 1 + defenders)
    return stages
