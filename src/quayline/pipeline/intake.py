"""Decides, before a frame is acknowledged, which messages it holds and what to answer."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

from quayline.connectors.base import Receipt
from quayline.documents.nodes import SOURCE
from quayline.errors import InvalidError, QuaylineError
from quayline.formats import Format
from quayline.pipeline.failures import EXPLANATIONS, Failure
from quayline.pipeline.outcomes import Outcome
from quayline.scripting.changes import Reply


class Member(NamedTuple):
    body: bytes
    failure: Failure | None = None
    context: str = ""
    outcome: Outcome | None = None
    """What else came of the reply script."""


class Intake(NamedTuple):
    members: list[Member]
    receipt: Receipt
    outcome: Outcome | None = None
    """What else came of the preprocessor."""


def take_in(message_format: Format[Any], frame: bytes) -> Intake:
    if message_format.is_plain(frame):
        return Intake([Member(frame)], Receipt(True, message_format.acknowledge(frame, None)))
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


def receipt_for(
    message_format: Format[Any], body: bytes, reply: Reply | None, failure: Failure | None
) -> Receipt:
    """A script's own reply, or else the usual one. A failure's text is content, and stays out."""
    if reply:
        return Receipt(failure is None, *reply, is_scripted=True)
    if failure is None:
        return Receipt(True, message_format.acknowledge(body, None))
    refusal = InvalidError(EXPLANATIONS[failure.facts.kind])
    return Receipt(
        False, message_format.acknowledge(body, refusal), HTTPStatus.UNPROCESSABLE_ENTITY
    )


def joined(receipts: Sequence[Receipt]) -> Receipt:
    """One answer for a frame's members."""
    if len(receipts) == 1:
        return receipts[0]
    replies = [each.reply for each in receipts if each.reply is not None]
    return Receipt(all(each.accepted for each in receipts), b"".join(replies) if replies else None)


def failed(message_format: Format[Any], frame: bytes, failure: Failure) -> Intake:
    return Intake([Member(frame, failure)], receipt_for(message_format, frame, None, failure))
