import pytest

from agents import workspace

TESTS = [
    *("tests/data.json", "test_app.py", "pkg/app_test.go", "src/app.test.tsx", "src/__tests__/a.js"),
    *(
        "spec/a_spec.rb",
        "src/AppTest.java",
        "App.Tests/A.cs",
        "AppTests/A.swift",
        "pkg/testdata/a",
        "app/tests.py",
    ),
    *("fixtures/a.json", "src/conftest.py", "pytest.ini", "tox.ini", "pyproject.toml", "setup.cfg"),
    *("jest.config.js", "vitest.config.mts", "sitecustomize.py", "a/__snapshots__/a.snap", "run_tests.sh"),
]
OTHERS = ["app.py", "latest.py", "contest/entry.py", "attestation.go", "inspect.c", "README.md", "Makefile"]


def test_tests_and_their_set_up_are_told_from_the_code_under_test():
    assert workspace.tests_among([*OTHERS, *TESTS, "package.json"], ["pytest -q . && ruff check ./"]) == TESTS


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("npm test", "package.json"),
        ("/usr/bin/make check", "Makefile"),
        ("sh ./ci/check.sh", "ci/check.sh"),
        ("python 'my checks.py'", "my checks.py"),
        ("bash -c 'python verify.py; true'", "verify.py"),
        ("pytest checks/a.py::one", "checks/a.py"),
        ("pytest checks/", "checks/deep/a.py"),
        ("lint --config=/workspace/rules.yml", "rules.yml"),
        ("diff out expected/*.txt", "expected/a.txt"),
        ("cd web && ./verify", "web/verify"),
        ("python -m tools.verify", "tools/verify.py"),
        ("python -m pytest", "pytest.py"),
        ("python -m unittest", "unittest/__main__.py"),
        ("sh check.sh don't", "check.sh"),
    ],
)
def test_what_a_command_names_or_reads_counts(command, path):
    assert workspace.tests_among(["app.py", "web/app.js", path], [command]) == [path]


PATHS = ["README.md", "app/[id].tsx", "src/a.py", "src/deep/b.py", "src2/c.py"]


@pytest.mark.parametrize(
    ("planned", "called_for"),
    [
        (["./src/a.py", "/workspace/README.md"], ["README.md", "src/a.py"]),
        (["src"], ["src/a.py", "src/deep/b.py"]),
        (["src\\deep\\"], ["src/deep/b.py"]),
        (["src/**/*.py"], ["src/a.py", "src/deep/b.py"]),
        (["**/*.md", "app/[id].tsx"], ["README.md", "app/[id].tsx"]),
        (
            ["*", "**", ".", "/", "", "./", "**/*", "./*", "*.*", "?*", "*/", "/workspace", "/workspace/**"],
            [],
        ),
    ],
)
def test_a_change_is_planned_only_if_a_step_singled_it_out(planned, called_for):
    assert workspace.unplanned(PATHS, planned) == [path for path in PATHS if path not in called_for]
