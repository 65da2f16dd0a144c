import random
from fractions import Fraction

import pytest
from pydantic import ValidationError

from agents.policy import Policy
from agents.policy.autonomy import MOST_FALSE_PASSES, audits_lacking, boundaries


def chance_of_ever_crossing(needed, rate):
    """Exactly, one audit at a time. Item k weighs the histories with k false passes that have not crossed."""
    false, clean, whole = rate.numerator, rate.denominator - rate.numerator, rate.denominator
    weights, crossed, least = [1] + [0] * (len(needed) - 1), 0, 0
    for audits in range(1, needed[-1] + 1):
        for k in range(min(audits, len(needed) - 1), least, -1):
            weights[k] = weights[k] * clean + weights[k - 1] * false
        weights[least] *= clean
        crossed *= whole
        while least < len(needed) and needed[least] <= audits:
            crossed, least = crossed + weights[least], least + 1
    return Fraction(crossed, whole ** needed[-1])


def first_earned(dice, rate, limit, most):
    false_passes = streak = 0
    for audits in range(1, most + 1):
        is_false = dice.random() < rate
        false_passes, streak = false_passes + is_false, 0 if is_false else streak + 1
        if audits_lacking(limit, audits, false_passes, streak) == 0:
            return audits
    return None


@pytest.mark.parametrize(("limit", "audits"), [(0.05, 59), (0.01, 299), (0.1, 29)])
def test_a_clean_record_earns_it_at_the_exact_binomial_count(limit, audits):
    assert audits_lacking(limit, audits - 1, 0, audits - 1) == 1
    assert audits_lacking(limit, audits, 0, audits) == 0


@pytest.mark.parametrize("percent", [5, 10, 25])
def test_the_chance_of_ever_crossing_at_the_limit_is_just_below_5_percent(percent):
    needed = boundaries(percent / 100)
    assert list(needed) == sorted(needed)
    assert Fraction(499, 10_000) < chance_of_ever_crossing(needed, Fraction(percent, 100)) < Fraction(5, 100)


def test_looking_again_and_again_at_a_fixed_sample_bound_would_not_do():
    one_look = (59, 93, 124, 153, 181)
    assert chance_of_ever_crossing(one_look, Fraction(5, 100)) > Fraction(1, 10)


def test_at_the_limit_at_most_5_percent_of_trials_earn_it():
    # The true share is 4.9%, so any sample falls on either side. The exact sum above is the proof.
    dice = random.Random(1)
    earned = sum(first_earned(dice, 0.05, 0.05, 500) is not None for _ in range(2000))
    assert 60 < earned <= 100


def test_at_a_fifth_of_the_limit_nearly_all_trials_earn_it():
    dice = random.Random(1)
    assert sum(first_earned(dice, 0.01, 0.05, 500) is not None for _ in range(2000)) > 1900


def test_a_long_clean_history_does_not_hide_a_false_pass():
    assert audits_lacking(0.05, 5001, 1, streak=0) == 59
    assert audits_lacking(0.05, 60, 1, streak=0) == 163 - 60


def test_past_the_last_boundary_nothing_earns_it():
    assert audits_lacking(0.05, 10**6, MOST_FALSE_PASSES + 1, 10**5) is None


@pytest.mark.parametrize(
    "listed",
    [
        [{"playbook": "a"}, {"playbook": "a"}],
        [{"playbook": "a", "limit_percent": 0}],
        [{"playbook": "a", "limit_percent": float("nan")}],
        [{"playbook": "a", "audit_percent": 0}],
    ],
)
def test_a_policy_refuses_terms_that_make_no_sense(listed):
    with pytest.raises(ValidationError):
        Policy.model_validate({"autonomy": listed})
