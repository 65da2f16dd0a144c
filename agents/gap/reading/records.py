"""Fields of JSON and JSON Lines, with their key paths. `json` gives no offsets, so this walks tokens."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from agents.gap.reading.passage import LONGEST_PASSAGE, NAMING_KEYS, Cell, Passage, title_terms
from agents.gap.sentences import pieces
from agents.gap.types import Document, Span
from agents.gap.words import key_terms, key_words, terms

LONGEST_FIELD = 120  # A longer string is prose, and is read sentence by sentence.

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[^\s"{}\[\],:]+')
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")


@dataclass
class _Scalar:
    key: str
    path: str
    start: int  # Of its key, if it has one.
    span: Span
    raw: str


@dataclass
class _Container:
    key: str
    path: str
    parent: "_Container | None"
    is_list: bool
    size: int = 0
    name: str = ""
    keys: list[str] = field(default_factory=list)
    scalars: list[_Scalar] = field(default_factory=list)

    def lineage(self) -> Iterator["_Container"]:
        container: _Container | None = self
        while container:
            yield container
            container = container.parent

    @property
    def owner(self) -> str:
        return next((container.name for container in self.lineage() if container.name), "")


def read_json(document: Document) -> list[Passage]:
    """Nothing, if the document is not JSON."""
    if not _is_json(document.text):
        return []
    containers = list(_containers(document.text))
    for container in containers:
        container.name = _name_of(container)
    title = title_terms(document)
    passages = [passage for container in containers for passage in _passages(document, container, title)]
    return sorted(passages, key=lambda passage: passage.span)


def _is_json(text: str) -> bool:
    text = text.lstrip("\ufeff").strip()
    if not text.startswith(("{", "[")):
        return False
    decoder, at = json.JSONDecoder(), 0
    try:
        while found := _TOKEN.search(text, at):
            at = decoder.raw_decode(text, found.start())[1]
    except (ValueError, RecursionError):
        return False
    return True


def _containers(text: str) -> Iterator[_Container]:
    inside: _Container | None = None
    key: re.Match[str] | None = None
    for token in _TOKEN.finditer(text):
        if inside and token[0] in "}]":
            inside = inside.parent
        elif inside and not inside.is_list and key is None:
            key = token
        else:
            name, path = _address(inside, key)
            if token[0] in "{[":
                yield (inside := _Container(name, path, inside, is_list=token[0] == "["))
            elif inside:
                inside.scalars.append(
                    _Scalar(name, path, (key or token).start(), Span(*token.span()), token[0])
                )
            key = None


def _address(inside: _Container | None, key: re.Match[str] | None) -> tuple[str, str]:
    if inside is None:
        return "", ""
    inside.size += 1
    if key is None:
        return inside.key, f"{inside.path}[{inside.size - 1}]"
    name = _plain(key[0])
    inside.keys.append(name)
    return name, f"{inside.path}.{name}".lstrip(".")


def _plain(token: str) -> str:
    if not token.startswith('"'):
        return token
    return token[1:-1] if "\\" not in token else _unescaped(token[1:-1])


def _unescaped(text: str) -> str:
    plain = _ESCAPE.sub(lambda match: str(json.loads(f'"{match[0]}"')) if len(match[0]) == 6 else " ", text)
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x00", " ")


def _name_of(container: _Container) -> str:
    """A record is named by one of its fields or, among like records in an object, by its key."""
    named = {scalar.key.lower().rpartition("_")[2]: scalar.raw for scalar in reversed(container.scalars)}
    if not container.is_list and (key := next((key for key in NAMING_KEYS if key in named), None)):
        return _plain(named[key])[:LONGEST_FIELD]
    parent = container.parent
    among_records = parent and not parent.is_list and not parent.scalars and len(parent.keys) > 1
    return container.key if among_records and not container.is_list else ""


def _passages(document: Document, container: _Container, title: frozenset[str]) -> Iterator[Passage]:
    owner = container.owner
    # A record with an `order_id` is an order.
    keys = (key for outer in container.lineage() for key in outer.keys[:50])
    kinds = (key_terms(key) for key in keys if key.lower().endswith("id"))
    context = title.union(terms(owner), key_terms(container.key), *kinds)
    shared = _shared_prefixes(container.keys)
    for scalar in container.scalars:
        text = _plain(scalar.raw)
        if len(text) <= LONGEST_FIELD:
            words = key_words(scalar.key)
            name = " ".join(words[1:]) if len(words) > 1 and words[0] in shared else scalar.key
            cell = Cell(name, text, owner, container.key)
            span = Span(scalar.start, scalar.span.end)
            yield Passage(
                document, span, key_terms(scalar.key) | terms(text), owner, context, scalar.path, (cell,)
            )
            continue
        for start, end in _sentences(document.text, scalar.span):
            said = terms(_unescaped(document.text[start:end]))
            yield Passage(
                document, Span(start, end), said, owner, context | key_terms(scalar.key), scalar.path
            )


def _shared_prefixes(keys: list[str]) -> set[str]:
    """A first word that three keys share, as in `userName`, `userEmail` and `userVerified`, says nothing."""
    firsts = Counter(words[0] for key in keys[:200] if len(words := key_words(key)) > 1)
    return {word for word, count in firsts.items() if count >= 3}


def _sentences(text: str, string: Span) -> Iterator[Span]:
    for line in re.compile(r"(?:[^\\]|\\[^n])+").finditer(text, string.start + 1, string.end - 1):
        # The search resumes on the "n" of an escaped line break.
        skip = text[line.start() - 1 : line.start() + 1] == "\\n"
        yield from pieces(text, Span(line.start() + skip, line.end()), LONGEST_PASSAGE)
