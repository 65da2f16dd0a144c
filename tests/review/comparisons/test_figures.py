from decimal import Decimal

from review.comparisons.figures import Figures
from review.comparisons.tries import Try


def tried(task, side, state="succeeded", cost="1", seconds=1.0):
    figures = {"seconds": seconds, "tokens": 1, "cost": cost and Decimal(cost), "interventions": 0}
    return Try(task, "Task", side, 1, state, is_measured=True, **figures)


def measure(tries, name):
    return next(each for each in Figures(tries).measures if each.name == name)


def test_repeats_do_not_add_to_the_sample():
    tries = [each for task in range(5) for each in [tried(task, "a"), tried(task, "b", "failed")] * 10]
    found = measure(tries, "success")
    assert (found.tasks, found.a_better, found.p_value, found.finding) == (5, 5, 2 / 32, "within_noise")


def test_less_time_is_better_and_ties_say_nothing():
    seconds = [3.0] * 9 + [1.0] + [2.0] * 5
    tries = [
        t
        for task, b in enumerate(seconds)
        for t in (tried(task, "a", seconds=2.0), tried(task, "b", seconds=b))
    ]
    found = measure(tries, "seconds")
    assert (found.a_better, found.b_better, found.ties) == (9, 1, 5)
    assert (found.p_value, found.finding, found.b) == (2 * 11 / 1024, "a_better", 38 / 15)


def test_a_task_with_an_unknown_price_or_a_result_on_one_side_only_is_left_out():
    tries = [tried(1, "a"), tried(1, "a", cost=None), tried(1, "b")]
    tries += [tried(2, "a"), Try(2, "Task", "b", 1, "cancelled")]
    tries += [tried(3, "a", cost="3"), tried(3, "b", "undecided", cost="5")]
    cost, success = measure(tries, "cost"), measure(tries, "success")
    assert (cost.tasks, cost.a, cost.b) == (1, 3, 5)
    assert (success.tasks, success.a, success.b) == (2, 1, 0.5)
