"""Between the text that scripts handle and the bytes that they send, store or hash."""

from typing import Annotated

from quayline.errors import InvalidError
from quayline.formats import Message, charsets
from quayline.scripting.call import Body

EncodingOrBytes = Annotated[str, "The text's character set, or bytes for a Uint8Array"]


def encoded(body: Body, encoding: str = "utf-8") -> bytes:
    """A message has a character set of its own."""
    if not isinstance(body, str):
        return body.to_bytes() if isinstance(body, Message) else body
    charsets.check_encoding(encoding)
    try:
        return body.encode(encoding)
    except UnicodeEncodeError as error:
        cause, place = f"a character cannot be written in {error.encoding}", f"offset {error.start}"
        raise InvalidError(cause, place=place, remedy="name a wider set, such as utf-8") from None


def decoded(data: bytes, encoding: str) -> str:
    charsets.check_encoding(encoding)
    try:
        return data.decode(encoding).removeprefix(charsets.BOM)
    except UnicodeDecodeError as error:
        cause, place = f"the bytes are not {error.encoding} text", f"offset {error.start}"
        raise InvalidError(cause, place=place, remedy="name their character set") from None


def text_or_bytes(data: bytes, encoding: str) -> str | bytes:
    return data if encoding == "bytes" else decoded(data, encoding)
