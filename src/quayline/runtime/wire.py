"""How the engine's own processes talk: pickles with a length, over a private socket pair."""

import io
import pickle
import struct
from enum import IntEnum
from typing import Any

HEADER = struct.Struct("!Q")
PROGRESS = struct.Struct("qh64s")
"""A runner's message id, function and node. Shared memory keeps them legible after its death."""


class Kind(IntEnum):
    CALL = 0
    RETURN = 1
    RAISE = 2


def pack(kind: Kind, call_id: int, payload: Any) -> bytes:
    """Made in one buffer, since a payload may be many megabytes."""
    packed = io.BytesIO()
    packed.seek(HEADER.size)
    pickle.dump((kind.value, call_id, payload), packed, pickle.HIGHEST_PROTOCOL)
    size = packed.tell() - HEADER.size
    packed.seek(0)
    packed.write(HEADER.pack(size))
    return packed.getvalue()
