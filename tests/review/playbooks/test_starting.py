import pytest

from agents.errors import Invalid
from review.playbooks.starting import checked_inputs, start
from tests.support.playbooks import GOAL, save_playbook


def test_a_run_records_its_playbook_and_inputs(project, bot):
    inputs = [{"name": "week", "kind": "number"}, {"name": "notes", "kind": "files"}]
    playbook = save_playbook(project, inputs=inputs, goal=GOAL | {"title": "Sum up week {{week}}"})
    given = {"week": "12", "notes": [{"name": "a.md", "text": "The week went well."}]}
    run = start(playbook, given, actor=bot.account)
    assert (run.goal.title, run.playbook) == ("Sum up week 12", playbook)
    assert run.inputs == {"week": 12, "notes": ["a.md"]}
    with pytest.raises(Invalid, match="Week: This is needed"):
        checked_inputs(playbook, {})
