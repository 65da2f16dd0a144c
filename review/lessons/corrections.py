"""What reviewers corrected in a run. Each is an event of its history, which a lesson names as its origin."""

from django.db.models import Q

from agents.models import Action, Decision, Event, Run, Verdict
from agents.wording import shortened

VERDICT, MARK, ACTION = "verdict.given", "claim.marked", "action.decided"
_RETRACTION = "decision.retracted"


def of(run: Run) -> list[Event]:
    """Oldest first, less the verdicts that were retracted."""
    found: list[Event] = []
    for event in run.events.filter(
        Q(type=VERDICT, data__by=Verdict.By.HUMAN.value) | Q(type__in=[MARK, ACTION, _RETRACTION])
    ):
        if event.type != _RETRACTION:
            found.append(event)
        elif event.data["decision"] in Decision.values:
            found.remove([each for each in found if each.type == VERDICT][-1])
    return list(filter(_corrects, found))


def _corrects(event: Event) -> bool:
    if event.type == ACTION:
        return bool(event.data["decision"] != Action.Approval.APPROVED)
    return bool(event.data["kind"] != "clear" if event.type == MARK else event.data["reason"])


def words_of(event: Event) -> str:
    return str(event.data["note" if event.type == MARK else "reason"])


def pointed_at(run: Run, found: list[Event], about: str, person: str) -> Event | None:
    """`about` is as a link has it: `verdict`, `action-3`, `mark-12` or `event-40`. Else the person's last."""
    kind, _, digits = about.partition("-")
    number = int(digits) if digits.isdecimal() and len(digits) < 10 else 0
    mark = run.marks.filter(id=number).first() if kind == "mark" else None

    def fits(event: Event) -> bool:
        match kind:
            case "verdict":
                return event.type == VERDICT
            case "action":
                return event.type == ACTION and event.data["number"] == number
            case "mark":
                said = mark and (mark.kind, mark.note, shortened(mark.words, 200))
                return event.type == MARK and said == tuple(map(event.data.get, ("kind", "note", "words")))
            case "event":
                return event.seq == number
        return event.actor == person

    return next(filter(fits, reversed(found)), None)
