"""Keeps a tag's value a value in a URL, a header, a file name or SQL. Formats escape their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote

from quayline.errors import ExpressionError
from quayline.expressions.sql import QUOTES_AND_COMMENTS
from quayline.expressions.tags import Resolve, Tag, Template

_UNFIT_FOR_FILE_NAME = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]')
_TAG_MARK = "\x00"
_SQL_TOKEN = re.compile(QUOTES_AND_COMMENTS + r"| \x00", re.DOTALL | re.VERBOSE)


def _whole(value: str) -> str:
    """A script can cut a character in two, and no library can send the half."""
    if not value.isascii() and re.search(r"[\ud800-\udfff]", value):
        raise ExpressionError("a value holds half of a character", remedy="check what cut it")
    return value


def for_url(value: str, before: str) -> str:
    if "?" not in before and value in (".", ".."):
        raise ExpressionError("a value of only dots would leave the URL's path", data=value)
    # Without its id, a request for one patient would be one for all of them.
    if "?" not in before and not value and not before.rpartition("/")[2]:
        remedy = "filter such messages out first, or give the tag a [default=...]"
        raise ExpressionError("an empty value would change the URL's path", remedy=remedy)
    return quote(_whole(value), safe="")


def for_header(value: str, before: str) -> str:
    """Spaces for line breaks, and percent escapes for whatever else a header cannot carry."""
    printable = "".join(map(chr, range(0x20, 0x7F)))
    return quote(re.sub(r"[\r\n\t]+", " ", _whole(value)).strip(), safe=printable)


def for_file_name(value: str, before: str) -> str:
    """No separators, nothing that Windows refuses, and no dot that hides a file or climbs out."""
    name = _UNFIT_FOR_FILE_NAME.sub("_", _whole(value))
    starts_name = not before.rpartition("/")[2].strip(".")
    return f"_{name[1:]}" if starts_name and name.startswith(".") else name


@dataclass(frozen=True)
class Statement:
    """SQL with a bound parameter between each two pieces."""

    pieces: tuple[str, ...]
    parameters: tuple[Template, ...]

    def values(self, resolve: Resolve) -> list[str | None]:
        """An empty value is NULL, which suits a column of any type, unless it is the default."""
        filled = [(each, _whole(each.fill(resolve))) for each in self.parameters]
        return [text if text or each.tags[0].default == "" else None for each, text in filled]


def as_statement(template: Template) -> Statement:
    """A tag becomes a parameter. So does a quoted string with tags in it, such as '%{PID-5}%'."""
    if raw := next((tag for tag in template.tags if tag.raw), None):
        remedy = "leave [raw] out: a value is always bound as a parameter"
        raise ExpressionError("a tag cannot become SQL", place=raw.place, remedy=remedy)
    marked = "".join(
        part.replace(_TAG_MARK, "") if isinstance(part, str) else _TAG_MARK
        for part in template.parts
    )
    tags = iter(template.tags)
    pieces, parameters, taken, is_unsure = [], [], 0, False
    for token in _SQL_TOKEN.finditer(marked):
        # With a backslash, databases disagree on where a string ends and what it holds.
        is_unsure |= (token["text"] or "").endswith("\\") or "\\''" in (token["text"] or "")
        if _TAG_MARK not in token[0]:
            continue
        text = token["text"].replace("''", "'") if token["closed"] else token[0]
        if token[0] != _TAG_MARK and (is_unsure or not token["closed"] or "\\" in text):
            cause = "a tag cannot stand in a quoted name, a comment, or an odd or unclosed string"
            raise ExpressionError(cause, place=next(tags).place, remedy="use it only as a value")
        pieces.append(marked[taken : token.start()])
        parameters.append(replace(template, parts=tuple(_interleaved(text, tags))))
        taken = token.end()
    return Statement((*pieces, marked[taken:]), tuple(parameters))


def _interleaved(text: str, tags: Iterator[Tag]) -> Iterator[str | Tag]:
    for piece in re.split(f"({_TAG_MARK})", text):
        if piece:
            yield next(tags) if piece == _TAG_MARK else piece
