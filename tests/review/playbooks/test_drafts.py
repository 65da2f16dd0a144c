from tests.support.code import workspace
from tests.support.playbooks import ALL
from tests.support.team import define, step
from tests.support.work import OUTCOME, SOURCES, goal, laptops, publish


def saved_from(api, run, query=""):
    return api.post(ALL, api.get(f"/runs/{run['id']}/playbook-draft{query}"), 201)["playbook"]


def test_a_run_becomes_a_playbook_without_what_policy_added(project, reviewer):
    publish(project, criteria=[{"key": "polite", "text": "It is polite"}])
    asked = laptops() | {"title": "Fill in {{price}} and {{!x}}"}
    run = reviewer.start(asked, sources=SOURCES)
    playbook = saved_from(reviewer, run)
    assert playbook["goal"]["criteria"] == asked["criteria"]
    assert (playbook["inputs"], "plan" in playbook) == ([{"name": "files", "kind": "files"}], False)
    again = reviewer.post(f"{ALL}/{playbook['name']}/runs", {"inputs": {"files": SOURCES}}, 201)
    assert again["goal"] == run["goal"]

    fixed = saved_from(reviewer, run, "?fix_plan=true")
    assert fixed["name"] == f"{playbook['name']}-2"
    assert [each.get("criteria") for each in fixed["plan"]["steps"]][:2] == [["price"], ["battery"]]
    assert "as a fixed plan" in reviewer.browser().get(f"/runs/{run['id']}/playbook/").text


def test_a_run_keeps_its_fixed_plan_its_agents_and_its_workspace(project, reviewer):
    define(project, "lead"), define(project, "reader")
    steps = [
        step("a", "c", agent="reader", instructions="Read.\nTwice."),
        step("b", "c"),
        step("c", kind="check", criteria=["suite"], back=("a", 2)),
    ]
    plan = {"start": ["a", "b"], "steps": steps}
    sent = {"goal": goal(suite=OUTCOME), "agent": "lead", "plan": plan, "workspace": workspace()}
    playbook = saved_from(reviewer, reviewer.post("/runs", sent, 201))
    del steps[2]["next"]
    assert (playbook["agent"], playbook["plan"]) == ("lead", plan)
    assert playbook["inputs"] == [{"name": "workspace", "kind": "workspace"}]
