from math import comb

import pytest

from agents.statistics import clopper_pearson


def chance(counts, n, p):
    return sum(comb(n, i) * p**i * (1 - p) ** (n - i) for i in counts)


@pytest.mark.parametrize(("k", "n"), [(1, 2), (1, 10), (5, 10), (9, 10), (3, 200), (400, 900)])
def test_each_end_of_an_interval_leaves_half_the_error_outside(k, n):
    low, high = clopper_pearson(k, n)
    assert chance(range(k, n + 1), n, low) == pytest.approx(0.025)
    assert chance(range(k + 1), n, high) == pytest.approx(0.025)


def test_59_clean_audits_are_the_fewest_that_bound_a_rate_below_5_percent():
    assert clopper_pearson(0, 59, 0.9)[1] < 0.05 < clopper_pearson(0, 58, 0.9)[1]


def test_none_and_all_reach_the_ends_and_no_sample_says_nothing():
    assert clopper_pearson(0, 10) == (0, pytest.approx(1 - 0.025**0.1))
    assert clopper_pearson(10, 10) == (pytest.approx(0.025**0.1), 1)
    assert clopper_pearson(0, 0) == (0, 1)


@pytest.mark.parametrize("arguments", [(3, 2), (-1, 2), (1, 2, 95)])
def test_what_is_no_share_or_no_confidence_is_refused(arguments):
    with pytest.raises(ValueError, match=r"share|confidence"):
        clopper_pearson(*arguments)
