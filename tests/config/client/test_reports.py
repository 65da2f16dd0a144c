"""What is printed."""

import json
import re
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.work import goal

AWKWARD = "::error::x `` @maya #1 <b>b</b> [a](b) |\n::warning::y\r# h \x1b[2J\x9b\u202e ##[group]z `"


def test_other_peoples_text_stays_text_in_every_form(holdgate, reviewer, owner):
    Path("g.json").write_text(json.dumps(goal(cause=AWKWARD) | {"title": AWKWARD}))
    Path("log").write_text(AWKWARD)
    about = ["--goal", "g.json", "--artifact", "a1"]
    sent = holdgate("submit", *about, "--conclusion", AWKWARD, "--run", "cat log", "--json")
    owner.decide(reviewer.verdict(sent.run, "PASS", AWKWARD, waive=["cause"]), reason=AWKWARD)
    forms = [holdgate("accepted", *about, *form) for form in ([], ["--json"], ["--markdown"])]
    waited = holdgate("wait", sent.run["id"])

    for done in (sent, waited, *forms):
        assert "@maya" in done.out
        assert not re.search(r"^\s*::|##\[|[\x1b\x9b\r\u202e]", done.out + done.err, re.M)
    assert forms[1].run["goal"]["title"] == AWKWARD
    page = MarkdownIt().render(forms[2].out)
    outside_code = re.sub("<code>.*?</code>", "", page)
    assert set(re.findall(r"<(\w+)", outside_code)) == {"h3", "h4", "p", "a", "ul", "li", "strong"}
    assert (outside_code.count("<a "), re.search("[@#`]", outside_code)) == (1, None)


def test_accepted_says_which_run_who_accepted_and_what_was_set_aside(holdgate, submit, reviewer, owner):
    def ask(artifact="a1"):
        return holdgate("accepted", "--artifact", artifact, "--goal", "goal.yaml")

    run = submit(command="false").run
    assert (ask().code, ask("a2").code) == (4, 9)
    owner.decide(reviewer.verdict(run, "PASS", "The runner is broken.", waive=["suite"]))

    done = ask()
    assert done.code == 0
    for words in (run["url"], "Accepted by omar at 20", "rita overrode", "Waived, not met", "is broken."):
        assert words in done.out

    later = submit().run
    owner.decide(reviewer.verdict(later, "PASS"), "reject", "It leaks.")
    done = ask()
    assert (done.code, later["url"] in done.out, "It leaks." in done.out) == (6, True, True)


def test_markdown_fits_in_a_comment(holdgate):
    Path("g.json").write_text(json.dumps(goal(**{f"c{n}": "word " * 300 for n in range(100)})))
    done = holdgate("submit", "--goal", "g.json", "--conclusion", "Done.", "--markdown")
    assert (done.code, len(done.out) < 65_536, "The run has the rest" in done.out) == (4, True, True)
