"""Runs of many steps, each of which observes 2 KB of text that no other does."""

import re

from django.db.models import Sum
from django.db.models.functions import Length

from tests.support.model_server import call
from tests.support.processes import ROOT

OBSERVED = 2048


def reading(steps, chance):
    """The executor's calls, and the sources that they read: the docs' words, shuffled."""
    words = re.findall("[A-Za-z]+", (ROOT / "docs/gate.md").read_text())
    texts = [" ".join(chance.choices(words, k=OBSERVED // 3))[:OBSERVED] for _ in range(steps)]
    sources = [{"name": f"s{number}.md", "text": text} for number, text in enumerate(texts)]
    return [call("read_source", name=source["name"]) for source in sources], sources


def stored_bytes(run):
    own = run.model_calls.aggregate(size=Sum(Length("words")))["size"]
    return own + run.prompt_pieces.aggregate(size=Sum(Length("compressed")))["size"]
