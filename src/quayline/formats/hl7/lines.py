"""Finds HL7's segments and messages in text as people really send it."""

import re
from collections.abc import Iterable, Iterator

from quayline.errors import ParseError
from quayline.formats import charsets
from quayline.formats.hl7.segment_names import SEGMENT_NAMES
from quayline.formats.hl7.syntax import HEADERS, Hl7Syntax, declared_syntax, required_syntax
from quayline.formats.streams import cut_after
from quayline.limits import Limits

# Blank lines, MLLP's bytes, DOS's end of file, and a byte order mark, decoded or not.
PADDING = " \t\r\n\x00\x0b\x1a\x1c\ufeff\xef\xbb\xbf"
_FRAMING = "\x00\x0b\x1a\x1c"
_BOUNDARY = re.compile(
    r"[\r\n\x1c](?=[ \t\x0b\xef\xbb\xbf\ufeff]{0,40}"
    r"(?:(MSH|BHS|FHS)[^\w\s]{2}[^\sA-Za-z0-9_]|[BF]TS(?:[^\w\s]\d*)?(?:[^\w \t]|\Z)))"
)
_NO_PLAIN_SEGMENT = re.compile(r"\r(?![A-Z][A-Z0-9][A-Z0-9](?<!MSH|[BF][HT]S)[|\r]|\Z)")
_UNDECODED_SMALL_TILDE = re.compile("(?<=\\AMSH..)(?:\xcb\x9c|\x98)")
_NAME_AFTER_LOST_ENDING = re.compile(r"(?:\s|\\[rn]|\\X0[AD]\\|<\w\w>|&#\w+;)(\w{3})\Z", re.I)


def is_plain(text: str) -> bool:
    """Whether it is one message of several segments, with nothing for `read_segments` to mend."""
    return (
        text.startswith("MSH|^~\\&|")
        and 0 < text.find("\r") < len(text) - 1
        and not ("\n" in text or "\x1c" in text or _NO_PLAIN_SEGMENT.search(text))
        and text.find("MSH|^~\\&", 1) < 0
    )


def read_segments(text: str) -> tuple[Hl7Syntax, list[str]]:
    """The delimiters, and the text of each segment."""
    text = text.lstrip(PADDING)
    syntax = required_syntax(text, "segment 1")
    if "\n" in text or "\x1c" in text or syntax.unusual_line.search(text):
        lines = _tidy_lines(text, syntax)
    else:
        lines = text.removesuffix("\r").split("\r")
    if len(lines) == 1:
        _check_endings_are_not_lost(lines[0], syntax)
    if text.find(header := f"MSH{syntax.field}{syntax.encoding_characters}", 1) > 0:
        _check_messages_are_apart(lines, header)
    return syntax, lines


def _check_endings_are_not_lost(line: str, syntax: Hl7Syntax) -> None:
    """Otherwise all of a message would pass for its header, and every other path read nothing."""
    # Later segments start in MSH-9 at the soonest, and MSH has no field after the 28th.
    for field in line.split(syntax.field, 28)[8:-1]:
        found = _NAME_AFTER_LOST_ENDING.search(field[-16:])
        if found and found[1] in SEGMENT_NAMES:
            cause = "the segments have run together on one line"
            remedy = "end each with a real carriage return or line feed"
            raise ParseError(cause, place="segment 1", remedy=remedy, data=field)


def _check_messages_are_apart(lines: list[str], header: str) -> None:
    """Otherwise two patients would share a message. A rejection may quote a header, though."""
    for number, line in enumerate(lines, 1):
        if line.find(header, 1) > 0 and not line.startswith(("MSA", "ERR")):
            cause = "another message starts in the middle of this segment"
            remedy = "check that the one before is whole, and end it with a line break"
            raise ParseError(cause, place=f"segment {number}", remedy=remedy, data=line)


def _tidy_lines(text: str, syntax: Hl7Syntax) -> list[str]:
    text = text.replace("\r\n", "\r").replace("\x1c\x0b", "\r")
    if "\r" in text.rstrip(PADDING):
        text = syntax.end_segments_at_line_feeds(text)
    else:
        text = text.replace("\n", "\r")
    lines = [_trimmed(line) for line in text.split("\r") if line.strip(PADDING)]
    for number, line in enumerate(lines, 1):
        if not syntax.segment_start.match(line):
            _check_same_delimiters(line, number, syntax)
            raise ParseError(
                "this line does not start with a segment name",
                place=f"segment {number}",
                remedy="if a field holds a line break, have the sender write it as \\.br\\",
                data=line,
            )
    return lines


def _trimmed(line: str) -> str:
    """Drop padding, but keep spaces that end the last field."""
    line = line.lstrip(PADDING)
    end = len(line.rstrip(" \t\n" + _FRAMING))
    tail = line[end:]
    return line[: end + len(tail) - len(tail.lstrip(" \t"))]


def check_later_headers(lines: list[str], tags: list[str], syntax: Hl7Syntax) -> None:
    for number, tag in enumerate(tags, 1):
        if tag in HEADERS:
            _check_same_delimiters(lines[number - 1], number, syntax)


def _check_same_delimiters(line: str, number: int, syntax: Hl7Syntax) -> None:
    if line[:3].upper() not in HEADERS:
        return
    place = f"segment {number}"
    other = required_syntax(line, place)
    if (other.field, other.encoding_characters[:4]) != (
        syntax.field,
        syntax.encoding_characters[:4],
    ):
        cause = "this header declares other delimiters than the first"
        raise ParseError(cause, place=place, remedy="split the batch into its messages first")


def header_fields(start: str) -> tuple[Hl7Syntax, list[str]] | None:
    """The first MSH's fields, numbered as HL7 numbers them, without parsing the rest."""
    if not start.startswith("MSH"):
        start = start.lstrip(PADDING)
    if start.startswith(("FHS", "BHS")):
        later = (found for found in _BOUNDARY.finditer(start) if found[1] == "MSH")
        start = next((start[found.start(1) :] for found in later), "")
    syntax = declared_syntax(start)
    if syntax is None:
        start = _UNDECODED_SMALL_TILDE.sub("~", start)
        syntax = declared_syntax(start)
    if syntax is None:
        return None
    fields = start.partition("\r")[0].partition("\n")[0].split(syntax.field)
    return syntax, ["", *fields, *[""] * (21 - len(fields))]


def split_messages(
    chunks: Iterable[bytes], encoding: str | None, limits: Limits
) -> Iterator[bytes]:
    """Each message's own bytes. A batch's envelope is left out, but stray text never is."""
    carrier = charsets.carrier(encoding)
    found_any = False
    for piece in cut_after(_BOUNDARY, charsets.decode_stream(chunks, carrier), limits):
        text = piece.lstrip(PADDING)
        if text.startswith(("FHS", "BHS", "BTS", "FTS")):
            piece = re.sub(r"\A[^\r\n]*", "", text)
            text = piece.lstrip(PADDING)
            found_any = True
        if text:
            found_any = True
            yield charsets.encode(piece, carrier)
    if not found_any:
        yield b""
