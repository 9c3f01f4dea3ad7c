"""The audit log as one chain for all nodes on a database.

The head is stored with each entry, sealed with a key that the database never sees. Whoever kept a
copy of an old head could still cut the log back to it, so each node also keeps, on its own disk,
the last link that it wrote.
"""

from typing import Any

from quayline.access.audit import HEAD_IS_MISSING, HEAD_LOST, AuditLog, Head, missing
from quayline.storage.audit import AuditRows
from quayline.storage.folder import DataFolder, write_privately
from quayline.storage.store import store_of


class SharedAuditLog(AuditLog):
    def _open(self, folder: DataFolder, *, is_new: bool) -> None:
        self.rows = AuditRows(store_of(folder))
        with self.rows.database:
            if is_new and not (self.rows.shared_head() or self.rows.last()):
                self.rows.set_shared_head(self._sealed(Head()))
        if self._stored_head() is None:  # a new node has written nothing yet
            write_privately(self._head_file, self._sealed(Head()))
        self._head = self._stored_head() or Head()

    def _store(self, details: dict[str, Any]) -> Head:
        with self.rows.database:
            shared, last = self._unsealed(self.rows.shared_head()), self.rows.last()
            ends = (shared or Head(), self._head, Head(last.number, last.mac) if last else Head())
            # Going on from the furthest keeps a cut-off tail in sight.
            head = max(ends, key=lambda each: each.number)
            if shared is None or (shared != self._head and not self._is_in_chain(self._head)):
                head = self._add_after(head, {"type": HEAD_LOST})
            head = self._add_after(head, details)
            self.rows.set_shared_head(self._sealed(head))
        return head

    def _problems_at_end(self, last: Head) -> list[str]:
        with self.rows.database:  # other nodes may have gone on meanwhile
            shared, row = self._unsealed(self.rows.shared_head()), self.rows.last()
            end = row.number if row else 0
            lost = [it for it in (shared or Head(), self._head) if not self._is_in_chain(it)]
        problems = [] if shared else [HEAD_IS_MISSING]
        for number in sorted({each.number for each in lost}):
            changed = f"entry {number} is not the one that was written"
            problems.append(missing(end + 1, number) if number > end else changed)
        return problems

    def _is_in_chain(self, head: Head) -> bool:
        return not head.number or self.rows.mac_of(head.number) == head.mac
