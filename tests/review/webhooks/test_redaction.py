"""Deliveries before and after a real redaction."""

from agents.models import Delivery
from tests.support.receivers import retry_now, send
from tests.support.redaction import LEAK, NAME, PASSWORD, columns, holding, leaked, redact
from tests.support.web_server import Page


def test_a_retry_after_a_redaction_differs_only_by_its_blanks(add, bot, reviewer, admin):
    receiver = add()
    receiver.answer(lambda request: Page(request.body[request.body.find(b'"reason') :], 500))
    run = reviewer.verdict(leaked(bot, artifact_version="9f2c1ab"), "REVISE", f"Drop {PASSWORD}.")
    send()
    before, facts = receiver.verified(), list(Delivery.objects.order_by("id").values_list("facts"))
    assert "DeliveryAttempt.reply" in holding(columns())

    names = ["rita", "9f2c1ab", "needs_resubmission", "verdict.given", run["digest"]]
    admin.settled(redact(admin, run, strings=[NAME, *names]))
    assert holding(columns()) == []
    receiver.answer(Page())
    retry_now()

    after = receiver.verified()[len(before) :]
    assert list(Delivery.objects.order_by("id").values_list("facts"))[: len(facts)] == facts
    assert str(after[: len(before)]) == str(before).replace(PASSWORD, "█" * len(PASSWORD))
    assert [(said["type"], said["data"]["actor"]) for said in after[len(before) :]] == [
        ("evidence.redacted", "ada"),
        ("run.working", "ada"),
        ("verdict.given", "holdgate:rules"),
        ("run.needs_resubmission", "holdgate:rules"),
    ]


def test_sending_redacted_content_again_is_not_announced_as_a_redaction(add, bot, admin):
    receiver = add(events=["evidence.redacted"])
    run = admin.settled(redact(admin, leaked(bot)))
    bot.submit(run, evidence=[{"key": "copy", "text": LEAK}])
    send()
    assert [said["data"]["actor"] for said in receiver.verified()] == ["ada"]
