"""New runs, and submissions of work done elsewhere."""

from collections.abc import Mapping

from django.db import IntegrityError

from agents.contract import EvidenceIn, RunIn, SubmissionIn
from agents.documents import require_size, require_total_size
from agents.documents.junit import is_report
from agents.documents.transcripts import Observation, read_transcript
from agents.errors import Conflict, Invalid
from agents.harness import criteria, evidence, guards, uploads, workspaces
from agents.harness.change import Change, by_account, writing
from agents.harness.conclusions import conclude
from agents.harness.goals import goal_hash, store_goal
from agents.hashing import hash_json, hash_text
from agents.models import (
    Account,
    Conclusion,
    DeletedRun,
    Evidence,
    PolicyVersion,
    Project,
    Provenance,
    Run,
    Status,
    Workspace,
)
from agents.wording import quoted


def create_run(
    project: Project, request: RunIn, *, actor: Account, idempotency_key: str = "", pasted: bool = False
) -> Run:
    run = Run(project=project, created_by=actor, outside=request.submission is not None)
    if idempotency_key:
        run.idempotency_key = idempotency_key
        run.request_hash = hash_json([project.slug, request.model_dump(mode="json", exclude={"project"})])
    if earlier := _already_created(run):
        return earlier
    run.policy = PolicyVersion.current(project)
    run.reference = request.reference or ""
    sources = uploads.texts_of(request.sources)
    try:
        with uploads.workspace_for(run, request.workspace) as workspace, writing():
            _start(Change(run, actor.username), request, sources, workspace, pasted)
    except IntegrityError:
        # The same key arrived twice at once, and the other request won.
        if earlier := _already_created(run):
            return earlier
        raise
    return run


def submit(run: Run, submission: SubmissionIn, *, actor: Account, pasted: bool = False) -> Run:
    with by_account(run, actor) as change:
        guards.require(change.run, guards.Act.SUBMIT)
        _receive(change, submission, {}, actor, pasted)
    return change.run


def _already_created(run: Run) -> Run | None:
    if not run.idempotency_key:
        return None
    earlier = Run.objects.filter(created_by=run.created_by, idempotency_key=run.idempotency_key).first()
    if earlier and earlier.request_hash != run.request_hash:
        detail = "This Idempotency-Key was already used for a run with other content."
        raise Conflict(detail, code="idempotency_key_reused")
    if earlier is None:
        _require_not_deleted(run)
    return earlier


def _require_not_deleted(run: Run) -> None:
    same = DeletedRun.objects.filter(created_by=run.created_by, idempotency_key=run.idempotency_key)
    if deleted := same.first():
        detail = f"This Idempotency-Key made run {deleted.id}, which was deleted. New work needs a new key."
        raise Conflict(detail, code="deleted")


def _start(
    change: Change, request: RunIn, sources: Mapping[str, str], workspace: Workspace | None, pasted: bool
) -> None:
    run = change.run
    run.status = Status.QUEUED
    goal = store_goal(run, request.goal, run.created_by, revision=1)
    run.save(force_insert=True)
    change.record("run.created", policy_version=run.policy.version, goal_sha256=goal_hash(goal))
    if request.submission:
        _receive(change, request.submission, sources, run.created_by, pasted)
    else:
        for name, text in sources.items():
            run.sources.create(name=name, text=text)
            change.record("source.added", name=name, sha256=hash_text(text))
        if workspace and workspace.base:
            workspaces.open_at_base(change, workspace)
        elif workspace:
            workspace.save()
        criteria.refresh(change)
        change.move(Status.QUEUED)
    change.save()


def _receive(
    change: Change, submission: SubmissionIn, sources: Mapping[str, str], sender: Account, pasted: bool
) -> None:
    run = change.run
    transcript = read_transcript(submission.messages)
    text = submission.conclusion or transcript.last_words or (run.conclusion.text if run.conclusion else "")
    if not text:
        raise Invalid("submission.conclusion", "The first submission needs a conclusion.")
    if submission.artifact_version not in (None, run.artifact_version):
        run.artifact_version = submission.artifact_version or ""
        change.record("artifact.changed", version=run.artifact_version)
    items = [
        *(_source_as_evidence(name, body, run) for name, body in sources.items()),
        *(_observation_as_evidence(seen, run) for seen in transcript.observations),
        *(_as_evidence(item, run) for item in submission.evidence),
    ]
    _require_valid(items, run)
    for item in items:
        item.provenance, item.attested_by = Provenance.ATTESTED, sender
        evidence.add(change, item)
    run.submitted_by = sender
    conclude(change, Conclusion(text=text, submitted_by=sender, pasted=pasted))


def _source_as_evidence(name: str, text: str, run: Run) -> Evidence:
    """A document holds whatever the artifact is. A test report does not."""
    item = Evidence(key=name, title=name, text=text)
    return _made_on(run.artifact_version, item) if is_report(text) else item


def _observation_as_evidence(seen: Observation, run: Run) -> Evidence:
    """The sender did not choose its key, so it must not supersede another transcript's message."""
    item = _made_on(run.artifact_version, Evidence(**vars(seen)))
    content = hash_text(seen.text)
    if run.evidence.filter(key=seen.key).exclude(sha256=content).exists():
        item.key = f"{seen.key}-{content[:6]}"
    return item


def _as_evidence(sent: EvidenceIn, run: Run) -> Evidence:
    item = Evidence(key=sent.key, title=sent.title or sent.key, text=sent.text, outcome=sent.outcome or "")
    item.criteria = sorted(set(sent.criteria))
    if "artifact_version" not in sent.model_fields_set:
        return _made_on(run.artifact_version, item)
    return _made_on(sent.artifact_version, item) if sent.artifact_version else item


def _made_on(version: str, item: Evidence) -> Evidence:
    item.artifact_version, item.tied_to_artifact = version, True
    return item


def _require_valid(items: list[Evidence], run: Run) -> None:
    known, seen = list(criteria.standings(run)), set()
    attached, total = set(run.evidence.filter(details__attached=True).values_list("key", flat=True)), 0
    for item in items:
        size = len(item.text.encode())
        total += size
        require_size(item.key, size)
        require_total_size(item.key, total)
        if item.key in seen:
            detail = f"“{item.key}” names two things: sources, messages and evidence share one set of keys."
            raise Invalid("evidence", detail)
        if item.key in attached:
            raise Invalid("evidence", f"“{item.key}” is a reviewer's attachment, and cannot be replaced.")
        seen.add(item.key)
        if unknown := [key for key in item.criteria if key not in known]:
            detail = f"Evidence “{item.key}” names {quoted(unknown)}, but the criteria are {quoted(known)}."
            raise Invalid("evidence", detail, code="unknown_criterion")
