import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy

from dispatchlab.evals import stats


@given(st.integers(1, 300), st.data())
def test_against_scipy(n, data):
    c, k = data.draw(st.integers(0, n)), data.draw(st.integers(1, n))
    test = scipy.binomtest(c, n)
    assert stats.wilson_interval(c, n, 0.9) == pytest.approx(
        test.proportion_ci(0.9, "wilson"), abs=1e-9
    )
    assert stats.pass_hat_k(n, c, k) == pytest.approx(scipy.hypergeom.pmf(k, n, c, k), abs=1e-9)
    assert stats.pass_at_k(n, c, k) == pytest.approx(scipy.hypergeom.sf(0, n, c, k), abs=1e-9)
    assert stats.sign_test([0.5] * (n + 1), [1] * c + [0] * (n - c) + [0.5]) == pytest.approx(
        test.pvalue
    )


def test_kappa_against_scipys_expected_frequencies():
    table = [[20, 5], [10, 15]]
    pairs = [(i, j) for i in (0, 1) for j in (0, 1) for _ in range(table[i][j])]
    chance = scipy.contingency.expected_freq(table).trace() / 50
    assert math.isclose(stats.cohen_kappa(*zip(*pairs, strict=True)), (0.7 - chance) / (1 - chance))


def test_tau_benchs_published_row():
    tasks = {0: 14, 1: 12, 2: 10, 3: 4, 4: 10}
    row = [sum(n * stats.pass_hat_k(4, c, k) for c, n in tasks.items()) / 50 for k in (1, 2, 3, 4)]
    assert [round(value, 3) for value in row] == [0.420, 0.273, 0.220, 0.200]
