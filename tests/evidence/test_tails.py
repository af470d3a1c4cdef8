from math import exp, log, log1p

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from riskexact.evidence.significance import Event, log_at_least, log_at_most


@given(
    st.sampled_from([1, 2, 7, 100, 10**4, 10**6, 10**9]),
    st.sampled_from([1e-12, 1e-3, 0.37166, 0.5, 0.999]),
    st.floats(-12, 12),
)
def test_tails_against_scipy(n, p, z):
    k = min(n, max(0, round(n * p + z * (n * p * (1 - p) + 0.5) ** 0.5)))
    event, tolerance = Event(log(p), log1p(-p)), 1e-10 + 2e-15 * n * log(n + 2)
    assert exp(log_at_least(k, n, event)) == pytest.approx(binom.sf(k - 1, n, p), rel=tolerance, abs=1e-300)
    assert exp(log_at_most(k, n, event)) == pytest.approx(binom.cdf(k, n, p), rel=tolerance, abs=1e-300)
