"""Reads and writes documents as YAML, so that a code such as 0123 or 2.10 keeps its spelling."""

import io
import re
from collections.abc import Iterator
from itertools import count, repeat
from typing import Any, NamedTuple

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from quayline.documents.base import Json
from quayline.errors import InvalidError, LimitError

_MOST_VALUES = 2_000_000
_DEEPEST = 64
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class Located(NamedTuple):
    document: Json
    root: Node

    def line_of(self, place: str) -> int:
        """Of the innermost key or item of a place, such as `nodes[tidy].next`, that is there."""
        node, line, rest = self.root, self.root.start_mark.line, f".{place}"
        while steps := [each for each in _steps(node) if _starts(rest, each[0])]:
            step, line, node = max(steps, key=lambda each: len(each[0]))
            rest = rest.removeprefix(step)
        return int(line) + 1

    def items_of(self, key: str) -> list["Located"]:
        """Each map in one of the document's lists. Those that were merged in get its own line."""
        items = self.document.get(key) or []
        written = (node.value for step, _, node in _steps(self.root) if step == f".{key}")
        return list(map(Located, items, next(written, repeat(self.root))))


class Filed(NamedTuple):
    file: str
    located: Located

    def where(self, place: str) -> str:
        return f"{self.file}:{self.located.line_of(place)}"


def _steps(node: Node) -> Iterator[tuple[str, int, Node]]:
    if isinstance(node, MappingNode):
        yield from ((f".{key.value}", key.start_mark.line, item) for key, item in node.value)
    for at, item in enumerate(node.value if isinstance(node, SequenceNode) else ()):
        ids = [inner.value for step, _, inner in _steps(item) if step == ".id"]
        ids = [each for each in ids if not str(each).isdigit()]  # it would pass for a position
        yield from ((f"[{name}]", item.start_mark.line, item) for name in (*ids, at))


def _starts(place: str, step: str) -> bool:
    return place.startswith(step) and place[len(step) :][:1] in ("", ".", "[", ",")


def read_documents(data: bytes) -> list[Json]:
    """Each document in a file. JSON is YAML too."""
    return [each.document for each in read_located(data)]


def read_located(data: bytes) -> list[Located]:
    try:
        roots = list(YAML(typ="safe", pure=True).compose_all(data))
    except ReaderError as error:
        raise _unreadable(data, error) from None
    except MarkedYAMLError as error:
        place, remedy = _place(error.problem_mark), "check its indentation and quotes"
        raise InvalidError(f"not YAML: {error.problem}", place=place, remedy=remedy) from None
    except RecursionError:
        raise _too_much() from None
    documents = []
    for root in roots:
        document = _value(root, count(), 0)
        if isinstance(document, dict):
            documents.append(Located(document, root))
        elif document is not None:
            remedy = "start it with kind: channel, and put --- between documents"
            raise InvalidError("not a document", place=_place(root.start_mark), remedy=remedy)
    return documents


def _value(node: Node, counter: Iterator[int], depth: int) -> Any:
    if next(counter) > _MOST_VALUES or depth > _DEEPEST:
        raise _too_much()
    if isinstance(node, ScalarNode):
        return node.value if node.style else _plain(node.value)
    if isinstance(node, SequenceNode):
        return [_value(item, counter, depth + 1) for item in node.value]
    own, merged = {}, {}
    for key, item in node.value:
        value = _value(item, counter, depth + 1)
        if not isinstance(key, ScalarNode) or key.value in own:
            remedy = "remove one; a value that starts with { needs quotes"
            raise InvalidError("a repeated or odd key", place=_place(key.start_mark), remedy=remedy)
        if key.value == "<<" and isinstance(item, MappingNode):
            merged = value
        else:
            own[key.value] = value
    return merged | own


def _plain(text: str) -> Any:
    """A number only if it would be spelled the same way again."""
    if found := _NUMBER.fullmatch(text):
        number = float(text) if found[1] else int(text)
        return number if str(number) == text else text
    return _WORDS.get(text, text)


def _place(mark: Any) -> str:
    return f"line {mark.line + 1}, column {mark.column + 1}" if mark else ""


def _unreadable(data: bytes, error: ReaderError) -> InvalidError:
    """The library counts characters if it could decode the file, and else bytes."""
    if error.encoding == "unicode":
        before = data.decode(errors="replace")[: error.position]
        remedy = 'remove it, or write it as "\\x1c" in double quotes'
        cause = "not YAML: this line has a control character"
    else:
        before = data[: error.position].decode(errors="replace")
        cause, remedy = "not YAML: this line is not UTF-8", "save the file as UTF-8"
    line = before.count("\n") + 1
    return InvalidError(cause, place=f"line {line}", remedy=remedy)


def _too_much() -> LimitError:
    return LimitError(f"the file expands to over {_MOST_VALUES:,} values or {_DEEPEST} levels")


def write_document(document: Json) -> str:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 1_000_000  # folded lines make poor diffs
    stream = io.StringIO()
    styled = _styled(document)
    if document.get("kind") == "variable" and isinstance(styled.get("rows"), list):
        styled["rows"] = list(map(_on_one_line, document["rows"]))
    yaml.dump(styled, stream)
    return stream.getvalue()


def _on_one_line(row: Any) -> Any:
    if not isinstance(row, list) or not all(str(cell).isprintable() for cell in row):
        return _styled(row)
    line = CommentedSeq(row)
    line.fa.set_flow_style()
    return line


def _styled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _styled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_styled(item) for item in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    # A block cannot hold a bare CR, and needs a fragile hint to start with white space.
    fits_block = (
        re.sub(r"[\n\t]", "", value).isprintable() and "\n" in value and not value[0].isspace()
    )
    return (LiteralScalarString if fits_block else DoubleQuotedScalarString)(value)
