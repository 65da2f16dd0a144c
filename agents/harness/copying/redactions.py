"""A redaction follows the words into the runs that were made from its run."""

import sys

from django.db.models import Q

from agents.contract import RedactionIn
from agents.harness import deletion, family
from agents.harness.change import HARNESS, overtaking, writing
from agents.harness.redacting.edits import Redaction
from agents.harness.redacting.redactions import Seal, redact
from agents.models import Account, Evidence, Run, Source
from agents.redaction.blanking import BLANK


def redact_with_copies(run: Run, given: RedactionIn, *, actor: Account, seal: Seal) -> Redaction:
    """All or nothing. Trials are deleted, since a measurement on other material would mean something else."""
    with writing():
        redaction = redact(run, given, actor=actor, seal=seal)
        deletion.delete_trials_of(
            run.top, actor.username, "Evidence was redacted from the run that it tried."
        )
        for fork in run.top.copies.all():
            _follow(fork, redaction, given, actor, seal)
    return redaction


def _follow(fork: Run, first: Redaction, given: RedactionIn, actor: Account, seal: Seal) -> None:
    contents = {item.content_hash for item in first.pieces.taken if not item.redacted_call}
    taken_over = Q(key__in=[item.key for item in first.pieces.taken])
    taken_over &= Q(sha256__in=[item.sha256 for item in first.pieces.taken])
    held = Evidence.objects.filter(run__in=family.of(fork))  # A child may not have handed it back.
    left = held.filter(Q(content_hash__in=contents - {""}) | taken_over, redacted_at=None)
    twins = list(left.defer("text"))
    if given.strings and not twins:  # Any marker will do to hang them on.
        twins = list(held.exclude(redacted_at=None)[:1])
    for index, twin in enumerate(twins):
        if not index or left.filter(id=twin.id).exists():
            # Calling off a child can hand back evidence, so no count that is taken now would be enough.
            named = {"evidence": twin.key, "sha256": twin.sha256, "confirm": sys.maxsize}
            redact(
                twin.run, given.model_copy(update=named | {"every_version": False}), actor=actor, seal=seal
            )
    _blank_sources(fork, first)
    deletion.delete_trials_of(fork, actor.username, "Evidence was redacted from the run that it tried.")
    for later in fork.copies.all():
        _follow(later, first, given, actor, seal)


def _blank_sources(fork: Run, first: Redaction) -> None:
    """A fork has all of the sources, even if it has not read them."""
    for edit in first.edits:
        if isinstance(edit.row, Source):
            with overtaking(fork, HARNESS) as change:
                change.overtakes = False
                source = fork.sources.get(name=edit.row.name)
                if (text := _both(source.text, edit.values["text"])) != source.text:
                    fork.sources.filter(id=source.id).update(text=text)
                    change.record("source.blanked", name=source.name)


def _both(ours: str, theirs: str) -> str:
    """Blanks keep a text's length, so the two can be laid over each other."""
    return "".join(BLANK if other == BLANK else own for own, other in zip(ours, theirs, strict=True))
