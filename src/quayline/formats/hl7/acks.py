"""Writes and reads HL7 acknowledgements (HL7 v2.8, section 2.9)."""

import re
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from quayline import clock
from quayline.errors import LimitError, ParseError, QuaylineError
from quayline.formats.hl7.lines import PADDING, header_fields
from quayline.formats.hl7.segment_names import SEGMENT_NAMES
from quayline.formats.hl7.syntax import STANDARD, Hl7Syntax, declared_syntax

APPLICATION = ("AA", "AE", "AR")
REJECTING = ("AE", "AR", "CE", "CR")
# HL7 table 0357. Only these are shown to an assistant: a peer can put anything in the field.
ERROR_CODES = frozenset(map(str, (0, *range(100, 105), 198, 199, *range(200, 208))))

# HL7 table 0155.
_CONDITIONS = ("AL", "NE", "ER", "SU")
_ON_SUCCESS, _ON_ERROR = ("AL", "SU"), ("AL", "ER")

_UNREADABLE_HEADER = ["", "MSH", STANDARD.encoding_characters, *[""] * 19]
# Most messages are no ACK and leave MSH-15 and MSH-16 blank, and this tells so quickly.
_PLAIN_HEADER = re.compile(
    rb"MSH\|\^~\\&(?:\|[^|\r\n]*+){6}\|(?!ACK)[^|\r\n]*+\|([^|\r\n]*+)"
    rb"(?:\|[^|\r\n]*+){0,4}+(?:\|{0,2}+[\r\n]|\|{3})"
)
_MSA = re.compile(r"(?:\A|[\r\n])MSA([^\w\s])([^\r\n]*)")


@dataclass(slots=True)
class Ack:
    code: str
    control_id: str
    error_code: str | None
    error_field: str | None = None
    """Such as OBX-11."""


class Asked(NamedTuple):
    """When a message wants each kind of ACK. The original mode is NE and AL."""

    control_id: str
    is_ack: bool
    is_enhanced: bool
    commit: str
    application: str

    @property
    def commit_on_success(self) -> bool:
        return self.commit in _ON_SUCCESS

    @property
    def application_on_success(self) -> bool:
        return self.application in _ON_SUCCESS

    @property
    def answer_on_success(self) -> bool:
        return self.commit in _ON_SUCCESS or self.application in _ON_SUCCESS

    @property
    def answer_on_error(self) -> bool:
        return self.commit in _ON_ERROR or self.application in _ON_ERROR


def acknowledge(start: str, refusal: QuaylineError | None) -> str:
    """The answer to the message that begins with `start`, or empty text if none is due."""
    syntax, header = header_fields(start) or (STANDARD, _UNREADABLE_HEADER)
    field, component = syntax.field, syntax.inner[0]
    event = header[9].partition(component)[2]
    code = "AR" if refusal else "AA"
    if _is_ack(syntax, header):
        if header[15].strip().upper() not in (_ON_ERROR if refusal else _ON_SUCCESS):
            return ""
        code = "CE" if refusal else "CA"
    version = header[12] or "2.5.1"
    own = [
        *("MSH", syntax.encoding_characters, header[5], header[6], header[3], header[4]),
        *(_timestamp(int(clock.seconds())), "", _own_kind(event, version, component)),
        *(_new_control_id(), header[11] or "P", version),
    ]
    if header[18]:
        own += [*[""] * 5, header[18]]
    answer = f"{field.join(own)}\rMSA{field}{code}{field}{header[10]}"
    if refusal:
        error = field.join(_error_segment(syntax, refusal))
        answer += f"{field}{syntax.escape(refusal.cause[:80])}\r{error}"
    return answer + "\r"


@lru_cache(maxsize=64)
def _own_kind(rest_of_kind: str, version: str, component: str) -> str:
    if not (event := rest_of_kind.partition(component)[0]):
        return "ACK"
    has_structure = not version.startswith(("2.1", "2.2", "2.3"))
    return component.join(["ACK", event, *["ACK"] * has_structure])


def wrap_batch(start: str, answers: str, count: int) -> str:
    """A batch is answered by a batch, whose BHS-12 names the one it answers (section 2.10.3.3)."""
    found = re.search(r"(?:\A|[\r\n])(BHS[^\r\n]*)", start.lstrip(PADDING))
    syntax = declared_syntax(found[1]) if found else None
    if not found or not syntax:
        return answers
    old = ["", *found[1].split(syntax.field), *[""] * 11]
    header = [
        *("BHS", syntax.encoding_characters, old[5], old[6], old[3], old[4]),
        *(_timestamp(int(clock.seconds())), "", "", "", _new_control_id(), old[11]),
    ]
    return f"{syntax.field.join(header)}\r{answers}BTS{syntax.field}{count}\r"


def asked_by(message: bytes, carrier: str) -> Asked:
    if plain := _PLAIN_HEADER.match(message):
        return Asked(plain[1].decode(carrier).strip(), False, False, "NE", "AL")
    start = message[:8192].decode(carrier, "replace")
    syntax, header = header_fields(start) or (STANDARD, _UNREADABLE_HEADER)
    commit, application = header[15].strip().upper(), header[16].strip().upper()
    is_ack = _is_ack(syntax, header)
    is_enhanced = commit in _CONDITIONS or application in _CONDITIONS
    # Silence on success has to be asked for in both fields, since a sender may be left waiting.
    if is_ack or application not in _CONDITIONS:
        application = "NE" if is_ack or commit in _ON_SUCCESS else "AL"
    if commit not in _CONDITIONS:
        commit = "NE" if is_ack or application in _ON_SUCCESS else "AL"
    return Asked(header[10].strip(), is_ack, is_enhanced, commit, application)


def as_asked(message: bytes, reply: bytes, carrier: str, *, is_scripted: bool) -> list[bytes]:
    """The replies that the enhanced mode makes of the original mode's one (section 2.9.3).

    A refusal is a commit error if one is asked for, and nothing follows it. A script's reply is
    always sent as it is. A batch keeps its one answer.
    """
    if _PLAIN_HEADER.match(message):
        return [reply]
    asked = asked_by(message, carrier)
    if asked.is_ack or not asked.is_enhanced:
        return [reply]
    text = reply.decode(carrier, "replace")
    ack = read_ack(text)
    if ack is None or ack.code not in APPLICATION or text.startswith(("BHS", "FHS")):
        return [reply]
    if len(_MSA.findall(text)) > 1:
        return [reply]
    if not is_scripted and ack.code != "AA":
        if asked.commit in _ON_ERROR:
            return [_recoded(text, "CE").encode(carrier, "replace")]
        return [reply] if asked.application in _ON_ERROR else []
    is_due = asked.application in (_ON_SUCCESS if ack.code == "AA" else _ON_ERROR)
    replies = [reply] if is_due or is_scripted else []
    if asked.commit_on_success and (is_due or not is_scripted):
        replies.insert(0, _commit_accept(message, carrier))
    return replies


def confirmation(application_ack: bytes, carrier: str) -> list[bytes]:
    """The commit ACK that an application ACK asks for in its MSH-15, if any."""
    if asked_by(application_ack, carrier).commit_on_success:
        return [_commit_accept(application_ack, carrier)]
    return []


def _commit_accept(message: bytes, carrier: str) -> bytes:
    usual = acknowledge(message[:8192].decode(carrier, "replace"), None)
    return _recoded(usual, "CA").encode(carrier, "replace")


def _recoded(own_ack: str, code: str) -> str:
    return re.sub(r"(\rMSA.)..", rf"\g<1>{code}", own_ack, count=1)


def read_ack(text: str) -> Ack | None:
    """What a reply says, read leniently: a peer's ACK is often barely HL7."""
    found = _MSA.search(text)
    if not found:
        return None
    fields = [*found[2].split(found[1]), ""]
    code, control_id = fields[0].strip().upper(), fields[1]
    error_code = error_field = None
    if code in REJECTING:
        field = re.escape(found[1])
        error = re.search(rf"[\r\n]ERR(?:{field}[^{field}\r\n]*){{2}}{field}(\d+)", text)
        error_code = error[1] if error and error[1] in ERROR_CODES else None
        # ERR-2, or ERR-1 before version 2.5: a segment, its number and a field's.
        place = re.search(rf"[\r\n]ERR(?:{field}){{1,2}}(\w{{3}})\W\d*\W([1-9]\d?)\b", text)
        error_field = f"{place[1]}-{place[2]}" if place and place[1] in SEGMENT_NAMES else None
    return Ack(code, control_id.strip(), error_code, error_field)


def _is_ack(syntax: Hl7Syntax, header: list[str]) -> bool:
    return header[9].partition(syntax.inner[0])[0] == "ACK"


def _error_segment(syntax: Hl7Syntax, refusal: QuaylineError) -> list[str]:
    code = ["207", "Application internal error"]
    if isinstance(refusal, ParseError):
        code = ["100", "Segment sequence error"]
    elif isinstance(refusal, LimitError):
        code = ["104", "Value too long"]
    coded = syntax.inner[0].join([*code, "HL70357"])
    return ["ERR", "", "", coded, "E", "", "", "", syntax.escape(str(refusal))]


def _new_control_id() -> str:
    return clock.random_bytes(10, "control").hex()


@lru_cache(maxsize=1)
def _timestamp(second: int) -> str:
    return time.strftime("%Y%m%d%H%M%S%z", time.localtime(second))
