"""The newest part of an inbound queue, so that a router which keeps up reads nothing back."""

from collections import deque
from collections.abc import Sequence
from itertools import islice

from quayline.pipeline.outcomes import Incoming
from quayline.storage.database import Row

BATCH_BYTES = 512 * 1024
_ROW_BYTES = 100


class InboundTail:
    """Messages join the queue only at its end, and leave only at its head."""

    def __init__(self) -> None:
        self._rows: deque[Row] = deque()
        self._size = 0

    def __len__(self) -> int:
        return len(self._rows)

    def follow(self, added: Sequence[Row], length: int) -> None:
        """After a commit, which queued these rows of `messages` and left the queue this long."""
        rows = self._rows
        rows += added
        self._size += sum(map(_weight, added))
        while len(rows) > length or self._size > BATCH_BYTES:
            self._size -= _weight(rows.popleft())

    def first(self, most: int) -> list[Incoming]:
        return [Incoming(row[0], *row[3:]) for row in islice(self._rows, most)]


def _weight(row: Row) -> int:
    _, _, _, metadata, context, body = row
    return len(metadata) + len(context) + len(body) + _ROW_BYTES
