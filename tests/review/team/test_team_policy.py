"""Delegation and grants in the policy's editor, its preview and its presets."""

from agents.models import PolicyVersion
from tests.support.forms import fields_of, text_of
from tests.support.model_server import call, conclusion, evaluation
from tests.support.team import ANYONE, define, delegating, one_step, playing, step, step_in
from tests.support.work import SOURCES, goal, publish

API = "/projects/default/policy"
PAGE = f"{API}/"
TEAM = {"delegation": [{"by": ["a", "b-*"], "to": ["*"]}], "delegation_depth": 4, "grant_minutes": 0}


def team_of(document):
    return {name: document[name] for name in TEAM}


def test_neither_the_form_nor_a_preset_drops_them(admin, project):
    publish(project, team=TEAM)
    pages = admin.browser()
    with_preset = pages.post(PAGE, fields_of(pages.get(PAGE)) | {"preset": "supervised"})
    pages.post(PAGE, fields_of(pages.post(PAGE, fields_of(with_preset))) | {"do": "publish"})
    current = PolicyVersion.current(project)
    assert (current.version, team_of(current.document)) == (3, TEAM)
    assert [team_of(each["policy"]) for each in admin.get(f"{API}/presets")["items"]] == [TEAM] * 3


def test_the_preview_words_them_and_warns_of_unknown_names(admin, project):
    define(project, "engineer")
    pages = admin.browser()
    typed = fields_of(pages.get(PAGE)) | {"delegation": ["delegation-0", "delegation-1"], "grant_minutes": 5}
    typed |= {"delegation-1-by": "enginer", "revoked_tools": "delegate, request_grant"}
    assert "Delegation 2, May delegate to: Name an agent" in text_of(pages.post(PAGE, typed))
    assert "“Q” cannot be a name" in text_of(pages.post(PAGE, typed | {"delegation-1-to": "Q"}))

    shown = text_of(pages.post(PAGE, typed | {"delegation-1-to": "*"}))
    assert "Added Delegation: “enginer” may delegate to any agent" in shown
    assert "or 0 for no grants: 30 → 5" in shown
    assert "no known agent matches “enginer”. Did you mean engineer?" in shown
    assert "no known tool" not in shown


def test_the_replay_judges_each_action_for_the_agent_that_took_it(admin, reviewer, project, model):
    publish(project, team=ANYONE, rounds=0)
    define(project, "engineer", tools=[]), define(project, "release")
    read = call("read_source", name="birch.md")
    lend = call("request_grant", tool="read_source", reason="To read.", why_not_delegate="Context.")
    model.script("planner", one_step), model.script("evaluator", evaluation("PASS"))
    model.script("writer", conclusion("Nothing more."))
    model.script(
        "executor", playing({"engineer": [read, lend, read, delegating("release", "a")], "release": []})
    )
    run = reviewer.start(goal(a="The price"), agent="engineer", sources=SOURCES)
    assert [a["ruling"] for a in reviewer.actions(reviewer.approve(run))] == ["deny", "ask", "allow", "allow"]

    def replayed(**changes):
        policy = admin.get(API)["policy"] | changes
        past = admin.post(f"{API}/preview", {"policy": policy})["impact"]["past"]
        return [(g["outcome"], g["examples"][0]["detail"].split()[0]) for g in past if g["noun"] == "action"]

    assert replayed() == []
    assert replayed(delegation=[]) == [("would have been denied, not allowed", "delegate")]
    assert replayed(grant_minutes=0) == [("would have been denied, not put to a reviewer", "request_grant")]


def test_the_replay_counts_a_run_and_its_children_as_one(admin, reviewer, project, model):
    reads = [call("read_source", name=source["name"]) for source in SOURCES]
    model.script("executor", playing({"a": reads, "b": reads}, step_in))
    plan = {"steps": [step("a", "b"), step("b", "ship"), step("ship", kind="approval")]}
    run = reviewer.start(goal(a="The price"), plan=plan, sources=SOURCES)
    assert len(run["children"]) == 2

    policy = admin.get(API)["policy"]
    policy["normal"] |= {"steps": 3, "criteria": [{"key": "safe", "text": "It is safe"}]}
    impact = admin.post(f"{API}/preview", {"policy": policy})["impact"]
    assert {group["outcome"]: group["count"] for group in impact["past"]} == {
        "would have hit the budget for tool calls": 1,
        "lacked a mandatory criterion": 1,
    }
    assert "and 1 run" in impact["scope"]
