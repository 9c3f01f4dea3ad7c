"""Turns a message's `orderKey` value into the number that its outputs are queued with."""

import hashlib
import zlib
from contextlib import suppress

from quayline.errors import NodeError, PathError
from quayline.formats import Message

_VALUE_BITS = 48


def order_key(path: str, message: Message) -> int:
    """Never 0, which is for channels that have none. Messages that lack the value share a key."""
    value = ""
    with suppress(NodeError, PathError):  # a spawned message may be of another format
        value = message.get_value(path).strip()
    digest = hashlib.blake2b(value.encode(errors="replace"), digest_size=_VALUE_BITS // 8).digest()
    return (zlib.crc32(path.encode()) % 32_000 + 1) << _VALUE_BITS | int.from_bytes(digest)


def are_comparable(one: int, other: int) -> bool:
    """Keys from before and after a change of the path tell nothing of each other's patients."""
    return one >> _VALUE_BITS == other >> _VALUE_BITS
