"""Reads XPath 1.0, to give each fault its column and to find the names that namespaces affect."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from quayline.errors import PathError
from quayline.formats.path_errors import path_needs
from quayline.formats.xml.markup import ILLEGAL, LOCAL_NAME, QUOTED

_EXAMPLE = "/Patient/name[1]/family/@value"
_DEEPEST = 32
_TOKEN = re.compile(
    rf"[ \t\r\n]*+((?P<literal>{QUOTED}|[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)"
    rf"|(?P<name>(?:{LOCAL_NAME}:)?(?:{LOCAL_NAME}|\*))|//|::|\.\.|[!<>]=|[\s\S]|\Z)"
)
_OPERATORS = {"or", "and", "=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "div", "mod"}
_NODE_TYPES = {"node", "text", "comment", "processing-instruction"}
_AXES = {
    *("ancestor", "ancestor-or-self", "attribute", "child", "descendant", "descendant-or-self"),
    *("following", "following-sibling", "namespace", "parent", "preceding", "preceding-sibling"),
    "self",
}
_ARGUMENT_COUNTS = {
    **dict.fromkeys(("last", "position", "true", "false"), (0, 0)),
    **dict.fromkeys(("local-name", "namespace-uri", "name", "string", "number"), (0, 1)),
    **dict.fromkeys(("string-length", "normalize-space"), (0, 1)),
    **dict.fromkeys(("count", "id", "boolean", "not", "lang", "sum"), (1, 1)),
    **dict.fromkeys(("floor", "ceiling", "round"), (1, 1)),
    **dict.fromkeys(("starts-with", "contains", "substring-before", "substring-after"), (2, 2)),
    "substring": (2, 3),
    "translate": (3, 3),
    "concat": (2, 1000),
}
_TAKE_NODES = {"count", "sum", "local-name", "namespace-uri", "name"}


class Name(NamedTuple):
    prefix: str
    local: str
    is_attribute: bool = False

    @classmethod
    def of(cls, text: str) -> "Name":
        prefix, _, local = text.removeprefix("@").rpartition(":")
        return cls(prefix, local, text.startswith("@"))


@dataclass(frozen=True)
class Expression:
    parts: tuple[str | Name, ...]
    """Joined, the same expression with its outer paths made absolute."""
    gives_nodes: bool
    needs_source: bool
    """Whether it sees prefixes or IDs, which lxml does not keep true as a tree is edited."""
    step_starts: tuple[int, ...]
    """If the expression is one path, where each step starts, with the slashes before it."""
    descents: tuple[int, ...]
    """If that path only goes down, which of its parts are a `//` after the first step."""


@lru_cache(maxsize=1024)
def compile_xpath(path: str) -> Expression:
    if illegal := ILLEGAL.search(path):
        raise path_needs("a character that XML allows", path, illegal.start(), _EXAMPLE)
    return _Reader(path).read()


class _Reader:
    """Each method reads one rule of the grammar, and some say whether it gives nodes."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._tokens = list(_TOKEN.finditer(path))
        self._at = self._depth = self._open_predicates = 0
        self._parts: list[str | Name] = []
        self._step_starts: list[int] = []
        self._descents: list[int] = []
        self._is_one_path = self._only_goes_down = True
        self._needs_source = False

    def read(self) -> Expression:
        gives_nodes = self._expression()
        if self._peek():
            raise self._needs("a slash, an operator or its end")
        starts = tuple(self._step_starts) if self._is_one_path and gives_nodes else ()
        descents = tuple(self._descents) if starts and self._only_goes_down else ()
        return Expression(tuple(self._parts), gives_nodes, self._needs_source, starts, descents)

    def _expression(self) -> bool:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise self._needs("fewer brackets inside brackets")
        gives_nodes = self._operand()
        while self._peek() in _OPERATORS:
            self._parts.append(f" {self._take()} ")
            self._operand()
            gives_nodes = False
        self._depth -= 1
        return gives_nodes

    def _operand(self) -> bool:
        is_signed = self._peek() == "-"
        while self._accept("-"):
            pass
        start = self._at
        gives_nodes = self._path_expression()
        while self._accept("|"):
            self._is_one_path &= self._depth > 1
            self._check_nodes(gives_nodes, start)
            start = self._at
            self._check_nodes(self._path_expression(), start)
        return gives_nodes and not is_signed

    def _path_expression(self) -> bool:
        start, token = self._at, self._tokens[self._at]
        is_call = token["name"] and self._peek(1) == "(" and token[1] not in _NODE_TYPES
        if is_call or token["literal"] or token[1] == "(":
            gives_nodes = self._call() if is_call else self._literal_or_group()
            if self._peek() not in ("[", "/", "//"):
                return gives_nodes
            self._check_nodes(gives_nodes, start)
            self._only_goes_down &= self._depth > 1
            self._predicates()
        elif token[1] == "/" and not self._starts_step(1):
            if self._depth == 1 and self._peek(1) in ("/", "//"):
                raise self._needs("a name", self._at + 1)
            self._take()
            self._parts.append("(/)")
            return True
        elif token[1] not in ("/", "//"):
            # lxml would start from the root element, where other tools start from the document.
            self._parts.append("" if self._open_predicates else "/")
            self._note_step()
            self._step()
        while self._peek() in ("/", "//"):
            self._note_step()
            self._parts.append(self._take())
            self._step()
        return True

    def _literal_or_group(self) -> bool:
        if not self._accept("("):
            self._parts.append(self._take())
            return False
        gives_nodes = self._expression()
        self._expect(")")
        return gives_nodes

    def _call(self) -> bool:
        start, function = self._at, self._peek()
        if function not in _ARGUMENT_COUNTS:
            raise self._needs("a function of XPath 1.0")
        self._needs_source |= function in ("name", "id")
        self._parts.append(self._take() + self._take())
        count = 0
        while self._peek() != ")" if not count else self._accept(","):
            argument, count = self._at, count + 1
            self._check_nodes(self._expression() or function not in _TAKE_NODES, argument)
        self._expect(")")
        least, most = _ARGUMENT_COUNTS[function]
        if not least <= count <= most:
            raise self._needs(f"{'more' if count < least else 'fewer'} arguments", start)
        return function == "id"

    def _starts_step(self, ahead: int) -> bool:
        return bool(self._tokens[self._at + ahead]["name"]) or self._peek(ahead) in ("@", ".", "..")

    def _note_step(self) -> None:
        if self._depth == 1:
            if self._step_starts and self._peek() == "//":
                self._descents.append(len(self._parts))
            self._step_starts.append(self._tokens[self._at].start(1))

    def _step(self) -> None:
        if self._depth == 1 and (self._peek() in (".", "..") or self._peek(1) == "::"):
            self._only_goes_down = False
        if self._accept(".") or self._accept(".."):
            return
        axis = "attribute" if self._accept("@") else "child"
        if axis == "child" and self._peek(1) == "::":
            if (axis := self._peek()) not in _AXES:
                raise self._needs("an axis of XPath")
            self._needs_source |= axis == "namespace"
            self._parts.append(self._take() + self._take())
        if self._peek() in _NODE_TYPES and self._peek(1) == "(":
            self._node_type()
        else:
            self._name_test(axis)
        self._predicates()

    def _node_type(self) -> None:
        takes_target = self._peek() == "processing-instruction"
        self._parts.append(self._take() + self._take())
        if takes_target and self._peek().startswith(("'", '"')) and len(self._peek()) > 1:
            self._parts.append(self._take())
        self._expect(")")

    def _name_test(self, axis: str) -> None:
        text = self._tokens[self._at]["name"]
        if not text or not _is_name(text):
            raise self._needs("a name")
        self._take()
        name = Name.of(text)._replace(is_attribute=axis in ("attribute", "namespace"))
        self._parts.append(text if text == "*" else name)

    def _predicates(self) -> None:
        while self._accept("["):
            if self._peek() == "0" and self._peek(1) == "]":
                raise self._needs("a position from 1")
            self._open_predicates += 1
            self._expression()
            self._open_predicates -= 1
            self._expect("]")

    def _check_nodes(self, gives_nodes: bool, start: int) -> None:
        if not gives_nodes:
            raise self._needs("nodes, and not text or a number,", start)

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at][1] if at < len(self._tokens) else ""

    def _take(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1][1]

    def _accept(self, mark: str) -> bool:
        if found := self._peek() == mark:
            self._parts.append(self._take())
        return found

    def _expect(self, mark: str) -> None:
        if not self._accept(mark):
            raise self._needs(mark)

    def _needs(self, what: str, token: int | None = None) -> PathError:
        at = self._tokens[self._at if token is None else token].start(1)
        return path_needs(what, self._path, at, _EXAMPLE)


def _is_name(text: str) -> bool:
    """Beyond ASCII, libxml2 decides what a name may hold."""
    try:
        return text.isascii() or bool(etree.XPath(text))
    except etree.XPathSyntaxError:
        return False
