import pytest
from pydantic import ValidationError

from agents.policy import PRESETS, RISKS, Call, Policy, bars_path, fetchable_hosts, may_offer, rule_on
from agents.tools.base import SandboxLimits

KINDS = {
    "read_source": ("read", "run"),
    "read_file": ("read", "workspace"),
    "write_file": ("idempotent_write", "workspace"),
    "shell": ("write", "workspace"),
    "fetch": ("read", "outside"),
    "tracker__find": ("read", "outside"),
    "tracker__close": ("write", "outside"),
}


def policy(*rules, **rest):
    return Policy(rules=rules, **rest)


def allow(**parts):
    return {"decision": "allow", **parts}


def ask(**parts):
    return {"decision": "ask", **parts}


def deny(**parts):
    return {"decision": "deny", **parts}


def ruling(under, tool, risk="normal", **arguments):
    return rule_on(Call(tool, *KINDS[tool], arguments), under, risk)


def allowed(under, risk="normal"):
    return {tool for tool in KINDS if ruling(under, tool, risk).decision == "allow"}


def offered(under):
    return {tool for tool, kind in KINDS.items() if may_offer(tool, *kind, under, "normal")}


READS = {"read_source", "read_file", "tracker__find"}


def test_without_rules_tools_only_read_and_nothing_is_fetched():
    assert allowed(Policy()) == offered(Policy()) == READS


def test_the_first_rule_that_matches_decides_and_is_named():
    under = policy(allow(path="docs/"), ask(tool="write_*", note="Code needs a look"), deny())
    assert ruling(under, "write_file", path="docs/a.md").rule == 1
    asked = ruling(under, "write_file", path="a.py")
    assert (asked.decision, asked.rule) == ("ask", 2)
    assert "Rule 2" in asked.reason
    assert "Code needs a look" in asked.reason


def test_a_rule_is_narrowed_by_effect_reach_and_risk():
    under = policy(
        allow(effect="writes", reach="workspace", risks=["low"]), deny(effect="reads", reach="outside")
    )
    assert allowed(under, "low") == {"read_source", "read_file", "write_file", "shell"}
    assert allowed(under, "high") == {"read_source", "read_file"}


def test_a_revoked_tool_is_denied_before_any_rule():
    under = policy(allow(), revoked_tools=["tracker__*", "shell"])
    assert allowed(under) == offered(under) == {"read_source", "read_file", "write_file", "fetch"}


@pytest.mark.parametrize("path", [["secrets/key"], {"name": "secrets/key"}, 7, "a\x00"])
def test_a_subject_that_cannot_be_read_gets_the_strictest_ruling_it_could_have(path):
    def decision(*rules):
        return ruling(policy(*rules), "tracker__close", path=path).decision

    assert decision(allow(path="**"), ask(path="docs/"), deny(path="secrets/"), allow()) == "deny"
    assert decision(ask(path="docs/"), allow()) == "ask"
    assert decision(ask(path="docs/")) == "deny"
    assert decision(deny(path="secrets/", command="rm *"), allow()) == "allow"


def test_a_tool_is_offered_if_some_call_of_it_could_run():
    assert offered(policy(deny(path="secrets/"))) == READS
    assert offered(policy(ask(path="docs/"))) == READS | {"write_file", "tracker__close"}
    assert offered(policy(deny(tool="shell"), allow(tool="shell", command="ls"))) == READS
    assert "fetch" not in offered(policy(deny(host="*"), allow(host="a.test")))


def test_the_agent_is_told_the_hosts_that_rules_open():
    rules = deny(host="b.test"), allow(host=["A.test", "b.test"]), ask(host="*.c.test", risks=["low"])
    assert fetchable_hosts(policy(*rules), "low") == ["a.test", "*.c.test"]
    assert fetchable_hosts(policy(*rules, ask(tool="fetch"), allow(host="d.test")), "high") == ["a.test", "*"]
    assert fetchable_hosts(policy(*rules, revoked_tools=["fetch"]), "low") == []


def barred(under, **how):
    return {path for path in ("src/a.py", "ci/job", ".env") if bars_path(path, under, "normal", **how)}


def test_path_rules_reach_the_files_that_a_search_or_a_command_touches():
    under = policy(deny(path=".env"), ask(tool="edit_file", path="ci/"), allow())
    assert barred(under, writing=False) == {".env"}
    assert barred(under, writing=True) == {".env", "ci/job"}
    assert barred(under, writing=True, approved=True) == {".env"}


def test_a_command_may_change_only_the_paths_that_rules_open():
    assert barred(policy(allow(tool="shell"), allow(path="src/")), writing=True) == {"ci/job", ".env"}


def test_a_rule_about_a_tool_alone_bars_no_path():
    under = policy(deny(path=".env"), allow(tool="shell"), deny(tool=["read_file", "write_file"]))
    assert barred(under, writing=True) == barred(under, writing=False) == {".env"}


def test_private_hosts_are_names_addresses_or_networks():
    given = ["Wiki.Internal.", "10.0.0.0/24", "[FD00::1]"]
    assert Policy(private_hosts=given).private_hosts == ("wiki.internal", "10.0.0.0/24", "fd00::1")
    for wrong in ("10.0.0.1/8", "http://wiki", "wiki:80", "*"):
        with pytest.raises(ValidationError, match="not a name, address or network"):
            Policy(private_hosts=[wrong])


@pytest.mark.parametrize(
    ("name", "tool", "by_risk"),
    [
        ("supervised", "shell", "allow allow ask"),
        ("supervised", "fetch", "ask ask ask"),
        ("supervised", "tracker__close", "ask ask ask"),
        ("autonomous", "shell", "allow allow allow"),
        ("autonomous", "fetch", "allow allow ask"),
        ("autonomous", "tracker__close", "allow ask ask"),
    ],
)
def test_presets_grow_more_careful_with_risk_and_keep_secrets(name, tool, by_risk):
    under = PRESETS[name].policy
    assert [ruling(under, tool, risk).decision for risk in RISKS] == by_risk.split()
    assert ruling(under, "read_file", "low", path="app/.env").decision == "deny"
    assert Policy.model_validate(under.model_dump(mode="json")) == under


def test_the_read_only_preset_is_the_default():
    assert PRESETS["read_only"].policy == Policy()
    assert Policy().sandbox.limits == SandboxLimits()
