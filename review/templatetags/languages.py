"""What templates need to speak the reader's language."""

from typing import Any

from django import template
from django.utils import translation

from review import languages
from review.languages.choice import chosen

register = template.Library()
register.filter("chosen_language", chosen)


@register.filter
def said(value: Any) -> Any:
    """Holdgate's own English, or each of a list of such phrases, in the page's language."""
    if isinstance(value, list | tuple):
        return [said(item) for item in value]
    return languages.said(value) if isinstance(value, str) else value


@register.filter
def evidence_title(title: str) -> str:
    """Holdgate writes one title itself. Any other is a file's name or somebody's words."""
    return languages.said(title) if title.startswith("The workspace's diff: ") else title


@register.simple_tag
def page_language() -> str:
    return translation.to_locale(translation.get_language() or "en").replace("_", "-")
