"""A conclusion's Markdown as safe HTML, with each claim marked where it stands."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

from agents.models import Claim
from review.pages.looks import Look, claim_look

# Markers are put into the source before it is parsed. They are punctuation, which
# Markdown's rules for emphasis treat like the spaces that they stand beside.
_OPEN, _CLOSE = "\u2e00", "\u2e01"
_MARKER = re.compile(f"([{_OPEN}{_CLOSE}])(\\d+){_OPEN}")
# The same characters, or entities for them, must not let a conclusion forge a label.
_FORGED = re.compile(f"[{_OPEN}{_CLOSE}]|&#(?:0*1177[67]|[xX]0*2[eE]0[01]);")


def render(text: str, claims: Sequence[Claim], evidence_keys: Collection[str]) -> SafeString:
    painter = _Painter([claim_look(claim) for claim in claims], evidence_keys)
    markdown = MarkdownIt("js-default").disable(["image", "reference"])
    markdown.add_render_rule("text", painter.rule(painter.cited))
    markdown.add_render_rule("code_inline", painter.rule(lambda code: f"<code>{escape(code)}</code>"))
    tokens = markdown.parse(_with_markers(text, claims))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # The page has its own h1 and h2.
            token.tag = f"h{max(3, min(6, int(token.tag[1]) + 1))}"
        if style := token.attrs.pop("style", None):  # A cell's alignment. Pages allow no inline style.
            token.attrs["data-align"] = str(style).removeprefix("text-align:")
    html = markdown.renderer.render(tokens, markdown.options, {})
    return mark_safe(_MARKER.sub("", html))


def _with_markers(text: str, claims: Sequence[Claim]) -> str:
    text = _FORGED.sub(lambda match: "\ufffd".ljust(len(match[0]), "\u200b"), text)
    pieces, at = [], 0
    for number, claim in enumerate(claims):
        pieces += [text[at : claim.start], f"{_OPEN}{number}{_OPEN}"]
        pieces += [text[claim.start : claim.end], f"{_CLOSE}{number}{_OPEN}"]
        at = claim.end
    return "".join([*pieces, text[at:]])


class _Painter:
    """Wraps each run of text by itself, since a claim may cross emphasis, links and table cells."""

    def __init__(self, looks: list[Look], evidence_keys: Collection[str]) -> None:
        self._looks = looks
        self._keys = {escape(key) for key in evidence_keys}
        self._current: int | None = None
        self._begun = False

    def rule(self, draw: Callable[[str], str]) -> Callable[..., str]:
        def paint(renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
            first, *rest = _MARKER.split(tokens[index].content)
            html = [self._wrapped(first, draw)]
            for marker, number, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                html += [self._passed(marker, int(number)), self._wrapped(text, draw)]
            return "".join(html)

        return paint

    def cited(self, text: str) -> str:
        def chip(match: re.Match[str]) -> str:
            return f"<cite>{match[0]}</cite>" if match[1] in self._keys else match[0]

        return re.sub(r"\[([^\[\]]+)\]", chip, escape(text))

    def _passed(self, marker: str, number: int) -> str:
        look = self._looks[number]
        self._current, self._begun = (number if marker == _OPEN else None), False
        if marker == _OPEN or look.tone == "good":
            return ""
        return format_html(' <span class="tag {}" data-claim="{}">{}</span>', look.tone, number, look)

    def _wrapped(self, text: str, draw: Callable[[str], str]) -> str:
        if not text or self._current is None:
            return draw(text) if text else ""
        focus = "" if self._begun else ' tabindex="0" role="button"'
        self._begun = True
        tone = self._looks[self._current].tone
        return f'<span class="claim {tone}" data-claim="{self._current}"{focus}>{draw(text)}</span>'
