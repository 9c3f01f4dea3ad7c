"""DICOM files and bare data sets, in any transfer syntax. Pixel data passes through unread."""

from dataclasses import dataclass
from typing import Annotated

from quayline.declarations import Checked
from quayline.errors import InvalidError
from quayline.formats import charsets
from quayline.formats.base import Format, FormatOptions, from_base64
from quayline.formats.dicom import json_model
from quayline.formats.dicom.character_sets import UNICODE
from quayline.formats.dicom.dictionary import CHARACTER_SET, META_GROUP
from quayline.formats.dicom.files import new_file, read_file
from quayline.formats.dicom.message import DicomMessage
from quayline.formats.dicom.paths import compile_path
from quayline.formats.dicom.recoding import leaves_ascii
from quayline.formats.dicom.scopes import Scope


def _check_encoding(name: str) -> None:
    charsets.check_encoding(name)
    if charsets.is_wide(name):
        raise InvalidError("DICOM cannot be in this encoding", remedy="use one that extends ASCII")


@dataclass(frozen=True, kw_only=True)
class DicomOptions(FormatOptions):
    encoding: Annotated[str, Checked(_check_encoding)] | None = None
    """The sender's character set. By default the one that the data set declares, else UTF-8."""


class Dicom(Format[DicomOptions]):
    name = "dicom"
    extension = "dcm"
    options_type = DicomOptions
    sample_encoding = "dicom_json"

    def parse(self, data: bytes) -> DicomMessage:
        self.limits.check_size(len(data))
        return DicomMessage(self, read_file(data, self.limits), data)

    def create(self) -> DicomMessage:
        return DicomMessage(self, new_file(), None)

    def check_path(self, path: str) -> None:
        compile_path(path)

    def to_sample(self, data: bytes) -> str:
        top = Scope(self.parse(data).file.body, self.options.encoding)
        return json_model.write(top, as_sample=True)

    def from_sample(self, body: str) -> bytes:
        text = body.removeprefix(charsets.BOM)
        data = self._from_json(text) if text.lstrip()[:1] in ("{", "[") else from_base64(text)
        self.parse(data)
        return data

    def _from_json(self, text: str) -> bytes:
        model = json_model.load(text, self.limits)
        if isinstance(model, list) and len(model) == 1:  # as a DICOMweb server answers
            model = model[0]
        message = self.create()
        top = Scope(message.file.body, self.options.encoding)
        json_model.fill(top, model, self.limits)
        for tag in [tag for tag in top.data_set.elements if tag >> 16 == META_GROUP]:
            top.drop(tag)
        if not top.character_set.is_declared and leaves_ascii(top):
            top.put(top.element_for(CHARACTER_SET, "CS", UNICODE))
        message.name_in_meta()
        return message.to_bytes()
