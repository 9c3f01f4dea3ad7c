"""Tests a saved connection or connector. It takes ids only, so no caller chooses the host."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from quayline.access.callers import Access, Right
from quayline.connections.base import AwayError, RefusedError, Stage
from quayline.connectors.files import probing
from quayline.connectors.files.settings import FolderDestination, FolderSource
from quayline.content import Content
from quayline.declarations import Declared
from quayline.documents.base import Json
from quayline.documents.connection import DatabaseConnection, WebServiceConnection
from quayline.documents.nodes import SOURCE
from quayline.errors import ForbiddenError, InvalidError, NotFoundError, suggest
from quayline.expressions.tags import TagKind, compile_template
from quayline.operations.call import Arguments, Call, view_of
from quayline.operations.declare import Effect, operation
from quayline.operations.views import is_content
from quayline.pipeline.plan import Plan
from quayline.runtime.services import ChannelServices
from quayline.runtime.trial_host import Overlay
from quayline.storage.objects import Saved

Target = Literal[
    "database", "web_service", "channel_source", "channel_source_archive", "channel_destination"
]
_CONNECTIONS: dict[str, type[DatabaseConnection | WebServiceConnection]] = {
    "database": DatabaseConnection,
    "web_service": WebServiceConnection,
}


@dataclass(frozen=True, kw_only=True)
class TestConnection(Arguments):
    target: Target
    connection_id: str | None = None
    """For database and web_service."""
    channel_id: str | None = None
    """For the other targets."""
    node_id: str | None = None
    """For channel_destination."""
    write_test_file: bool = False
    """In a folder, also create and delete a file that no source picks up."""

    def __post_init__(self) -> None:
        is_connection = self.target in _CONNECTIONS
        for key, value, is_needed in (
            ("connectionId", self.connection_id, is_connection),
            ("channelId", self.channel_id, not is_connection),
            ("nodeId", self.node_id, self.target == "channel_destination"),
        ):
            if is_needed and value is None:
                raise InvalidError("this target needs it", place=key, remedy="add it")
            if value is not None and not is_needed:
                raise InvalidError("this target has no use for it", place=key, remedy="remove it")

    def saved(self, call: Call) -> Saved:
        if self.connection_id is not None:
            return call.find("connection", self.connection_id)
        return call.find("channel", self.channel_id or "")

    def locate(self, call: Call) -> None:
        call.ids["target"] = self.target
        nodes = self.saved(call).document.get("nodes", ())
        if self.node_id is not None:
            known = [node["id"] for node in nodes if node["type"] == "destination"]
            if self.node_id not in known:
                remedy = suggest(self.node_id, known)
                raise NotFoundError("the channel has no such destination", remedy=remedy)
            call.ids["nodeId"] = self.node_id


@dataclass(frozen=True, kw_only=True)
class TestedConnection(Declared):
    ok: bool
    stage: Stage | None = None
    """How far it got."""
    cause: str | None = None
    remedy: str | None = None
    resolved_path: Content[str] | str | None = None
    """A folder's path with its node tags filled in. Those that read a message are empty."""


@operation(Access.MANAGE, Right.MANAGE, Effect.CALLS_PEERS, tool=True)
async def test_connection(call: Call, arguments: TestConnection) -> TestedConnection:
    """Tries a saved connection, or a saved channel's source, archive or destination, with the
    saved settings and password. No message moves. A failure gives its stage, cause and remedy."""
    saved, engine = arguments.saved(call), call.engine
    if wanted := _CONNECTIONS.get(arguments.target):
        if problem := engine.catalog.unfit.get((saved.kind, saved.id)):
            raise problem
        connection = engine.catalog.library.objects[saved.kind, saved.id]
        if not isinstance(connection, wanted):
            remedy = f"use the target {({*_CONNECTIONS} - {arguments.target}).pop()}"
            raise InvalidError("the connection is of another type", remedy=remedy)
        return await outcome(engine.resources.client(connection).test())
    is_archive = arguments.target == "channel_source_archive"
    part = TestedPart(arguments.node_id, is_archive, arguments.write_test_file)
    return await try_connector(call, saved.document, engine.plan_of(saved), part)


class TestedPart(NamedTuple):
    node_id: str | None
    """None for the source."""
    is_archive: bool
    write: bool


async def try_connector(
    call: Call, document: Json, plan: Plan, part: TestedPart
) -> TestedConnection:
    engine = call.engine
    services = ChannelServices(
        plan, engine.resources, Overlay(channel_id=plan.channel.id, workers=engine.workers)
    )
    connector = plan.channel.connectors[part.node_id or SOURCE]
    if isinstance(connector, FolderSource | FolderDestination):
        return await _test_folder(call, document, part, connector, services)
    if part.is_archive:
        raise InvalidError("this source has no archive", remedy="use the target channel_source")
    return await outcome(connector.test(services, write=part.write))


async def _test_folder(
    call: Call,
    document: Json,
    part: TestedPart,
    connector: FolderSource | FolderDestination,
    services: ChannelServices,
) -> TestedConnection:
    reads_content = _check_path(call, document, part)
    if isinstance(connector, FolderDestination):
        probe = await probing.of_destination(connector, services)
    elif not part.is_archive:
        probe = await probing.of_source(connector, services)
    elif connector.type in ("ftp", "sftp") and call.caller.is_assistant:
        link = call.engine.url + view_of("channel", document["id"])
        remedy = f"ask the person to test it at {link} or with quayline test-connection"
        raise ForbiddenError("FTP and SFTP archives are tested in the console", remedy=remedy)
    elif connector.after != "archive" and not connector.archive:
        raise InvalidError("this source archives nothing", remedy="use the target channel_source")
    else:
        probe = await probing.of_archive(connector, services)
    about = {"channelId": services.channel_id}
    path = Content(probe.shown_path, "resolvedPath", about) if reads_content else probe.shown_path
    return await outcome(probe.test(write=part.write), path)


def _check_path(call: Call, document: Json, part: TestedPart) -> bool:
    """Whether it reads content. The document decides, since a plan has variables filled in."""
    nodes = (node for node in document.get("nodes", ()) if node["id"] == part.node_id)
    holder: Json = next(nodes, document["source"])["connector"]
    if part.is_archive:
        holder = holder.get("archive") or holder
    tags = compile_template(str(holder["path"])).tags
    kinds = {tag.kind for tag in tags}
    if any(tag.is_password for tag in tags):
        raise InvalidError("a path with a password tag cannot be tested", remedy="take the tag out")
    if TagKind.MESSAGE_CACHE in kinds and part.node_id is None:
        cause = "the path reads the message cache, and a source has no message yet"
        raise InvalidError(cause, remedy="use the channel cache, or a variable")
    objects = call.engine.configuration.objects
    variables = (objects.get("variable", tag.path) for tag in tags if tag.kind is TagKind.VARIABLE)
    reads_cache = bool(kinds & {TagKind.CHANNEL_CACHE, TagKind.SHARED_CACHE})
    if reads_content := reads_cache or any(each and is_content(each) for each in variables):
        remedy = "ask the person to test it in the console, or with quayline test-connection"
        call.gate.require_open("a cache or variable that the path reads", remedy)
    return reads_content


async def outcome(
    test: Awaitable[None], path: Content[str] | str | None = None
) -> TestedConnection:
    try:
        await test
    except (AwayError, RefusedError) as error:
        remedy = error.remedy or None
        return TestedConnection(
            ok=False, stage=error.stage, cause=error.cause, remedy=remedy, resolved_path=path
        )
    return TestedConnection(ok=True, resolved_path=path)
