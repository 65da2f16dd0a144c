"""Evidence that does not fit the evaluator's window."""

import pytest

from tests.support.model_server import PRICES, Raw, evaluation, picking, ruling
from tests.support.waiting import wait_for
from tests.support.work import SOURCES, laptops, publish, verdict

DAYS = [f"The canteen served soup on day {day}." for day in range(1500)]
RECALL = "That offer was withdrawn last week."
DIARY = {"name": "diary.md", "text": "\n".join([*DAYS[:900], RECALL, *DAYS[900:]])}
WORK = {"sources": [SOURCES[0], DIARY, SOURCES[1]], "submission": {"conclusion": PRICES}}


def test_evidence_that_fits_costs_one_call(reviewer, model):
    run = reviewer.start(laptops("low"), **WORK | {"sources": SOURCES})
    assert (verdict(run), [request.role for request in model.requests]) == (("PASS", "model"), ["evaluator"])


def test_every_line_is_read_and_passages_from_different_batches_are_judged_together(reviewer, model):
    run = reviewer.start(laptops("low"), **WORK)

    read = [line for r in model.asked("reader") for text in r.passages.values() for line in text.splitlines()]
    assert read == [line for source in WORK["sources"] for line in source["text"].splitlines()]
    [judged] = model.asked("evaluator")
    assert ("Aster costs $1,299." in judged.prompt, "Birch costs $899." in judged.prompt) == (True, True)
    assert verdict(run) == ("PASS", "model")
    assert "in batches" in run["verdict"]["reason"]


def test_a_fault_deep_in_the_evidence_is_found_though_it_shares_no_word_with_the_claim(reviewer, model):
    quotes = {"price": "Birch costs $899", "battery": "lasts 9 hours"}
    model.script("reader", picking("withdrawn"))
    model.script("evaluator", evaluation("REVISE", [ruling(1, "contradicted", RECALL)], **quotes))
    run = reviewer.start(laptops("low"), **WORK)

    [claim], [judged] = run["conclusion"]["claims"], model.asked("evaluator")
    assert RECALL in judged.prompt
    assert "Birch costs $899." in judged.prompt  # Not picked, but linked by the checker.
    assert (verdict(run), claim["basis"], "in batches" in claim["reason"]) == (
        ("REVISE", "model"),
        "judged",
        True,
    )
    assert claim["links"][0]["start"] == DIARY["text"].index(RECALL)


def test_too_many_picks_are_read_again_in_shorter_passages(reviewer, model):
    model.script("reader", picking("costs", "battery", "00.", "50."))
    assert verdict(reviewer.start(laptops("low"), **WORK)) == ("PASS", "model")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (picking("soup"), "do not fit together"),
        ({"passages": [999]}, "it picked passage 999"),
        ("rubbish", "The evaluator failed."),
    ],
)
def test_what_could_not_be_seen_never_becomes_pass(reviewer, model, reply, cause):
    model.script("reader", model.usual, reply)
    run = reviewer.start(laptops("low"), **WORK)

    assert (run["status"], run["verdict"], model.asked("evaluator")) == ("needs_review", None, [])
    assert cause in run["status_reason"]


def test_a_conclusion_that_fills_the_window_gives_no_verdict_and_costs_nothing(reviewer, model):
    run = reviewer.start(laptops("low"), **WORK | {"submission": {"conclusion": f"{PRICES} " * 300}})
    assert (run["verdict"], model.requests) == (None, [])
    assert "could not see all the evidence" in run["status_reason"]


def test_a_spent_budget_stops_the_reading_and_resuming_reads_no_batch_twice(project, reviewer, model):
    publish(project, tokens=240)
    run = reviewer.start(laptops("low"), **WORK)
    assert (run["stop_reason"]["code"], run["verdict"], len(model.requests)) == ("budget_tokens", None, 2)

    for _ in range(10):
        run = reviewer.act(run, "resume") if run["status"] == "blocked" else run
    prompts = [request.prompt for request in model.requests]
    assert (verdict(run), len(set(prompts))) == (("PASS", "model"), len(prompts))


def test_a_busy_server_repeats_only_the_batch_that_failed(reviewer, model):
    model.script("reader", model.usual, Raw(503, "Busy"), model.usual)
    run = reviewer.start(laptops("low"), **WORK)

    prompts = [request.prompt for request in model.requests]
    assert (verdict(run), len(set(prompts))) == (("PASS", "model"), len(prompts) - 1)


def test_cancelling_ends_the_reading(reviewer, model):
    model.script("reader", model.held)
    run = reviewer.post("/runs", {"goal": laptops(), **WORK}, expect=201)
    wait_for(lambda: model.requests)
    reviewer.act(run, "cancel")
    model.finish()
    assert (len(model.requests), reviewer.reload(run)["status"]) == (1, "cancelled")
