"""Text in the sets that Specific Character Set names, with ISO 2022 escapes (PS3.5 6.1).

The tables are pydicom's. Its own functions replace what they cannot convert, and warn.
"""

import codecs
import re
from dataclasses import dataclass
from functools import lru_cache

from pydicom import charset

from quayline.errors import NodeError
from quayline.formats import charsets

UNICODE = "ISO_IR 192"

_ASCII = b"\x1b(B"
_CODEC_OF_ESCAPE = charset.CODES_TO_ENCODINGS | {_ASCII: "ascii"}
_ESCAPE = re.compile(b"(%b)" % b"|".join(map(re.escape, _CODEC_OF_ESCAPE)))
_KANJI = (b"\x1b$B", b"\x1b$(D")
_RESETS = "\\^=\r\n\t\f"
_UPPER_HALF = re.compile(b"([\x80-\xff]+)")


def _key(label: str) -> str:
    """Senders vary the spaces, hyphens and underscores."""
    return re.sub("[^0-9A-Z]", "", label.upper())


_CODECS = {
    _key(label): codec
    for label, codec in charset.python_encoding.items()
    if codec != charset.default_encoding
} | {"ISOIR203": "iso8859_15"}


@dataclass(frozen=True, slots=True)
class CharacterSet:
    first: str
    """The codec in force at the start of a value."""
    escapes: tuple[bytes, ...] = ()
    """What switches to each of the sets that are declared."""
    is_declared: bool = True

    def decode(self, data: bytes) -> str:
        """Bytes that do not decode become lone surrogates."""
        start, *switches = _ESCAPE.split(data)
        texts, upper, lower = [_decode(start, self.first)], self.first, _ASCII
        for escape, run in zip(switches[::2], switches[1::2], strict=True):
            # An escape replaces the set of the bytes below 128, or of those above, never both.
            if b"(" in escape or escape in _KANJI:
                lower = escape
            else:
                upper = _CODEC_OF_ESCAPE[escape]
            for at, half in enumerate(_UPPER_HALF.split(run)):
                if at % 2 or lower not in _KANJI:
                    texts.append(_decode(half, upper))
                else:
                    texts.append(_decode(lower + half, _CODEC_OF_ESCAPE[lower]))
        return "".join(texts)

    def encode(self, text: str) -> bytes:
        if text.isascii():
            return text.encode()
        if not self.escapes:
            data = text.encode(self.first, "ignore")
            if self.decode(data) != text:  # also the yen sign, which would become a backslash
                raise _lacks(text)
            return data
        own = next((each for each in self.escapes if _CODEC_OF_ESCAPE[each] == self.first), b"")
        plain = b"\x1b(J" if self.first == "shift_jis" else _ASCII
        out, upper, lower = bytearray(), own, plain
        for character in text + "\n":
            escape, data = (
                (plain, character.encode()) if character.isascii() else self._find(character)
            )
            if character in _RESETS and upper != own:
                out += own
                upper = own
            wanted = escape if escape in _KANJI else plain
            if wanted != lower:
                out += wanted
                lower = wanted
            if escape not in (wanted, upper):
                out += escape
                upper = escape
            out += data
        return bytes(out[:-1])

    def _find(self, character: str) -> tuple[bytes, bytes]:
        """The escape of the first set that has the character, and its bytes there."""
        for escape in self.escapes:
            codec = _CODEC_OF_ESCAPE[escape]
            data = character.encode(codec, "ignore")
            if escape in _KANJI and data.startswith(escape):
                return escape, data.removeprefix(escape).removesuffix(_ASCII)
            if data[:1] >= b"\x80" and (codec != "shift_jis" or len(data) == 1):
                return escape, data
        raise _lacks(character)


@lru_cache(maxsize=256)
def declared_by(label: str) -> CharacterSet:
    """UTF-8 serves for ASCII and for unknown labels."""
    named = [_CODECS.get(_key(term)) for term in label.split("\\")[:20]]
    first = named[0] if named[0] and "2022" not in named[0] else charsets.DEFAULT
    extended = len(named) > 1 or "2022" in label
    codes = (charset.ENCODINGS_TO_CODES.get(codec or "") for codec in named)
    escapes = tuple(filter(None, codes)) if extended and first not in ("UTF8", "GB18030") else ()
    return CharacterSet(first, escapes, is_declared=any(named))


def label_for(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    for label, codec in (charset.python_encoding | {"ISO_IR 203": "iso8859_15"}).items():
        if "2022" not in label and _key(label) in _CODECS and codecs.lookup(codec).name == name:
            return label
    raise NodeError("DICOM has no name for this character set", remedy="use utf-8 or iso-8859-1")


def _decode(data: bytes, codec: str) -> str:
    try:
        return data.decode(codec, "surrogateescape")
    except UnicodeError:
        return "\udcff"


def _lacks(text: str) -> NodeError:
    cause = "a character is not in the data set's character set"
    return NodeError(cause, remedy=f"first set /SpecificCharacterSet to {UNICODE}", data=text)
