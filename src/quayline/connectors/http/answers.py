"""Turns a receipt into what an HTTP caller gets."""

from typing import NamedTuple

from quayline.connectors.base import Receipt
from quayline.connectors.requests import MEDIA_TYPES
from quayline.expressions.escaping import for_header

_WORDS = {
    400: "The message cannot be read.",
    401: "Sign in first.",
    403: "Calls from web pages, or by another machine's name, are not taken.",
    404: "Nothing listens at this path.",
    405: "This method is not taken.",
    408: "The request came too slowly.",
    413: "The message is larger than the setting limits.messageBytes allows.",
    422: "The message is stored, but could not be processed.",
    500: "The engine failed. Its log says why.",
    503: "The message cannot be stored now. Send it again later.",
    504: "The message is stored, but no response was ready in time.",
}


class Answer(NamedTuple):
    status: int
    body: bytes = b""
    content_type: str = "text/plain; charset=utf-8"

    @classmethod
    def plain(cls, status: int) -> "Answer":
        return cls(status, _WORDS.get(status, "").encode())

    @classmethod
    def of(cls, receipt: Receipt, format_name: str) -> "Answer":
        status = receipt.status or (200 if receipt.accepted else 400)
        if not receipt.reply:
            return cls.plain(status) if receipt.reply is None else cls(status)
        stated = for_header(receipt.content_type or "", "")
        if receipt.reply.startswith((b"{", b"[")):  # a script's object
            format_name = "json"
        usual = MEDIA_TYPES.get(format_name, "application/octet-stream")
        return cls(status, receipt.reply, stated or usual)
