"""What a criterion rested on is signed too: whom it believed, and what a call was asked to do."""

from agents.models import Criterion, Evidence, Run, Standing, Verdict
from tests.support.receipts import download, statement_in, submitted
from tests.support.redaction import PASSWORD, redact
from tests.support.transcripts import calls_of, said, used
from tests.support.work import OUTCOME, goal, suite


def test_a_receipt_says_whose_evidence_a_criterion_believed(bot, reviewer, owner, verify):
    wanted = goal(suite=OUTCOME)
    wanted["criteria"][0]["evidence_from"] = ["bot"]
    run = owner.decide(reviewer.verdict(bot.start(wanted, submission=suite()), "PASS"))

    signed = statement_in(download(owner, run, "receipt"))["predicate"]
    assert (signed["goal"]["criteria"][0]["evidence_from"], signed["evidence"][0]["sender"]) == (
        ["bot"],
        "bot",
    )
    assert "Counts only evidence from bot." in owner.browser().get(f"/runs/{run['id']}/receipt/").text
    Criterion.objects.update(evidence_from=[])
    assert verify.altered(download(owner, run, "archive")) == ["criterion “suite”: changed"]


def test_an_archive_cannot_make_accepted_work_look_better_than_its_receipt(owner, accepted, verify):
    def after(rows, **changes):
        before = rows.values(*changes).get()
        rows.update(**changes)
        found = verify(download(owner, accepted, "archive"))["altered"]
        rows.update(**before)
        return [each["part"] for each in found]

    assert [
        after(Criterion.objects.filter(key="suite"), evidence_from=["observed"]),
        after(Standing.objects.filter(criterion__key="docs"), state="met"),
        after(Run.objects.all(), artifact_version="another"),
        after(Evidence.objects.filter(key="log"), criteria=["docs"]),
        after(Evidence.objects.filter(key="log"), rejected=True),
        after(Verdict.objects.filter(by="human"), confirmed=["docs"]),
        after(Verdict.objects.filter(by="rules"), findings=[]),
    ] == [
        ["criterion “suite”"],
        ["the state of criterion “docs”"],
        ["the artifact's version"],
        ["evidence “log”"],
        ["evidence “log”"],
        ["verdict 2"],
        ["verdict 1"],
    ]


def test_the_verdicts_of_an_open_run_are_checked_against_its_history(bot, verify):
    run = submitted(bot)
    Verdict.objects.update(decision="PASS")
    assert verify.altered(download(bot, run, "archive")) == ["verdict 1: changed"]


def test_the_arguments_of_a_call_are_signed_and_only_a_redaction_takes_them(
    bot, reviewer, owner, admin, verify
):
    messages = [*used("refund", order=7), *used("login", id="call_1", password=PASSWORD), said("Done.")]
    run = bot.start(goal(refunded=calls_of("refund", {"order": 7})), submission={"messages": messages})
    run = redact(admin, owner.decide(reviewer.verdict(run, "PASS")), "m4")
    assert verify.outcome(download(owner, run, "archive")) == (0, "verified")

    for item in Evidence.objects.all():
        item.details["arguments"] = {"order": 8}
        item.save()

    assert sorted(verify.altered(download(owner, run, "archive"))) == [
        "evidence “m2”: changed",
        "evidence “m4”: changed",
    ]
