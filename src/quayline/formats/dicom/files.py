"""A Part 10 file or a bare data set, from bytes and back."""

import zlib
from dataclasses import dataclass

from quayline.errors import ParseError
from quayline.formats.dicom.dictionary import META_GROUP, TRANSFER_SYNTAX
from quayline.formats.dicom.elements import (
    BIG_ENDIAN,
    EXPLICIT,
    IMPLICIT,
    DataSet,
    new_element,
    new_item,
    pieces,
    size_of,
)
from quayline.formats.dicom.reading import Reader
from quayline.limits import Limits

_PREAMBLE = bytes(128) + b"DICM"
_GROUP_LENGTH = META_GROUP << 16
IMPLEMENTATION_UID = b"2.25.339051843121891539982488397188985598278"
# PS3.5 annex A. All other transfer syntaxes are explicit, little-endian and not deflated.
_SYNTAXES = {b"1.2.840.10008.1.2": IMPLICIT, b"1.2.840.10008.1.2.2": BIG_ENDIAN}
DEFLATED = {b"1.2.840.10008.1.2.1.99", b"1.2.840.10008.1.2.4.95", b"1.2.840.10008.1.2.4.205"}


@dataclass(slots=True)
class File:
    preamble: bytes
    meta: DataSet
    body: DataSet
    body_start: int = 0
    """Where the data set began in the bytes that were read."""

    def to_bytes(self) -> bytes:
        body = pieces(self.body)
        if _transfer_syntax(self.meta) in DEFLATED:
            deflated = zlib.compress(b"".join(body), wbits=-zlib.MAX_WBITS)
            body = iter([deflated, bytes(len(deflated) % 2)])
        return b"".join([self.preamble, *pieces(self.meta), *body])


def new_file() -> File:
    elements = [
        new_element(0x00020001, "OB", EXPLICIT, b"\0\1"),
        new_element(TRANSFER_SYNTAX, "UI", EXPLICIT, b"1.2.840.10008.1.2.1\0"),
        new_element(0x00020012, "UI", EXPLICIT, IMPLEMENTATION_UID),
    ]
    length = sum(map(size_of, elements)).to_bytes(4, "little")
    elements.append(new_element(_GROUP_LENGTH, "UL", EXPLICIT, length))
    meta = DataSet(EXPLICIT, elements=new_item(EXPLICIT, elements).elements)
    return File(_PREAMBLE, meta, DataSet(EXPLICIT))


def read_file(data: bytes, limits: Limits) -> File:
    start = next((at + 4 for at in (128, 0) if data.startswith(b"DICM", at)), 0)
    reader = Reader(data, start, limits)
    meta = reader.read_meta()
    if reader.at == len(data):
        _check_meta_is_whole(meta, reader.at)
    uid, body_start = _transfer_syntax(meta), reader.at
    if uid in DEFLATED:
        try:
            body = Reader(_inflate(data, reader.at, limits), 0, limits).read_data_set(EXPLICIT)
        except ParseError as error:
            raise error.within("the deflated data set") from None
    elif uid:
        body = reader.read_data_set(_SYNTAXES.get(uid, EXPLICIT))
    else:
        body = _read_unlabelled(reader)
    return File(data[:start], meta, body, body_start)


def _read_unlabelled(reader: Reader) -> DataSet:
    """A data set starts with a low group, and that shows its byte order."""
    first = reader.data[reader.at : reader.at + 2]
    if not reader.at and (0 not in first or not reader.data.strip(b"\0")):
        raise _not_dicom()
    is_big_endian = int.from_bytes(first, "big") < int.from_bytes(first, "little")
    return reader.read_data_set(BIG_ENDIAN if is_big_endian else EXPLICIT)


def _transfer_syntax(meta: DataSet) -> bytes:
    element = meta.elements.get(TRANSFER_SYNTAX)
    return bytes(element.value).strip(b"\0 ") if element else b""


def _check_meta_is_whole(meta: DataSet, end: int) -> None:
    if not meta.elements:
        raise _not_dicom()
    length = meta.elements.get(_GROUP_LENGTH)
    if length and int.from_bytes(length.value, "little") > size_of(meta) - size_of(length):
        raise ParseError("the file ends inside its meta information", place=f"offset {end}")


def _inflate(data: bytes, start: int, limits: Limits) -> bytes:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        inflated = inflater.decompress(memoryview(data)[start:], limits.message_bytes + 1)
    except zlib.error:
        raise ParseError("it does not inflate", place=f"offset {start}") from None
    limits.check_size(len(inflated))
    if not inflater.eof:
        raise ParseError("it is cut short", place=f"offset {len(data)}")
    return inflated


def _not_dicom() -> ParseError:
    remedy = "send a Part 10 file or a bare data set"
    return ParseError("this is not DICOM", place="offset 0", remedy=remedy)
