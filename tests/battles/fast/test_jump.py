from helpers import NO_STOPS, examples, games, question_of, rules_of, solved, stops
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import Game, d

import riskexact as rx


@examples(200)
@given(games(most=5), st.integers(0, 30), st.integers(0, 30), stops)
@example(Game(), 60, 45, NO_STOPS)
@example(Game(defend=(d(6),) * 4), 33, 41, {"keep": 1, "stop_at": 7})
def test_the_jump_gives_the_ends_and_rolls_of_the_whole_graph(game, more_attackers, more_defenders, stops):
    question = question_of(1, 1, rules_of(game), **stops)
    corner = question.full_dice_corner
    question = question.starting_at(corner.attackers + more_attackers, corner.defenders + more_defenders)
    fast, defined = (solved(rx.Battle(question), on_graph) for on_graph in (False, True))
    assert question.has_full_dice_region
    assert (fast.survivors, fast.expected_rolls) == (defined.survivors, defined.expected_rolls)
