"""Tests settings that are not saved yet. A saved password goes only where it went before."""

from dataclasses import dataclass, field

from quayline.access.callers import Access, Right
from quayline.documents import kind_of
from quayline.documents.base import Json
from quayline.documents.connection import DatabaseConnection, WebServiceConnection
from quayline.errors import InvalidError, ProblemsError
from quayline.operations.call import Arguments, Call
from quayline.operations.connection_tests import (
    TestedConnection,
    TestedPart,
    outcome,
    try_connector,
)
from quayline.operations.declare import Effect, operation
from quayline.operations.drafts import draft_of, stored_before
from quayline.operations.redirects import redirected_passwords, redirected_tags
from quayline.operations.saving import Saving

_BESIDE_CONNECTORS = ("kind", "id", "zone", "format", "formatOptions", "cache")


@dataclass(frozen=True, kw_only=True)
class TestDraft(Arguments):
    object: Json = field(repr=False)
    """A connection or a channel. Of a channel, only the tested connector need be right."""
    node_id: str | None = None
    """A channel's destination. By default its source."""
    archive: bool = False
    """Test the source's archive."""
    write_test_file: bool = False

    def locate(self, call: Call) -> None:
        if kind_of(self.object) not in ("channel", "connection"):
            raise InvalidError("only a channel or a connection has this test", place="kind")
        stored_before(call, self.object)


@operation(Access.FULL, Right.EDIT, Effect.CALLS_PEERS, tool=False)
async def test_draft(call: Call, arguments: TestDraft) -> TestedConnection:
    """As test_connection, with settings that are not saved. Refused if a saved password would go to
    a changed address: give the password again."""
    is_channel = arguments.object["kind"] == "channel"
    draft = draft_of(call, _one_connector(arguments) if is_channel else arguments.object)
    saving = Saving(call, [draft])
    saving.check_drafts()
    if redirected := [*redirected_passwords(call, draft), *redirected_tags(call, draft)]:
        raise ProblemsError(redirected)
    if draft.plan:
        part = TestedPart(arguments.node_id, arguments.archive, arguments.write_test_file)
        return await try_connector(call, draft.document, draft.plan, part)
    connection, environment = saving.library.objects[draft.name], call.engine.resources.environment
    assert isinstance(connection, DatabaseConnection | WebServiceConnection)
    client = connection.open(environment.limits, environment.folder.path)
    try:
        return await outcome(client.test())
    finally:
        await client.close()


def _one_connector(arguments: TestDraft) -> Json:
    """The smallest channel round it, so that a half-built graph does not stand in the way."""
    whole, node_id = arguments.object, arguments.node_id
    channel = {key: whole[key] for key in _BESIDE_CONNECTORS if key in whole}
    match whole:
        case {"source": {"connector": connector}} if node_id is None:
            return channel | {"source": {"connector": connector}}
        case {"nodes": [*nodes]} if node_id is not None and not arguments.archive:
            for node in nodes:
                if isinstance(node, dict) and str(node.get("id")) == node_id:
                    tested = {
                        "id": node_id,
                        "type": "destination",
                        "connector": node.get("connector"),
                    }
                    source = {"connector": {"type": "channel"}, "next": [node_id]}
                    return channel | {"source": source, "nodes": [tested]}
    raise InvalidError("the channel has no such connector", place="nodeId")
