"""Decides, before a frame is acknowledged, which messages it holds and what to answer."""

from typing import Any, NamedTuple

from quayline.connectors.base import Receipt
from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError
from quayline.formats import Format
from quayline.pipeline.failures import Failure


class Member(NamedTuple):
    body: bytes
    failure: Failure | None = None


class Intake(NamedTuple):
    members: list[Member]
    receipt: Receipt


def take_in(message_format: Format[Any], frame: bytes) -> Intake:
    try:
        bodies = list(message_format.split([frame]))
    except QuaylineError as error:
        return refused(message_format, frame, error)
    if len(bodies) == 1 and bodies[0].strip() == frame.strip():
        bodies = [frame]
    members, answers = [], []
    for body in bodies:
        try:
            message_format.parse(body)
        except QuaylineError as error:
            members.append(Member(body, Failure.of(error, SOURCE)))
            answers.append(message_format.acknowledge(body, error))
        else:
            members.append(Member(body))
            answers.append(message_format.acknowledge(body, None))
    if bodies == [frame]:
        return Intake(members, Receipt(members[0].failure is None, answers[0]))
    accepted = not any(member.failure for member in members)
    if None in answers:
        return Intake(members, Receipt(accepted, None))
    reply = message_format.join_acknowledgements(frame, [each for each in answers if each])
    return Intake(members, Receipt(accepted, reply))


def refused(message_format: Format[Any], frame: bytes, error: QuaylineError) -> Intake:
    receipt = Receipt(False, message_format.acknowledge(frame, error))
    return Intake([Member(frame, Failure.of(error, SOURCE))], receipt)
