"""Lets engines in: once with a code, and from then on with the secret that it bought."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from dataclasses import replace

from starlette.websockets import WebSocket, WebSocketDisconnect

from quayline.access.allowances import Allowance, TooOftenError
from quayline.access.audit import AuditLog
from quayline.access.callers import digest_of
from quayline.access.sessions import visitor
from quayline.errors import AuditUnavailableError, QuaylineError
from quayline.hub.link import Link
from quayline.hub_link import frames
from quayline.hub_link.frames import Parting, Welcome
from quayline.storage.fleet import Member, Members

log = logging.getLogger(__name__)

_AN_ENGINE = replace(visitor("(engine)"), via="hub")
_PARTINGS: dict[int | None, str] = {
    Parting.CUT_OFF: "cut_off",
    Parting.LEFT: "left",
    Parting.MISBEHAVED: "misbehaved",
}
_SECONDS_BARRED = 60
_MOST_REFUSALS_AUDITED = 100


class Fleet:
    """How engines are doing is kept in memory only."""

    def __init__(self, members: Members, audit: AuditLog) -> None:
        self.members = members
        self._audit = audit
        self._links: dict[str, Link] = {}
        """Each engine's latest, open or not."""
        self._refusals = Allowance(_MOST_REFUSALS_AUDITED)

    def link_of(self, engine_id: str) -> Link | None:
        link = self._links.get(engine_id)
        return link if link and link.is_open else None

    def as_last_seen(self, member: Member) -> Member:
        if (link := self._links.get(member.id)) is None:
            return member
        version = link.report.version if link.report else member.version
        parting = _PARTINGS.get(link.parting)
        return replace(member, seen_at=link.heard_at, version=version, parting=parting)

    def remove(self, engine_id: str) -> None:
        self.members.remove(engine_id)
        if link := self._links.pop(engine_id, None):
            link.end(Parting.UNKNOWN)

    def save_sightings(self) -> None:
        """All in one commit, so that no engine can make the Hub sync at will."""
        seen = [self.as_last_seen(it) for it in self.members.all() if it.id in self._links]
        self.members.note_seen((it.seen_at or 0, it.version, it.parting, it.id) for it in seen)

    async def enrol(self, socket: WebSocket) -> None:
        await _close(socket, await _accept(socket) or await self._enrol(socket))

    async def hold(self, socket: WebSocket) -> None:
        await _close(socket, await _accept(socket) or await self._hold(socket))

    async def _enrol(self, socket: WebSocket) -> int | None:
        address = socket.client.host[:64] if socket.client else ""
        if (engine_id := self.members.invited_by(_presented(socket))) is None:
            with suppress(TooOftenError, AuditUnavailableError):  # strangers must not fill the disk
                self._refusals.spend("")
                self._audit.record("ENROLMENT_REFUSED", _AN_ENGINE, address=address)
            return Parting.UNKNOWN
        secret = secrets.token_urlsafe(32)
        try:
            self._audit.record("ENGINE_ENROLLED", _AN_ENGINE, engineId=engine_id, address=address)
            self.members.enrol(engine_id, digest_of(secret))
        except QuaylineError as error:
            log.error("%s", error.cause)
            return None
        with suppress(WebSocketDisconnect):
            welcome = Welcome(engine_id=engine_id, secret=secret)
            await socket.send_bytes(frames.encode(frames.WELCOME, welcome))
        return None

    async def _hold(self, socket: WebSocket) -> int | None:
        if (engine_id := self.members.id_of(_presented(socket))) is None:
            return Parting.UNKNOWN
        if earlier := self._links.get(engine_id):
            # The first keeps its place, so that a restored copy cannot take the original's calls.
            if earlier.is_open:
                return Parting.TAKEN
            is_recent = time.time() - earlier.heard_at < _SECONDS_BARRED
            if earlier.parting == Parting.MISBEHAVED and is_recent:
                return Parting.MISBEHAVED
        socket.state.guest.free_its_place()  # a fleet of any size must leave room for people
        link = self._links[engine_id] = Link(socket)
        await link.run(frames.encode(frames.WELCOME, Welcome(engine_id=engine_id)))
        if link.parting == Parting.MISBEHAVED:
            log.warning("engine %s broke the link's rules, and is barred for a minute", engine_id)
        return link.parting if link.parting in (Parting.UNKNOWN, Parting.MISBEHAVED) else None


def _presented(socket: WebSocket) -> str:
    return digest_of(socket.headers.get("authorization", "").removeprefix("Bearer "))


async def _accept(socket: WebSocket) -> Parting | None:
    """Even to refuse: an engine could not tell an HTTP refusal from one by a proxy on the way."""
    is_ours = frames.PROTOCOL in socket.scope["subprotocols"]
    await socket.accept(frames.PROTOCOL if is_ours else None)
    return None if is_ours else Parting.OTHER_PROTOCOL


async def _close(socket: WebSocket, parting: int | None) -> None:
    with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
        await asyncio.wait_for(socket.close(parting or 1000), 2)
