"""An HTTP request as users describe it, with node tags. Lookups and destinations share it."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from quayline.connections.base import Request
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError
from quayline.expressions.escaping import for_header, for_url
from quayline.expressions.tags import Escape, Resolve, Tag, compile_template
from quayline.formats import FORMATS, charsets
from quayline.formats.textual import TextFormat

_Sent = Annotated[str, Checked("outgoing")]
MEDIA_TYPES = {
    "hl7": "x-application/hl7-v2+er7",
    "x12": "application/edi-x12",
    "edifact": "application/edifact",
    "xml": "application/xml",
    "json": "application/json",
    "csv": "text/csv",
    "dicom": "application/dicom",
    "text": "text/plain",
}
_FORM = "application/x-www-form-urlencoded"


def format_of(content_type: str) -> str | None:
    """The format that a media type stands for, such as json for application/fhir+json."""
    media_type = content_type.partition(";")[0].lower()
    found = re.findall(r"json|xml|hl7|x12|edifact|csv|dicom", media_type)
    return found[-1] if found else None  # application/dicom+json is JSON


@dataclass(frozen=True, kw_only=True)
class RequestSettings(Declared):
    connection: Annotated[str, Checked("webService")]
    """The id of a web service connection."""
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    path: _Sent = ""
    """Goes after the connection's URL, such as Patient?identifier={PID-3.1}."""
    headers: dict[str, _Sent] = field(default_factory=dict)
    """Their values may hold node tags."""
    body: _Sent | None = None
    """Text with node tags. By default POST, PUT and PATCH send the message."""
    content_type: str | None = None
    """Also decides how values are escaped in the body. By default that of the message's format."""

    def __post_init__(self) -> None:
        if self.body and not self._stated_type:
            cause = "a body needs a contentType, so that its values can be escaped"
            raise InvalidError(cause, remedy="add one, such as application/json")
        if self.body:
            _charset_of(self._stated_type or "")

    @property
    def sends_message(self) -> bool:
        return self.body is None and self.method in ("POST", "PUT", "PATCH")

    @property
    def tags(self) -> list[Tag]:
        texts = [self.path, *self.headers.values(), self.body or ""]
        return [tag for text in texts for tag in compile_template(text).tags]

    def request(self, resolve: Resolve, message: bytes, format_name: str) -> Request:
        headers = {
            name.lower(): _fill(text, resolve, for_header) for name, text in self.headers.items()
        }
        content_type = self._stated_type or MEDIA_TYPES.get(format_name, "application/octet-stream")
        body = message if self.sends_message else None
        if self.body is not None:
            text = _fill(self.body, resolve, _escape_for(content_type))
            body = charsets.encode(text, _charset_of(content_type))
        if body is not None:
            headers.setdefault("content-type", content_type)
        path = _fill(self.path, resolve, for_url)
        return Request(method=self.method, path=path, headers=headers, body=body)

    @property
    def _stated_type(self) -> str | None:
        stated = (text for name, text in self.headers.items() if name.lower() == "content-type")
        return self.content_type or next(stated, None)


def _charset_of(content_type: str) -> str:
    found = re.search(r';\s*charset="?([\w:.-]+)', content_type, re.IGNORECASE)
    try:
        return codecs.lookup(found[1] if found else "utf-8").name
    except LookupError:
        raise InvalidError("unknown charset", place="contentType", remedy="use utf-8") from None


def _fill(text: str, resolve: Resolve, escape: Escape | None) -> str:
    return compile_template(text).fill(resolve, escape)


def _escape_for(content_type: str) -> Escape | None:
    if content_type.lower().startswith(_FORM):
        return lambda value, _: for_url(value, "?")
    body_format = FORMATS[format_of(content_type) or "text"]()
    return body_format.escape if isinstance(body_format, TextFormat) else None
