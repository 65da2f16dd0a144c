"""Filters that the console's templates share."""

import re
from datetime import datetime

from django import template
from django.utils import timezone

from agents.models import Action, Claim, Run, Standing
from agents.wording import counted, listed, shortened
from review.pages import arguments, looks
from review.pages.policy_words import check_in_words

register = template.Library()
register.filter("listed", listed)
register.filter("counted", counted)
register.filter("check_in_words", check_in_words)
register.filter("action_look", looks.action_look)
register.filter("argument_rows", arguments.rows)
register.filter("gist", arguments.gist)
register.filter("visible", arguments.visible)


@register.inclusion_tag("parts/tag.html")
def tag(thing: Run | Standing | Claim | Action) -> dict[str, looks.Look]:
    if isinstance(thing, Action):
        return {"look": looks.action_look(thing)}
    if isinstance(thing, Run):
        return {"look": looks.status_look(thing)}
    return {"look": looks.claim_look(thing) if isinstance(thing, Claim) else looks.standing_look(thing)}


@register.filter
def age(moment: datetime) -> str:
    minutes = int((timezone.now() - moment).total_seconds()) // 60
    if minutes < 60:
        return f"{minutes} min" if minutes > 0 else "under a minute"
    return f"{minutes // 60} h" if minutes < 48 * 60 else counted(minutes // (24 * 60), "day")


@register.filter
def page_breaks_as(text: str, mark: str) -> str:
    """A PDF's pages end in a form feed, which browsers draw as a box."""
    return text.replace("\f", f"\n{mark}\n")


@register.filter
def short_version(version: str) -> str:
    """A hash as git shortens it. A version that someone named keeps its name."""
    return version[:7] if re.fullmatch("[0-9a-f]{40,64}", version) else shortened(version, 24)


@register.filter
def first_line(text: str) -> str:
    return text.partition("\n")[0]
