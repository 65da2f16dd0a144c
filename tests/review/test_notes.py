"""Where the checker's notes go once they are stored."""

import pytest

from agents.models import Run
from tests.support.work import SOURCES, laptops

REASON = "Nothing is said of <b>this</b>."


@pytest.fixture
def run(reviewer, model):
    run = reviewer.start(laptops(), sources=SOURCES)
    stored = Run.objects.get(id=run["id"])
    item = stored.evidence.filter(text__contains="Birch costs $899.").first()
    start = item.text.index("Birch costs")
    link = {"evidence": item.key, "start": start, "end": start + 17, "place": "page 2"}
    stored.conclusion.notes.all().delete()
    stored.conclusion.notes.create(kind="omitted", reason=REASON, links=[link])
    return reviewer.reload(run)


def test_a_note_is_given_with_its_place_and_the_sources_own_words(run, reviewer):
    [note] = run["conclusion"]["notes"]
    assert (note["kind"], note["reason"], note["links"][0]["place"]) == ("omitted", REASON, "page 2")

    page = reviewer.browser().get(f"/runs/{run['id']}/").text
    card = page.partition("Evidence that the conclusion leaves out")[2].partition("</section>")[0]
    assert all(words in card for words in ("&lt;b&gt;this", "page 2", "Birch costs $899.", "open in full"))
    assert "Sources that disagree" not in page


def test_notes_reach_the_writer_with_a_revise(run, reviewer, model):
    reviewer.verdict(run, "REVISE")
    rewriting = model.asked("writer")[1].prompt
    assert (REASON in rewriting, 'says "Birch costs $899."' in rewriting) == (True, True)
