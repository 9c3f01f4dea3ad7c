"""Bytes, Base64, hashes and random ids."""

import base64
import hashlib
import re
from typing import Annotated

from quayline import clock
from quayline.errors import InvalidError, suggest
from quayline.scripting.bodies import EncodingOrBytes, decoded, encoded, text_or_bytes
from quayline.scripting.call import Body
from quayline.scripting.declare import script_function

_ALGORITHMS = {
    "MD5": "md5",
    "SHA-1": "sha1",
    "SHA-224": "sha224",
    "SHA-256": "sha256",
    "SHA-384": "sha384",
    "SHA-512": "sha512",
    "SHA3-256": "sha3_256",
    "SHA3-512": "sha3_512",
}
_BY_LETTERS = {name.replace("-", ""): known for name, known in _ALGORITHMS.items()}

Encoding = Annotated[str, "A character set, such as windows-1252"]
Data = Annotated[Body, "A message, bytes, or text, which counts as UTF-8"]
Algorithm = Annotated[str, f"One of {', '.join(_ALGORITHMS)}"]
Output = Annotated[str, "hex, base64, base64url, or bytes for a Uint8Array"]


@script_function(
    "qie",
    "Bytes to text",
    example="return qie.bytesToString([0x5a, 0x6f, 0xeb], 'windows-1252');",
    result="Zoë",
)
def bytes_to_string(
    data: Annotated[bytes, "Bytes, such as a preprocessor's bytesIn"], encoding: Encoding = "utf-8"
) -> str:
    """Decodes bytes, and drops a byte order mark. Bytes that do not fit the set are an error."""
    return decoded(data, encoding)


@script_function(
    "qie",
    "Text to bytes",
    example="return Array.from(qie.stringToBytes('Zoë'));",
    result=[90, 111, 195, 171],
)
def string_to_bytes(text: Annotated[str, "The text"], encoding: Encoding = "utf-8") -> bytes:
    """Encodes text. A character that the set lacks is an error."""
    return encoded(text, encoding)


@script_function(
    "qie", "Encode as Base64", example="return qie.base64Encode('Zoë');", result="Wm/Dqw=="
)
def base64_encode(
    data: Annotated[Body, "Text, bytes or a message"],
    encoding: Annotated[str, "The character set for text"] = "utf-8",
) -> str:
    """Gives standard Base64, on one line."""
    return base64.b64encode(encoded(data, encoding)).decode()


@script_function(
    "qie", "Decode Base64", example="return qie.base64Decode('Wm/Dqw==');", result="Zoë"
)
def base64_decode(
    text: Annotated[str, "Standard or URL-safe Base64. Line breaks and padding do not matter"],
    encoding: EncodingOrBytes = "utf-8",
) -> str | bytes:
    """Gives the text, or the bytes of something that is no text, such as a PDF."""
    packed = "".join(text.split()).rstrip("=")
    try:
        data = base64.b64decode(packed + "=" * (-len(packed) % 4), "-_", validate=True)
    except ValueError:
        remedy = "check that it is whole, and read it with getValue"
        raise InvalidError("the text is not Base64", remedy=remedy) from None
    return text_or_bytes(data, encoding)


@script_function(
    "qie",
    "Hash",
    name="hash",
    example="return qie.hash('SHA-256', 'abc');",
    result="ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
)
def plain_hash(algorithm: Algorithm, data: Data, output: Output = "hex") -> str | bytes:
    """Gives a digest. It does not hide a record number, since anyone can try them all: use hmac."""
    return _written(hashlib.new(_known(algorithm), encoded(data)).digest(), output)


@script_function(
    "qie",
    "Keyed hash",
    name="hmac",
    example="return qie.hmac('SHA-256', 'Jefe', 'what do ya want for nothing?');",
    result="5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
)
def keyed_hash(
    algorithm: Algorithm,
    key: Annotated[str | bytes, "The key, which must not be empty"],
    data: Data,
    output: Output = "hex",
) -> str | bytes:
    """Gives an HMAC, as RFC 2104 defines it."""
    import hmac  # late: few scripts need it

    if not key:
        raise InvalidError("the key is empty", remedy="check where it is read from")
    return _written(hmac.digest(encoded(key), encoded(data), _known(algorithm)), output)


def _known(algorithm: str) -> str:
    """Java's spelling, such as HmacSHA256, is known too."""
    if known := _BY_LETTERS.get(re.sub("^HMAC|[-_ ]", "", algorithm.upper())):
        return known
    raise InvalidError("unknown algorithm", remedy=suggest(algorithm, _ALGORITHMS), data=algorithm)


def _written(digest: bytes, output: str) -> str | bytes:
    forms: dict[str, str | bytes] = {
        "hex": digest.hex(),
        "base64": base64.b64encode(digest).decode(),
        "base64url": base64.urlsafe_b64encode(digest).decode().rstrip("="),
        "bytes": digest,
    }
    if output.lower() not in forms:
        raise InvalidError("unknown output", remedy=suggest(output, forms), data=output)
    return forms[output.lower()]


@script_function(
    "qie", "Make a UUID", name="getUUID", example="return qie.getUUID().length;", result=36
)
def get_uuid() -> str:
    """A new random UUID, in lower case with hyphens. A message that runs again gets another."""
    import uuid  # late: few scripts need it

    return str(uuid.UUID(bytes=clock.random_bytes(16, "uuid"), version=4))
