"""What people are told before a playbook turns out not to work."""

from tests.support.forms import text_of
from tests.support.playbooks import ALL, RUNS, save_playbook
from tests.support.team import define, step
from tests.support.work import OUTCOME, goal, publish

ENGINEER = "/projects/default/agents/engineer"


def warnings(person):
    return " ".join(person.get(f"{ALL}/weekly")["warnings"])


def test_the_playbooks_author_is_not_counted_as_its_reviewer(project, reviewer, owner, bot, admin):
    def warned():
        run = bot.post(RUNS, {"outside": True}, 201)
        return ["has too few" in said for said in (warnings(bot), " ".join(run["warnings"]))]

    save_playbook(project, by=admin.account, goal=goal("high", suite=OUTCOME))
    assert warned() == [False, False]
    save_playbook(project, by=reviewer.account, goal=goal("high", suite=OUTCOME))
    assert warned() == [True, True]


def test_a_model_is_missed_only_if_one_of_its_agents_has_none(project, bot):
    define(project, "engineer", model="small"), define(project, "release")
    save_playbook(project, agent="engineer")
    assert "No model" not in warnings(bot)
    save_playbook(project, agent="engineer", plan={"steps": [step("sign", agent="release")]})
    assert "No model" in warnings(bot)


def test_only_those_who_do_its_steps_can_change_files(project, bot):
    publish(project, rules=[{"decision": "allow", "effect": "writes"}])
    define(project, "reader", tools=["read_file"])
    code = [{"name": "code", "kind": "workspace"}]
    save_playbook(project, inputs=code, plan={"steps": [step("fix", agent="reader")]})
    assert "None of its agents holds" in warnings(bot)
    save_playbook(project, inputs=code, plan={"steps": [step("read", "fix", agent="reader"), step("fix")]})
    assert "None of its agents holds" not in warnings(bot)


def test_retiring_an_agent_names_the_playbooks_that_it_stops(project, admin):
    define(project, "engineer")
    pages = admin.browser()
    assert "data-confirm" not in pages.get(f"{ENGINEER}/").text
    save_playbook(project, "own", agent="engineer")
    save_playbook(project, "a-step", plan={"steps": [step("fix", agent="engineer")]})
    save_playbook(project, "once", agent="engineer"), save_playbook(project, "once")

    question = 'data-confirm="While it is retired, these playbooks cannot start: a-step, own"'
    assert question in pages.get(f"{ENGINEER}/").text
    assert admin.post(f"{ENGINEER}/retire", {})["playbooks"] == ["a-step", "own"]
    assert "these playbooks cannot start: a-step, own" in text_of(pages.get(f"{ENGINEER}/"))
