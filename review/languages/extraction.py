"""Find, in the source, the English that Holdgate may record or raise."""

import ast
import re
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path

from review.languages.phrasebook import phrase_key
from review.languages.sources import ASSEMBLED, Scope, scope_of

# Until it is numbered, a hole holds the names in the code that fills it.
_HOLE = "\1[^\2]*\2"
_FIELD = re.compile(r"\{(\w*)(?:\[\w+\])*(?::[^{}]*)?\}")
_REFUSALS = re.compile(r"(Refusal|Forbidden|NotFound|Conflict|TooLarge|TooMany|Invalid)$")
_UNSEEN_CALLS = re.compile(
    r"(re|logger|log|logging)\.\w+|_|\w*gettext\w*|(Assertion|Runtime|Type|NotImplemented)Error|cast|TypeVar"
    r"|.*\.(split|removeprefix|removesuffix|startswith|endswith|execute|strftime|add_argument)"
)
_UNSEEN_ARGUMENTS = ("help_text", "description")
_UNSEEN_NODES = (ast.Assert, ast.Compare, ast.MatchValue)


def patterns(root: Path) -> dict[str, str]:
    """Each pattern, with a note for its translator: where it is from and what fills its holes."""
    found = dict.fromkeys(ASSEMBLED, "review/languages/sources.py")
    for path in sorted([*root.glob("agents/**/*.py"), *root.glob("review/**/*.py")]):
        name = path.relative_to(root).as_posix()
        for english, holes in patterns_in(path.read_text(encoding="utf-8"), scope_of(name)):
            found.setdefault(english, f"{name}: {' | '.join(holes)}" if holes else name)
    return found


def patterns_in(source: str, scope: Scope) -> Iterator[tuple[str, list[str]]]:
    if scope is Scope.NOTHING:
        return
    tree = ast.parse(source)
    refusals = (n for n in ast.walk(tree) if isinstance(n, ast.Call) and _REFUSALS.match(ast.unparse(n.func)))
    for node in refusals if scope is Scope.REFUSALS else [tree]:
        for text in _texts(node):
            if scope is not Scope.SENTENCES or re.search(f"{_HOLE}|[.?]$", text):
                yield _numbered(text)


def _texts(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Expr(value=ast.Constant()):
            return
        case ast.Constant(value=str()) | ast.JoinedStr():
            yield from filter(_is_prose, map(_completed, _variants(node)))
            for part in getattr(node, "values", ()):
                yield from _texts(part.value) if _is_hole(part) else ()
            return
        case ast.ClassDef(bases=bases) if any("TextChoices" in ast.unparse(base) for base in bases):
            yield from _choices(node)
        case ast.keyword(arg="title", value=ast.Constant(value=str(title))):
            yield title
        case ast.Call(func=ast.Name(id="counted"), args=[_, *nouns]):
            names = [str(noun.value) for noun in nouns if isinstance(noun, ast.Constant)]
            yield from (f"{_hole('number')} {name}{'(s)' * (len(nouns) == 1)}" for name in names)
            return
    for child in _shown_children(node):
        yield from _texts(child)


def _shown_children(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Call) and _UNSEEN_CALLS.fullmatch(ast.unparse(node.func)):
        return
    types = [getattr(node, name, None) for name in ("annotation", "returns")]
    for child in ast.iter_child_nodes(node):
        is_unseen = isinstance(child, ast.keyword) and child.arg in _UNSEEN_ARGUMENTS
        if not (is_unseen or isinstance(child, _UNSEEN_NODES) or child in types):
            yield child


def _choices(choices: ast.ClassDef) -> Iterator[str]:
    """Values, and the labels that Django makes of names or is given."""
    for member in choices.body:
        match member:
            case ast.Assign(value=ast.Tuple(elts=[_, ast.Constant(value=str(label))])):
                yield label
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=str(value))):
                yield from (phrase_key(name), phrase_key(value))


def _hole(code: str) -> str:
    return f"\1{code}\2"


def _is_hole(part: ast.AST) -> bool:
    return isinstance(part, ast.FormattedValue) and not _is_choice_of_words(part.value)


def _is_choice_of_words(node: ast.AST) -> bool:
    words = (ast.Constant, ast.JoinedStr)
    return isinstance(node, ast.IfExp) and isinstance(node.body, words) and isinstance(node.orelse, words)


def _variants(node: ast.AST) -> list[str]:
    """Every way in which a literal can read: `f"{'Made' if new else 'Changed'} {path}"` has two."""
    match node:
        case ast.Constant(value=value):
            return [_FIELD.sub(lambda field: _hole(field[1]), str(value))]
        case ast.JoinedStr(values=parts):
            return ["".join(chosen) for chosen in product(*map(_variants, parts))]
        case ast.FormattedValue(value=ast.IfExp() as choice) if not _is_hole(node):
            return _variants(choice.body) + _variants(choice.orelse)
    # Names alone, since Python's versions write the same expression with different quotes.
    names = (getattr(each, "attr", "") or getattr(each, "id", "") for each in ast.walk(node))
    return [_hole(" ".join(list(filter(None, names))[:3]))]


def _completed(text: str) -> str:
    """A sentence loses what comes before it. A fragment gains holes for what it is joined to."""
    text = re.sub(f"^({_HOLE})* (?=[A-Z][a-z]* )", "", text).strip("\n")
    text = _hole("before") * text.startswith((" ", ",", ". ")) + text + _hole("after") * text.endswith(" ")
    return text.replace("\2\1", " + ")


def _is_prose(text: str) -> bool:
    words = re.sub(_HOLE, "0", text)
    is_code = re.search(r"[|\\{}\t]|\n |\(\?|[^\0-\u2fff]", words)
    return not is_code and " " in words and bool(re.search(r"(?<![\w./-])[A-Za-z][a-z]+\b", words))


def _numbered(text: str) -> tuple[str, list[str]]:
    numbers = count()
    holes = [hole[1:-1] for hole in re.findall(_HOLE, text)]
    return re.sub(_HOLE, lambda _: f"{{{next(numbers)}}}", text), holes
