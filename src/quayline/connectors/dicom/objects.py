"""Takes from a Part 10 file, or a bare data set, what a C-STORE request needs."""

import re
from typing import NamedTuple

from quayline.errors import InvalidError
from quayline.formats.dicom.dictionary import TRANSFER_SYNTAX
from quayline.formats.dicom.elements import BIG_ENDIAN, EXPLICIT, IMPLICIT, DataSet
from quayline.formats.dicom.files import DEFLATED, read_file
from quayline.limits import Limits

_SOP_CLASS, _SOP_INSTANCE = 0x00080016, 0x00080018
_CLASS_IN_META, _INSTANCE_IN_META = 0x00020002, 0x00020003
_PLAIN_SYNTAXES = {
    IMPLICIT: "1.2.840.10008.1.2",
    EXPLICIT: "1.2.840.10008.1.2.1",
    BIG_ENDIAN: "1.2.840.10008.1.2.2",
}


class Kind(NamedTuple):
    """A presentation context."""

    sop_class: str
    transfer_syntax: str


class DicomObject(NamedTuple):
    kind: Kind
    instance: str
    data_set: bytes


def read_object(data: bytes, limits: Limits) -> DicomObject:
    file = read_file(data, limits)
    sop_class = _uid(file.body, _SOP_CLASS) or _uid(file.meta, _CLASS_IN_META)
    instance = _uid(file.body, _SOP_INSTANCE) or _uid(file.meta, _INSTANCE_IN_META)
    syntax = _uid(file.meta, TRANSFER_SYNTAX)
    if syntax in ("", *_PLAIN_SYNTAXES.values()):  # writers mislabel these, and receivers mind
        syntax = _PLAIN_SYNTAXES[file.body.syntax]
    if not all(re.fullmatch(r"[0-9A-Za-z.-]{1,64}", uid) for uid in (sop_class, instance, syntax)):
        cause = "the object's SOP class, SOP instance or transfer syntax is no UID"
        raise InvalidError(cause, remedy="set it in a mapping")
    data_set = data[file.body_start :]
    padding = bytes(len(data_set) % 2 if syntax.encode() in DEFLATED else 0)  # PS3.5, A.5
    return DicomObject(Kind(sop_class, syntax), instance, data_set + padding)


def _uid(data_set: DataSet, tag: int) -> str:
    element = data_set.elements.get(tag)
    return bytes(element.value).strip(b"\0 ").decode("latin-1") if element else ""
