from fractions import Fraction

import pytest

from riskexact.markov.induction import Decision, Lottery, Step, backward_induction


def keep_or_throw_again(throws_left):
    """See a die, then keep it or throw again. The states are faces that were kept, and the throws that are left."""
    sixth = Fraction(1, 6)
    keep = [[sixth * (face == seen) for face in range(6)] + [0] for seen in range(6)]
    again = [0] * 6 + [sixth]
    return Step([*"123456", throws_left - 1], Decision([[action, again] for action in keep], best=max))


def solved():
    def step(state):
        return keep_or_throw_again(state) if state in (1, 2, 3) else None

    return {state: found for state, *found in backward_induction([*"123456", 0, 1, 2, 3], step, payoff=int)}


def test_the_best_of_three_throws_is_worth_fourteen_thirds():
    assert [solved()[throws][0] for throws in (1, 2, 3)] == [Fraction(7, 2), Fraction(17, 4), Fraction(14, 3)]


def test_the_choices_are_given_for_each_observation():
    assert solved()[3][1] == (1, 1, 1, 1, 0, 0)


def test_of_equal_actions_the_first_is_taken():
    assert Decision([[[1, 0], [0, 1]]], best=min)([5, 5]) == (5, (0,))


def test_values_beyond_the_memory_are_forgotten():
    def fibonacci(memory):
        solving = backward_induction(
            range(11), lambda n: Step([n - 1, n - 2], Lottery([1, 1])) if n > 1 else None, int, memory
        )
        return list(solving)[-1][1]

    assert fibonacci(memory=2) == 55
    with pytest.raises(KeyError):
        fibonacci(memory=1)
