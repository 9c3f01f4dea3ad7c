"""How the engine's own processes talk: pickles with a length, over a private socket pair."""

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
    data = pickle.dumps((kind.value, call_id, payload), pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data
