"""Text from bytes and back, so that bytes which do not decode pass through untouched."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated

from quayline.declarations import Checked
from quayline.errors import InvalidError, NodeError, ParseError

DEFAULT = "utf-8"
BOM = "\ufeff"

_UNDECODED = re.compile("[\ud800-\udfff]")
_NAME_THE_SET = "set formatOptions.encoding to the sender's character set, such as windows-1252"


def check_encoding(name: str) -> None:
    try:
        "A".encode(name, "surrogateescape")
    except (LookupError, ValueError):
        remedy = "use a name such as utf-8, iso-8859-1 or windows-1252"
        raise InvalidError("unknown character set", remedy=remedy, data=name) from None


Encoding = Annotated[str, Checked(check_encoding)]


@cache
def is_wide(encoding: str) -> bool:
    """Whether ASCII characters are not their ASCII bytes, as in UTF-16 and EBCDIC."""
    return not "A|\r".encode(encoding).endswith(b"A|\r")


def decode(data: bytes, encoding: str) -> str:
    """The text without any byte order mark. Bytes that do not decode become lone surrogates."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not is_wide(encoding):
        remedy = "save it as UTF-8, or set formatOptions.encoding to utf-16"
        raise ParseError("the text is UTF-16", place="offset 0", remedy=remedy)
    try:
        text = data.removeprefix(codecs.BOM_UTF8).decode(encoding, "surrogateescape")
    except UnicodeError as error:
        raise _not_text(error, encoding) from None
    return text.removeprefix(BOM)


def encode(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        raise NodeError(
            f"a character cannot be written in {encoding}",
            place=f"offset {error.start}",
            remedy="name a wider set, such as utf-8, as the destination's encoding",
            data=text[error.start : error.end],
        ) from None


def readable(text: str) -> str:
    """The text itself, unless it holds a byte that did not decode."""
    if not text.isascii() and _UNDECODED.search(text):
        cause = "the value holds bytes that are not in the message's character set"
        raise NodeError(cause, remedy=_NAME_THE_SET)
    return text


def carrier(encoding: str | None) -> str:
    """A set in which ASCII delimiters can be found, and which gives back the very same bytes."""
    return encoding if encoding and is_wide(encoding) else "latin-1"


def decode_stream(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(chunks, encoding, "surrogateescape")
    except UnicodeError as error:
        raise _not_text(error, encoding) from None


def _not_text(error: UnicodeError, encoding: str) -> ParseError:
    place = f"offset {getattr(error, 'start', 0)}"
    return ParseError(f"the bytes are not {encoding} text", place=place, remedy=_NAME_THE_SET)
