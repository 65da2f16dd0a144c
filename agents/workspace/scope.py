"""Which changes a reviewer should be told of: those to the tests, and those that no step called for."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from agents.workspace.names import parents

_TEST_FOLDER = re.compile(
    r"(.*[._-])?(tests?|specs?)|tests?[._-].*|testing|testdata|testsuite|e2e|cypress|t|(__)?(fixtures|mocks|snapshots)(__)?"
    r"|__tests__|golden|(?-i:.*[a-z]Tests?)",
    re.I,
)
_TEST_FILE = re.compile(
    r"(.*[._-])?(tests?|spec|unittest)([._-].*)?|.*\.(snap|feature|bats|golden|t)|runtests?(\..*)?"
    r"|(?-i:.*[a-z0-9](Tests?|TestCase|Spec|IT)\.\w+|Test[A-Z].*)",
    re.I,
)
_SET_UP = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|pyproject\.toml|setup\.cfg|\.coveragerc"
    r"|(site|user)customize\.py|.*\.pth|(jest|vitest|karma|playwright|cypress|ava)\.(conf|setup|workspace).*"
    r"|\.mocharc.*|\.nycrc.*|\.rspec|phpunit.*\.xml.*|.*\.runsettings"
)
# Files that decide what a program does, if a command runs that program.
_READ_BY = {
    "npm|npx|yarn|pnpm|bun|jest|vitest|mocha": r"package\.json|\.npmrc|\.babelrc|(babel|vite)\.config\..*",
    "g?make": r"(GNUm|M|m)akefile|.*\.mk",
    "just": r"\.?[Jj]ustfile",
    "cargo": r"Cargo\.toml|build\.rs",
    "go": r"go\.(mod|work)",
    "mvnw?": r"pom\.xml",
    "gradlew?": r".*\.gradle(\.kts)?|gradle\.properties",
    "cmake|ctest": r"CMakeLists\.txt|.*\.cmake",
    "rake|bundle": "Rakefile|Gemfile",
    "composer": r"composer\.json",
    "dotnet": r".*\.(csproj|fsproj|sln|props)",
    "deno": r"deno\.jsonc?",
}
# A pattern that matches all of these names nothing in particular.
_UNLIKE_NAMES = ("qz7/xw3/kv9.jy5", "mh2/bn8/rd4.fp6")


def tests_among(paths: Iterable[str], commands: Sequence[str]) -> list[str]:
    words = {word for command in commands for word in _words(command)}
    programs = {posixpath.basename(word) for word in words}
    read = [files for names, files in _READ_BY.items() if any(re.fullmatch(names, it) for it in programs)]
    named = _patterns(name for command in commands for name in _names(command))
    return [
        path
        for path in paths
        if _is_test(path)
        or any(re.fullmatch(files, posixpath.basename(path)) for files in read)
        or _matches(path, named)
    ]


def unplanned(paths: Iterable[str], planned: Iterable[str]) -> list[str]:
    patterns = _patterns(planned)
    return [path for path in paths if not _matches(path, patterns)]


def _is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(
        _TEST_FILE.fullmatch(name) or _SET_UP.fullmatch(name) or any(map(_TEST_FOLDER.fullmatch, folders))
    )


def _words(command: str) -> list[str]:
    """With those inside quoted words, which may be commands themselves."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    pieces = re.findall(r"""[^\s'"`=,;:&|<>()]+""", command)
    try:
        return [*pieces, *lexer]
    except ValueError:
        return pieces


def _names(command: str) -> Iterator[str]:
    """The paths that its words may stand for. The folder of a `cd` is only where they start from."""
    folders = re.findall(r"""(?:\bcd|\s-C|--prefix)\s+['"]?([^\s'";&|]+)""", command)
    modules = [name.replace(".", "/") for name in re.findall(r"\s-m\s*(?:unittest\s+)?([\w.]+)", command)]
    modules += re.findall(r"\s-m\s*(unittest)\b", command)
    words = [word for word in _words(command) if word not in folders]
    for word in [*words, *modules, *(f"{module}.py" for module in modules)]:
        yield from (posixpath.join(folder, word) for folder in ["", *folders] if word.strip("./*"))


def _patterns(names: Iterable[str]) -> list[str]:
    tidy = {posixpath.normpath(name.strip().replace("\\", "/")) for name in names}
    relative = {name.removeprefix("/workspace/").strip("/") for name in tidy - {"/workspace"}}
    return [
        it for it in relative if it.strip("./") and not all(_matches(name, [it]) for name in _UNLIKE_NAMES)
    ]


def _matches(path: str, patterns: Sequence[str]) -> bool:
    """As the file or one of its folders. `*` crosses folders, and `**/` may stand for none."""
    return any(
        name == pattern or fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("**/", ""))
        for name in (path, *parents(path))
        for pattern in patterns
    )
