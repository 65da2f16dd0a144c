import subprocess

import pytest
from pydantic import ValidationError

from agents.policy import Call, Policy, Rule, rule_on
from tests.support.processes import program


def matches(decision, arguments, **patterns):
    policy = Policy(rules=[Rule(decision=decision, **patterns)])
    return rule_on(Call("server__tool", "write", "outside", arguments), policy, "normal").rule == 1


def both(arguments, **patterns):
    """Whether a rule that allows matches, and whether one that denies does."""
    return matches("allow", arguments, **patterns), matches("deny", arguments, **patterns)


FILES = [
    *("a.env", ".env", "x/.env", "x/.env/y", "env", "secrets/k", "x/secrets/y/k", "secrets2/k", "src/a.py"),
    *("src/x/y/a.py", "x/src/a.py", "a/b", "a/x/y/b", "a/xb", "d1.md", "dx.md", "d-.md", "a*b", "é/ü.txt"),
]


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "*.env",
            "secrets/",
            "/secrets",
            "src/**",
            "src/*.py",
            "**/src/a.py",
            "a/**/b",
            "src/**/*.py",
            "**",
        ),
        *("d?.md", "d[0-9].md", "d[!0-9].md", "d[x-].md", r"a\*b", "*e*v", "x/*/y", "é/", "**/x/**/y/**"),
    ],
)
def test_paths_match_as_git_matches_them(pattern, tmp_path):
    git = [program("git"), "-C", tmp_path, "-c", "core.quotePath=off", "-c", "core.excludesFile="]
    subprocess.run([*git, "init", "-q"], check=True)
    (tmp_path / ".gitignore").write_text(pattern)
    ignored = subprocess.run([*git, "check-ignore", *FILES], capture_output=True, text=True).stdout.split()
    assert ignored
    for decision in ("allow", "deny"):
        assert [path for path in FILES if matches(decision, {"path": path}, path=pattern)] == ignored


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("./config//prod/./db.yml", (True, True)),
        ("docs/../config/prod/db.yml", (True, True)),
        ("config/prod", (True, True)),
        ("config/prod/../dev/db.yml", (False, False)),
        ("Config/PROD/db.yml", (False, True)),
        ("config\\prod\\db.yml", (False, True)),
        ("config/prod/..\\..\\x", (False, True)),
        ("/workspace/config/prod/db.yml", (False, True)),
        ("/config/prod/db.yml", (False, True)),
        ("../repo/config/prod/db.yml", (False, True)),
        ("~/repo/config/prod/db.yml", (False, True)),
        ("", (False, False)),
    ],
)
def test_another_spelling_of_a_path_gains_nothing(path, expected):
    assert both({"path": path}, path="config/prod/") == expected


def test_accents_match_however_they_are_composed():
    assert both({"path": "cle\u0301s/a"}, path="cl\u00e9s/") == (True, True)


def test_only_a_pattern_from_the_root_allows_an_absolute_path():
    assert matches("allow", {"path": "/srv/notes/a.md"}, path="/srv/notes/")
    assert not matches("allow", {"path": "/srv/notes/../a.md"}, path="/srv/notes/")
    assert not matches("allow", {"path": "/etc/a.md"}, path="*.md")
    assert not matches("allow", {"path": "../a.md"}, path="*.md")


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("*.example.com", "https://a.b.EXAMPLE.com./x", (True, True)),
        ("*.example.com", "https://example.com/", (False, False)),
        ("*.example.com", "https://badexample.com/", (False, False)),
        ("*.example.com", "https://a.example.com.evil.test/", (False, False)),
        ("example.com", "https://example.com@evil.test/example.com", (False, False)),
        ("example.com", "https://evil.test#@example.com", (False, False)),
        ("example.com", "https://me:pw@example.com:443/a b", (True, True)),
        ("example.com", "https://evil.test\\@example.com/", (False, True)),
        ("example.com", "https://exam\tple.com/", (False, True)),
        ("example.com", "https://ex%61mple.com/", (False, True)),
        ("example.com", "example.com/x", (False, True)),
        ("example.com", "https://example.com:99999/", (False, True)),
        ("example.com", "https://ｅxample。com/", (True, True)),
        ("Bücher.example", "https://xn--bcher-kva.example/", (True, True)),
        ("fass.example", "https://faß.example/", (False, False)),
        ("example.com", "https://example.com:8443/", (False, True)),
        ("example.com:8443", "https://example.com:08443/", (True, True)),
        ("example.com:443", "https://example.com/", (True, True)),
        ("example.com:443", "http://example.com/", (False, False)),
        ("example.com:*", "http://example.com:81/", (True, True)),
        ("*", "http://example.com:81/", (True, True)),
        ("192.0.2.1", "http://0xc0.0.513/", (True, True)),
        ("192.0.2.1", "http://[::ffff:c000:201]/", (True, True)),
        ("2001:db8::1", "http://[2001:DB8:0::1]/", (True, True)),
    ],
)
def test_a_host_is_the_one_that_a_client_would_reach(pattern, url, expected):
    assert both({"url": url}, host=pattern) == expected


def test_a_call_with_two_hosts_is_allowed_by_both_and_denied_by_either():
    assert both({"host": "Example.com"}, host="example.com") == (True, True)
    assert both({"url": "https://example.com/", "host": "evil.test"}, host="example.com") == (False, True)


@pytest.mark.parametrize(
    "line", ["pytest", " pytest  -q\ttests/*.py\n", "pytest -k 'a or (b; $c)'", 'pytest "a > b" t.py::x[1]']
)
def test_a_plain_command_is_allowed(line):
    assert matches("allow", {"command": line}, command="pytest *")


@pytest.mark.parametrize(
    "line",
    [
        *(
            "pytest; rm -rf x",
            "pytest && rm x",
            "pytest | sh",
            "pytest & rm x",
            "pytest\nrm x",
            "pytest \rrm",
        ),
        *("pytest $(rm x)", "pytest `rm x`", 'pytest "$(rm x)"', "pytest <(rm x)", "pytest $X", "pytest > x"),
        *("pytest < x", "pytest \\'; rm x; \\'", "pytest #'\nrm x #'", "pytest 'a", "pytest2", "./pytest"),
        *("PATH=. pytest", "'pytest /../x'"),
    ],
)
def test_allowing_a_command_allows_nothing_beside_it(line):
    assert not matches("allow", {"command": line}, command="pytest *")


def test_a_whole_line_can_be_allowed_word_for_word():
    assert matches("allow", {"command": "make && make test"}, command="make && make test")
    assert not matches("allow", {"command": "make && make test; rm x"}, command="make && make test")


@pytest.mark.parametrize("decision", ["ask", "deny"])
@pytest.mark.parametrize(
    "line",
    [
        *("git push", "ls; git  push -f", "ls&&git push", "ls |git push", "ls\ngit push", "(git push)"),
        *('echo "$(git push)"', "echo `git push`", "{ git push; }", "if true; then git push; fi"),
        *(
            "/usr/bin/git push",
            "'git' pu\"\"sh",
            "g\\it push",
            "git \\\npush",
            "git${IFS}push",
            "$'git' push",
        ),
        *("A='b c' git push", "env -i /bin/git push", "sh -c 'git push'", "timeout 5 git push", "git push>x"),
        *("2>&1 git push", "git >x push", ">'a b' git push", "ls #'\ngit push #'", "ls # \\\ngit push"),
    ],
)
def test_holding_back_a_command_finds_it_anywhere_in_the_line(decision, line):
    assert matches(decision, {"command": line}, command="git push *")


@pytest.mark.parametrize("line", ["git pushd", "echo git push", "grep 'git push' a.md", "legit push", ""])
def test_naming_a_command_is_not_running_it(line):
    assert not matches("deny", {"command": line}, command="git push *")


@pytest.mark.parametrize("arguments", [{}, {"path": None}, {"file": "a"}])
def test_a_pattern_does_not_match_a_call_without_its_subject(arguments):
    assert both(arguments, path="**") == (False, False)


def test_patterns_that_make_a_backtracking_matcher_hang_are_answered():
    stars = "*a" * 100 + "*b"
    assert both({"path": "a" * 5000}, path=stars) == (False, False)
    assert both({"path": "a/" * 2000}, path="**/a/" * 80 + "b") == (False, False)
    assert both({"command": "env " + "a " * 20_000}, command=stars) == (False, False)


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"path": "!a"}, "another rule above"),
        ({"path": "../a"}, "names no path"),
        ({"path": "[z-a]"}, "not a path pattern"),
        ({"path": "a\u200b"}, "cannot be seen"),
        *(
            ({"host": host}, "not a host")
            for host in ("https://a.test", "*a.test", "a.*", "a.test:70000", "*.1")
        ),
        ({"command": "pytest * | tee x"}, "would never match"),
        ({"tool": "read file"}, "not a tool's name"),
        ({"risks": []}, "at least one risk"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused_with_its_cause(part, cause):
    with pytest.raises(ValidationError, match=cause):
        Rule(decision="allow", **part)
