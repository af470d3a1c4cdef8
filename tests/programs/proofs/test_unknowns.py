import itertools
from math import comb

from hypothesis import given, settings
from hypothesis import strategies as st

from riskexact.programs.proofs.unknowns import Bounds, Inequality, System, solution


@st.composite
def systems(draw):
    bounds = draw(st.lists(st.lists(st.integers(0, 4), min_size=2, max_size=2).map(sorted), min_size=1, max_size=5))
    die = st.integers(0, len(bounds) - 1)
    inequalities = draw(st.lists(st.tuples(die, die, st.integers(0, 1)), max_size=6))
    return System(tuple(map(Bounds._make, bounds)), tuple(map(Inequality._make, inequalities)))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(systems())
def test_solutions_are_those_of_a_list_of_all_throws(system):
    throws = itertools.product(*(range(low, high + 1) for low, high in system.bounds))
    fitting = [x for x in throws if all(x[lower] + gap <= x[upper] for lower, upper, gap in system.inequalities)]
    assert system.solutions == len(fitting)
    if fitting:
        assert {solution(system, number) for number in range(8)} <= set(fitting)
        assert (solution(system, 0), solution(system, 1)) == (max(fitting), min(fitting))


def test_huge_dice_are_counted():
    rising = System((Bounds(1, 10**9),) * 3, (Inequality(0, 1, 1), Inequality(1, 2, 1)))
    assert rising.solutions == comb(10**9, 3)
