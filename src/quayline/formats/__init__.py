"""Bytes to messages and back, and node paths. No I/O."""

from typing import Any

from quayline.formats.base import Format, Message
from quayline.plugins import Registry

__all__ = ["FORMATS", "Format", "Message"]

FORMATS: Registry[type[Format[Any]]] = Registry(
    "format",
    {
        "hl7": "quayline.formats.hl7:Hl7",
        "x12": "quayline.formats.x12:X12",
        "edifact": "quayline.formats.edifact:Edifact",
        "astm": "quayline.formats.astm:Astm",
        "xml": "quayline.formats.xml:Xml",
        "json": "quayline.formats.json:Json",
        "csv": "quayline.formats.csv:Csv",
        "fixed": "quayline.formats.fixed:Fixed",
        "text": "quayline.formats.text:Text",
        "binary": "quayline.formats.binary:Binary",
        "dicom": "quayline.formats.dicom:Dicom",
        "iso8583": "quayline.formats.iso8583:Iso8583",
    },
)
