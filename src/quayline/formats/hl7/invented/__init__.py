"""Realistic HL7 about people who do not exist, so that nobody need test with a real message."""

import re
import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from quayline.errors import InvalidError, QuaylineError
from quayline.formats import FORMATS
from quayline.formats.hl7.invented import bodies
from quayline.formats.hl7.invented.story import FACILITY, Story, stamp

VERSIONS = ("2.3", "2.3.1", "2.4", "2.5", "2.5.1")


class _Event(NamedTuple):
    title: str
    structure: str
    """The event whose structure it shares in HL7 2.5."""
    hours_after_admission: int


_SENDERS = {
    "ADT": ("REGISTRATION", bodies.admission),
    "ORU": ("LAB", bodies.result),
    "ORM": ("ORDERS", bodies.order),
    "SIU": ("SCHEDULING", bodies.appointment),
    "MDM": ("NOTES", bodies.document),
    "VXU": ("CLINIC", bodies.vaccination),
    "DFT": ("BILLING", bodies.charges),
}
# A type's first event is its usual one.
_EVENTS = {
    "ADT^A01": _Event("Admission", "A01", 0),
    "ADT^A02": _Event("Transfer", "A02", 20),
    "ADT^A03": _Event("Discharge", "A03", 70),
    "ADT^A04": _Event("Registration", "A01", 0),
    "ADT^A05": _Event("Pre-admission", "A05", 0),
    "ADT^A06": _Event("Outpatient becomes inpatient", "A06", 0),
    "ADT^A07": _Event("Inpatient becomes outpatient", "A06", 9),
    "ADT^A08": _Event("Patient update", "A01", 5),
    "ADT^A11": _Event("Admission cancelled", "A09", 1),
    "ADT^A12": _Event("Transfer cancelled", "A12", 21),
    "ADT^A13": _Event("Discharge cancelled", "A01", 71),
    "ADT^A28": _Event("New person", "A05", 0),
    "ADT^A31": _Event("Person update", "A05", 5),
    "ADT^A40": _Event("Merge of two records", "A39", 30),
    "ORU^R01": _Event("Lab result", "R01", 3),
    "ORM^O01": _Event("Lab order", "O01", 0),
    "SIU^S12": _Event("New appointment", "S12", 1),
    "SIU^S13": _Event("Appointment moved", "S12", 24),
    "SIU^S14": _Event("Appointment changed", "S12", 24),
    "SIU^S15": _Event("Appointment cancelled", "S12", 48),
    "SIU^S17": _Event("Appointment deleted", "S12", 48),
    "SIU^S26": _Event("Appointment missed", "S12", 96),
    "MDM^T02": _Event("Document with its text", "T02", 6),
    "MDM^T01": _Event("Notice of a document", "T01", 6),
    "VXU^V04": _Event("Vaccination", "V04", 1),
    "DFT^P03": _Event("Charges", "P03", 8),
}
_EARLIER_STRUCTURES = {("2.3.1", "A05"): "A01", ("2.4", "A12"): "A09"}
MESSAGE_TYPES = {name: event.title for name, event in _EVENTS.items()}


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


def invent(message_type: str, version: str, seed: int, fields: Mapping[str, str]) -> str:
    """`fields` has the text to put at some node paths, as setNode takes it."""
    code, event = _type_and_event(message_type)
    if version not in VERSIONS:
        remedy = f"use one of: {', '.join(VERSIONS)}"
        raise InvalidError("no messages are made in this version", place="version", remedy=remedy)
    (sender, body), story = _SENDERS[code], Story(seed, version)
    _, structure, hours = _EVENTS[f"{code}^{event}"]
    story.random.seed(f"{code} {event} {seed}")
    story.sent += timedelta(hours=hours, seconds=story.random.randrange(30, 600))
    structure = _EARLIER_STRUCTURES.get((version, structure), structure)
    stated = f"{code}^{event}" + f"^{code}_{structure}" * story.is_from("2.3.1")
    header = (
        f"MSH|^~\\&|{sender}|{FACILITY}|QUAYLINE|{FACILITY}|{stamp(story.sent)}||{stated}"
        f"|{story.new_id('M', 10)}|T|{version}"
    )
    return _with_fields("".join(f"{each}\r" for each in (header, *body(story, event))), fields)


def _type_and_event(message_type: str) -> tuple[str, str]:
    """As people write it: ADT^A01, adt_a01, ADT A01, ADT^A01^ADT_A01, or only ADT."""
    found = re.match(r"\s*([A-Z]{3})[\W_]*([A-Z0-9]{3})?(?:\^\w*)?\s*\Z", message_type.upper())
    for code, _, event in (name.partition("^") for name in _EVENTS):
        if found and found[1] == code and found[2] in (event, None):
            return code, event
    remedy = f"use one of: {', '.join(MESSAGE_TYPES)}"
    raise InvalidError("no such messages are made", place="messageType", remedy=remedy)


def _with_fields(text: str, fields: Mapping[str, str]) -> str:
    message = FORMATS["hl7"]().parse(text.encode())
    for index, (path, value) in enumerate(fields.items()):
        try:
            message.set_node(path, value)
        except QuaylineError as error:
            raise error.within(f"field {index + 1}") from None
    return message.format.to_sample(message.to_bytes())
