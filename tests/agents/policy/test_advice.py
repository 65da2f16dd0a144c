import pytest

from agents.policy import PRESETS, Policy, warnings_about
from agents.tools import Effect, Reach, Tool

TOOLS = {
    name: Tool(name, "", effect, {}, print, reach)
    for name, effect, reach in [
        ("read_file", Effect.READ, Reach.WORKSPACE),
        ("shell", Effect.WRITE, Reach.WORKSPACE),
        ("fetch", Effect.READ, Reach.OUTSIDE),
    ]
}


def warnings(*rules, **rest):
    """The last rule denies, and those before it allow."""
    rules = [{"decision": "deny" if rule is rules[-1] else "allow"} | rule for rule in rules]
    return warnings_about(Policy(rules=rules, **rest), TOOLS)


def test_a_name_that_matches_no_tool_is_pointed_out():
    assert warnings({"tool": ["shel", "read_*"]}, revoked_tools=["tracker__*"]) == [
        "Revoked tools: no known tool matches “tracker__*”.",
        "Rule 1: no known tool matches “shel”. Did you mean shell?",
    ]


@pytest.mark.parametrize(
    ("wider", "narrower"),
    [
        ({"effect": "writes", "reach": "workspace"}, {"tool": "shell"}),
        ({"tool": "read_*"}, {"tool": "read_f*", "path": "a"}),
        ({"path": "src/"}, {"path": "src/keys/**"}),
        ({"path": "*.env"}, {"path": ".env"}),
        ({"host": "*.a.test"}, {"host": "*.b.a.test"}),
        ({"command": "git *"}, {"command": "git push *"}),
    ],
)
def test_a_rule_under_a_wider_one_is_never_reached(wider, narrower):
    assert warnings(wider, narrower) == ["Rule 2 is never reached: rule 1 decides its calls first."]
    assert warnings(narrower, wider) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"path": "/.env"}, {"path": ".env"}),
        ({"path": "a/*/b"}, {"path": "a/**/b"}),
        ({"path": "a/"}, {"path": ["a/b", "c"]}),
        ({"host": "a.test"}, {"host": "a.test:*"}),
        ({"effect": "writes", "reach": "workspace"}, {"effect": "writes"}),
    ],
)
def test_a_rule_with_calls_left_to_it_draws_no_warning(first, second):
    assert warnings(first, second) == []


def test_several_rules_can_hide_one_between_them():
    [warning] = warnings({"risks": ["low"]}, {"risks": ["normal", "high"]}, {"tool": "shell"})
    assert "rules 1 and 2 decide" in warning


@pytest.mark.parametrize(
    "rule", [{"tool": "shell", "path": "secrets/"}, {"tool": "fetch", "effect": "writes"}]
)
def test_a_rule_that_none_of_its_tools_can_match_is_pointed_out(rule):
    assert "none of its tools" in warnings(rule)[0]


def test_no_preset_draws_a_warning():
    assert [warnings_about(preset.policy, TOOLS) for preset in PRESETS.values()] == [[], [], []]
