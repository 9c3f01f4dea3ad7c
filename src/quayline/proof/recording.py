"""Notes what the world told a test run, as the stubs that would tell it again."""

import base64
import json
from dataclasses import dataclass, field

from quayline.connections.base import Query, RefusedError, Request, Response, Rows
from quayline.documents.base import Json
from quayline.formats.tree import printable
from quayline.proof.calls import Described, describe_query, describe_request, stub_key
from quayline.scripting.world import SharedKey, TaggedRequest


@dataclass(repr=False)
class Recording:
    stubs: dict[str, Json] = field(default_factory=dict)

    def note_query(self, connection: str, query: Query, answer: Rows | RefusedError) -> None:
        if isinstance(answer, RefusedError):
            stub: Json = {"sqlState": answer.sql_state or "HY000"}
        else:
            rows = json.dumps(answer.rows, default=lambda data: base64.b64encode(data).decode())
            stub = {"rows": json.loads(rows)}
        self._note_answer(connection, describe_query(query), stub)

    def note_call(
        self, connection: str, request: Request | TaggedRequest, answer: Response
    ) -> None:
        """Other headers may hold a session's key."""
        headers = {key: it for key, it in answer.headers.items() if key == "content-type"}
        stub = {"status": answer.status, "headers": headers, "body": printable(answer.text)}
        self._note_answer(connection, describe_request(request), stub)

    def note_cached(self, key: str | SharedKey, value: str | None) -> None:
        section, name = (
            ("channelCache", key) if isinstance(key, str) else ("sharedCache", stub_key(key))
        )
        if value is not None:
            self.stubs.setdefault(section, {}).setdefault(name, json.loads(value))

    def note_file(self, path: str, data: bytes) -> None:
        self.stubs.setdefault("files", {}).setdefault(path, data.decode(errors="backslashreplace"))

    def added_to(self, stubs: Json) -> Json:
        """Those that the sample has already stay as they are."""
        return stubs | {key: noted | (stubs.get(key) or {}) for key, noted in self.stubs.items()}

    def _note_answer(self, connection: str, call: Described, answer: Json) -> None:
        answers = self.stubs.setdefault("connections", {}).setdefault(connection, [])
        answers.append({"when": call.gist} | answer)
