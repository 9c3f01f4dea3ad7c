"""An element's bytes as text and back, by its value representation (PS3.5 6.2)."""

import array
import base64
import re
import struct

from pydicom import config
from pydicom.valuerep import validate_value

from quayline.errors import NodeError
from quayline.formats.base import from_base64
from quayline.formats.charsets import readable
from quayline.formats.dicom.character_sets import CharacterSet
from quayline.formats.dicom.elements import Bytes, Syntax, tag_text

NUMBERS = {"US": "H", "SS": "h", "UL": "I", "SL": "i", "UV": "Q", "SV": "q", "FL": "f", "FD": "d"}
BINARY = {"OB": "B", "UN": "B", "OW": "H", "OF": "I", "OL": "I", "OD": "Q", "OV": "Q"}
PROSE = frozenset({"LT", "ST", "UT", "UR"})
"""These hold one value, in which a backslash is only a character."""
NATIONAL = frozenset({"LO", "LT", "PN", "SH", "ST", "UC", "UT"})
"""These may hold more than ASCII."""
TEXT = NATIONAL | {"AE", "AS", "CS", "DA", "DS", "DT", "IS", "TM", "UI", "UR"}
VRS = frozenset({*NUMBERS, *BINARY, *TEXT, "AT", "SQ"})

_TAG = re.compile(r"([0-9A-Fa-f]{4}),?([0-9A-Fa-f]{4})")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def to_text(data: Bytes, vr: str, syntax: Syntax, character_set: CharacterSet) -> str:
    """Several values are joined with backslashes."""
    if vr in TEXT:
        return readable(character_set.decode(bytes(data))).rstrip("\0 ")
    if vr in BINARY:
        return base64.b64encode(_in_other_order(data, vr, syntax)).decode()
    layout = struct.Struct(syntax.prefix + NUMBERS.get(vr, "HH"))
    if len(data) % layout.size:
        raise NodeError(f"the element's length does not suit {vr}", remedy="set or remove it")
    if vr == "AT":
        return "\\".join(tag_text(high << 16 | low) for high, low in layout.iter_unpack(data))
    return "\\".join(str(number) for (number,) in layout.iter_unpack(data))


def to_data(text: str, vr: str, syntax: Syntax, character_set: CharacterSet) -> bytes:
    """Padded to an even length."""
    if vr in BINARY:
        data = from_base64(text)
        if len(data) % struct.calcsize(BINARY[vr]):
            raise _unfit(vr, text)
        return bytes(_in_other_order(data, vr, syntax)) + bytes(len(data) % 2)
    if vr in TEXT:
        if "\x1b" in text or not (vr in NATIONAL or text.isascii()):
            raise _unfit(vr, text)
        data = character_set.encode(readable(text))
        return data + (b"\0" if vr == "UI" else b" ") * (len(data) % 2)
    try:
        return b"".join(_pack(each, vr, syntax) for each in split(text, vr))
    except (ValueError, OverflowError, struct.error):
        raise _unfit(vr, text) from None


def split(text: str, vr: str) -> list[str]:
    if not text:
        return []
    return [text] if vr in PROSE or vr in BINARY else text.split("\\")


def unpadded(value: str, vr: str) -> str:
    return value.strip("\0 ") if vr in ("AE", "DS", "IS") else value.rstrip("\0 ")


def check(text: str, vr: str) -> None:
    """Raises `NodeError` if the standard does not allow the text in this VR."""
    for value in split(text, vr) if vr in TEXT else ():
        controls = set(_CONTROL.findall(value)) - set("\t\n\f\r" if vr in PROSE else "")
        try:
            validate_value(vr, value, config.RAISE)
        except ValueError:
            raise _unfit(vr, value) from None
        if controls:
            raise _unfit(vr, value)


def _pack(value: str, vr: str, syntax: Syntax) -> bytes:
    if vr != "AT":
        number = float(value) if vr in ("FL", "FD") else int(value)
        return struct.pack(syntax.prefix + NUMBERS[vr], number)
    if not (tag := _TAG.fullmatch(value)):
        raise _unfit(vr, value)
    return struct.pack(f"{syntax.prefix}HH", int(tag[1], 16), int(tag[2], 16))


def _in_other_order(data: Bytes, vr: str, syntax: Syntax) -> Bytes:
    """As text, words are little-endian in every syntax, so that a copy between files is right."""
    if syntax.order == "little" or len(data) % struct.calcsize(BINARY[vr]):
        return data
    words = array.array(BINARY[vr], bytes(data))
    words.byteswap()
    return words.tobytes()


def _unfit(vr: str, text: str) -> NodeError:
    remedy = f"see what PS3.5 section 6.2 allows in {vr}"
    return NodeError(
        f"the value is too long for {vr}, or not of its form", remedy=remedy, data=text
    )
