from itertools import product

from agents.policy import AgentIn, Call, Permissions, Policy, rule_on
from agents.tools import TEAM_TOOLS, TOOLS

STRICTNESS = ["allow", "ask", "deny"]


def permissions(rules=({"decision": "allow"},), granted=(), **agent):
    return Permissions(
        Policy(rules=rules), "normal", AgentIn(name="a", responsibility="A", **agent), frozenset(granted)
    )


def call(name, **arguments):
    tool = (TOOLS | TEAM_TOOLS)[name]
    return Call(tool.name, tool.effect, tool.reach, arguments)


def test_an_agent_gets_the_stricter_of_the_two_rulings_with_or_without_a_grant():
    writing = call("write_file", path="a.py")
    for project, own, granted in product(STRICTNESS, STRICTNESS, [(), ["write_file"]]):
        held = permissions([{"decision": project}], granted, permissions=[{"decision": own, "path": "*.py"}])
        assert held.rule_on(writing).decision == max(project, own, key=STRICTNESS.index)


def test_an_agents_own_rules_open_nothing_that_policy_does_not():
    held = permissions([], permissions=[{"decision": "allow"}])
    for each in (call("shell", command="ls"), call("fetch", url="https://example.org")):
        assert held.rule_on(each) == rule_on(each, Policy(), "normal")
        assert held.rule_on(each).decision == "deny"


def test_a_grant_gives_the_tool_and_leaves_the_agents_barred_paths():
    own = [{"decision": "deny", "effect": "writes"}, {"decision": "deny", "path": "secrets/**"}]
    held = permissions(granted=["write_file"], tools=["read_*"], permissions=own)
    assert held.rule_on(call("write_file", path="a.py")).decision == "allow"
    assert held.rule_on(call("write_file", path="secrets/a")).reason.startswith("Rule 2 of the agent a")
    assert held.rule_on(call("edit_file", path="a.py")).decision == "deny"
    assert held.bars_path("secrets/a", writing=False) == "The agent a may not read secrets/a."
    assert held.bars_path("a.py", writing=False) == ""


def test_only_a_rule_that_names_it_keeps_an_agent_from_delegating():
    assert permissions(tools=[], permissions=[{"decision": "deny"}]).holds(TEAM_TOOLS["delegate"])
    assert not permissions(permissions=[{"decision": "deny", "tool": "delegate"}]).holds(
        TEAM_TOOLS["delegate"]
    )
