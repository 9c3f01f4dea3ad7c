"""Tells a web service that is away from one that refuses."""

import re
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from quayline.connections.base import AwayError, RefusedError, Response, away

_LONGEST_WAIT = 86_400
_SOAP = ("{http://schemas.xmlsoap.org/soap/envelope/}", "{http://www.w3.org/2003/05/soap-envelope}")
_ENVELOPE = re.compile(rb"<(?:[\w.-]{1,64}:)?Envelope\b")
_LONGEST_SOAP_HEADER = 1024 * 1024
_CHUNK = 2048


def outage(response: Response) -> AwayError | None:
    status = response.status
    cause = f"the web service answered with HTTP {status}"
    if status in (401, 403):
        error = away("signIn", cause, "check auth, and the rights of its account")
    elif status in (408, 429) or status >= 500:
        error = away("request", cause, "wait for it to recover, or ask its owner")
    else:
        return None
    error.retry_after = retry_after(response)
    return error


def retry_after(response: Response) -> float | None:
    """The header holds either seconds or a date."""
    value = response.headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"[0-9.]+", value):
            return min(float(value), _LONGEST_WAIT)
        if date := parsedate_tz(value):
            return min(max(mktime_tz(date) - time.time(), 0), _LONGEST_WAIT)
    return None


def refusal(response: Response, cause: str, remedy: str) -> RefusedError:
    error = RefusedError(cause, remedy=remedy)
    error.http_status, error.text = response.status, response.text[:4000]
    error.response = response.body
    return error


def judge(response: Response) -> None:
    """SOAP sends its faults with HTTP 500. With 503 and the like, the status says more."""
    error = outage(response)
    if (error is None or response.status == 500) and is_soap_fault(response):
        remedy = "read the fault, and check the request against the service's WSDL"
        raise refusal(response, "the web service answered with a SOAP fault", remedy)
    if error:
        raise error


def is_soap_fault(response: Response) -> bool:
    """Reads only as far as the first child of the envelope's Body."""
    xml = response.body[:_LONGEST_SOAP_HEADER].lstrip()
    is_mtom = response.headers.get("content-type", "").lower().startswith("multipart/related")
    if is_mtom and (envelope := _ENVELOPE.search(xml)):
        xml = xml[envelope.start() :]
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    path: list[str] = []
    with suppress(ParseError, ValueError, LookupError):
        for start in range(0, len(xml), _CHUNK):
            parser.feed(xml[start : start + _CHUNK])
            for event, element in parser.read_events():  # type: ignore[misc]
                if event == "end":
                    path.pop()
                    continue
                path.append(element.tag)  # type: ignore[union-attr]
                soap = path[0].removesuffix("Envelope")
                if soap not in _SOAP:
                    return False
                if len(path) == 3 and path[1] == f"{soap}Body":
                    return path[2] == f"{soap}Fault"
    return False
