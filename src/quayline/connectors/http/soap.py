"""Tells a SOAP call from others, and puts its answer in an envelope of the same version."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

from quayline.connections.base import Response
from quayline.connections.web_service.answers import is_soap_fault
from quayline.connectors.http.answers import Answer
from quayline.formats import charsets

_PROLOG = rb"(?:\xef\xbb\xbf|\s|<\?.*?\?>|<!--.*?-->)*+"
_ROOT = re.compile(_PROLOG + rb"<(?:([\w.-]++):)?([\w.-]++)([^>]*+)", re.DOTALL)
_DECLARATION = re.compile(r"\A\s*<\?xml\s.*?\?>", re.DOTALL)
_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_UNFIT_FOR_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LONGEST_START = 16 * 1024


@dataclass(frozen=True)
class Soap:
    namespace: str
    media_type: str
    fault: str
    blames: tuple[str, str]
    """The fault codes for the caller and for us."""
    status_for_callers_fault: int

    def wrap(self, answer: Answer) -> Answer:
        """A script's own envelope goes as it is."""
        status, body = answer.status, answer.body
        if own := _of_envelope(body):
            is_fault = status == 200 and is_soap_fault(Response(status, {}, body))
            is_labelled = answer.content_type not in ("application/xml", "text/plain")
            label = answer.content_type if is_labelled and "xml" in answer.content_type else ""
            usual = f"{own.media_type}; charset={_encoding_of(body)}"
            return Answer(500 if is_fault else status, body, label or usual)
        if answer.content_type.lower().startswith("multipart/"):  # MTOM has its envelope inside
            return answer
        text = body.decode(_encoding_of(body), "replace").removeprefix(charsets.BOM)
        if status >= 400:
            blame = self.blames[status >= 500 or status == 422]
            content = self.fault.format(code=blame, reason=_as_text(text) or f"HTTP {status}")
            # Other statuses tell the caller more, such as to sign in or to try again.
            status = {400: self.status_for_callers_fault, 422: 500}.get(status, status)
        elif _ROOT.match(body[:_LONGEST_START]):
            content = _DECLARATION.sub("", text)
        else:
            content = text and f"<response>{_as_text(text)}</response>"
        envelope = (
            f'<soap:Envelope xmlns:soap="{self.namespace}">'
            f"<soap:Body>{content}</soap:Body></soap:Envelope>"
        )
        return Answer(status, envelope.encode(), f"{self.media_type}; charset=utf-8")


# SOAP 1.1, sections 4.4 and 6.2; SOAP 1.2, part 1 section 5.4 and part 2 section 7.5.2.2.
_SOAP_1_1 = Soap(
    "http://schemas.xmlsoap.org/soap/envelope/",
    "text/xml",
    "<soap:Fault><faultcode>soap:{code}</faultcode>"
    "<faultstring>{reason}</faultstring></soap:Fault>",
    ("Client", "Server"),
    500,
)
_SOAP_1_2 = Soap(
    "http://www.w3.org/2003/05/soap-envelope",
    "application/soap+xml",
    "<soap:Fault><soap:Code><soap:Value>soap:{code}</soap:Value></soap:Code>"
    '<soap:Reason><soap:Text xml:lang="en">{reason}</soap:Text></soap:Reason></soap:Fault>',
    ("Sender", "Receiver"),
    400,
)


def spoken_in(headers: Mapping[str, str], body: bytes) -> Soap | None:
    if soap := _of_envelope(body):
        return soap
    if _SOAP_1_2.media_type in headers.get("Content-Type", "").lower():
        return _SOAP_1_2
    return _SOAP_1_1 if "SOAPAction" in headers else None


def _of_envelope(xml: bytes) -> Soap | None:
    root = _ROOT.match(xml[:_LONGEST_START])
    if not root or root[2] != b"Envelope":
        return None
    attribute = re.escape(b"xmlns:" + root[1] if root[1] else b"xmlns")
    declared = re.search(attribute + rb"""\s*=\s*["']([^"']*)""", root[3])
    namespace = declared and declared[1].decode("latin-1")
    return next((each for each in (_SOAP_1_1, _SOAP_1_2) if each.namespace == namespace), None)


def _encoding_of(xml: bytes) -> str:
    declared = _ENCODING.match(xml[:200])
    name = declared[1].decode() if declared else charsets.DEFAULT
    try:
        "A".encode(name)
    except LookupError:
        return charsets.DEFAULT
    return name


def _as_text(text: str) -> str:
    """A bare CR, as HL7 has, would be read as a line feed."""
    return escape(_UNFIT_FOR_XML.sub("\ufffd", text)).replace("\r", "&#13;")
