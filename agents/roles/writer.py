"""The writer: from evidence to a cited conclusion."""

import re

from pydantic import BaseModel, ConfigDict, Field

from agents.llm import Model
from agents.roles.prompting import render_to_fit
from agents.roles.proposals import Draft
from agents.roles.snapshot import Snapshot


class Paragraph(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    text: str = Field(min_length=1, description="Full sentences that state facts.")
    evidence: list[str] = Field(max_length=8)


class Conclusion(BaseModel):
    paragraphs: list[Paragraph] = Field(min_length=1, max_length=30)


def write(snapshot: Snapshot, model: Model) -> Draft:
    # Two steps that read the same page hold the same words, and the window is better spent.
    distinct = {(item.title, item.text): item for item in snapshot.evidence.values()}
    prompt = render_to_fit("writer", model, run=snapshot, evidence=list(distinct.values()))
    reply = model.ask(prompt, Conclusion, {"evidence": list(snapshot.evidence)})
    return Draft("\n\n".join(map(_cited, reply.paragraphs)), model.endpoint.model)


def _cited(paragraph: Paragraph) -> str:
    text = paragraph.text
    citations = " ".join(f"[{key}]" for key in dict.fromkeys(paragraph.evidence) if f"[{key}]" not in text)
    if not citations:
        return text
    # On the last line of a table or a code block, a citation would break it or be dropped.
    own_line = re.search(r"(?:\||```|~~~)$", text)
    return f"{text}\n\n{citations}" if own_line else f"{text} {citations}"
