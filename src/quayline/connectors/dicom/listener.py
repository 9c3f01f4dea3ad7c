"""The dicom source: a storage provider that reports success once an object is safe on disk."""

import asyncio
import logging
import select
import socket
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from io import BytesIO
from ssl import SSLContext, SSLSocket
from typing import Any, cast

from pydicom.dataset import Dataset
from pynetdicom import build_context, evt
from pynetdicom.association import Association
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.dsutils import encode_file_meta

from quayline.connections import ports
from quayline.connections.door import SECONDS_BETWEEN_LOOKS, Door, Guest, hang_up
from quayline.connections.threads import in_thread
from quayline.connectors.base import Inbox, Metadata, Receipt
from quayline.connectors.dicom import associations
from quayline.connectors.dicom.settings import DicomSourceSettings
from quayline.errors import InvalidError
from quayline.limits import Limits

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 5
_LONGEST_COMMAND = 64 * 1024
_SUCCESS = 0x0000
# PS3.4, table B.2-1, and PS3.7, annex C. A sender tries A700 again.
_OUT_OF_RESOURCES = 0xA700, "It cannot be stored now. Send it again later."
_FAILURES: dict[int | None, tuple[int, str]] = {
    None: (0xC000, "It cannot be read."),
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: (0xC001, "It is larger than limits.messageBytes."),
    HTTPStatus.SERVICE_UNAVAILABLE: _OUT_OF_RESOURCES,
}
_PROCESSING_FAILURE = 0x0110, "It is stored, but could not be processed."


class _Overflow(BytesIO):
    """Stands in for a data set that has outgrown the limit, and drops the rest of it."""

    def write(self, data: Any) -> int:
        return len(data)


class DicomListener:
    _loop: asyncio.AbstractEventLoop

    def __init__(self, settings: DicomSourceSettings, inbox: Inbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._context: SSLContext | None = None
        self._held = ExitStack()
        self._accepting: asyncio.Task[None] | None = None
        self._peers: dict[asyncio.Future[None], socket.socket] = {}
        self._storing: set[asyncio.Task[Any]] = set()
        entity = associations.new_entity(settings.ae_title or "QUAYLINE", settings.timeout_seconds)
        entity.require_called_aet = bool(settings.ae_title)
        entity.require_calling_aet = [title.strip() for title in settings.calling_ae_titles]
        entity.maximum_associations = settings.max_associations
        self._entity = entity
        # A second later than the library, which tells a silent sender why it is dropped.
        seconds = settings.timeout_seconds + 1
        self._door = Door(f"channel {inbox.channel_id}", self._limits, seconds_allowed=seconds)

    async def start(self) -> None:
        settings, self._loop = self._settings, asyncio.get_running_loop()
        if self._inbox.format.name not in ("dicom", "binary"):
            cause = f"DICOM objects cannot be read as {self._inbox.format.name}"
            raise InvalidError(cause, place="format", remedy="set it to dicom")
        self._context = await in_thread(settings.tls.context) if settings.tls else None
        folder = self._inbox.services.data_folder
        listening = await ports.listen(settings.host, settings.port, folder, self._held)
        self._accepting = asyncio.create_task(self._door.accept(listening, self._welcome))

    async def stop(self) -> None:
        if accepting := self._accepting:
            self._accepting = None
            accepting.cancel()
            await asyncio.wait([accepting])
            self._held.close()
        if self._storing:
            await asyncio.wait(self._storing, timeout=_SECONDS_TO_FINISH)
        if self._peers:  # the last answers are on their way through the library's threads
            await asyncio.wait(self._peers, timeout=0.2)
        for connection in self._peers.values():
            hang_up(connection)

    def _limits(self) -> Limits:
        """Each caller takes threads. Some room is left for those who are told to come back."""
        limits = self._inbox.format.limits
        most = min(2 * self._settings.max_associations + 8, limits.connections_per_listener)
        return replace(limits, connections_per_listener=most)

    def _welcome(self, guest: Guest) -> None:
        def forget(served: asyncio.Future[None]) -> None:
            guest.release()
            self._peers.pop(served).close()

        guest.socket.settimeout(self._settings.timeout_seconds)
        if self._context:
            guest.socket = self._context.wrap_socket(
                guest.socket, server_side=True, do_handshake_on_connect=False
            )
        served = in_thread(lambda: self._serve(guest))
        self._peers[served] = guest.socket
        served.add_done_callback(forget)

    def _serve(self, guest: Guest) -> None:
        with suppress(OSError, RuntimeError):  # the latter if no thread can be started
            if isinstance(guest.socket, SSLSocket):
                guest.socket.do_handshake()
            _await_first_byte(guest.socket)
            association, link = associations.associate(self._entity, "acceptor", guest.socket)
            link.on_data = partial(_keep_pace, guest, association)
            association.acceptor.supported_contexts = [build_context(associations.VERIFICATION)]
            association.bind(evt.EVT_PDU_RECV, self._watch_size)
            association.bind(evt.EVT_DIMSE_RECV, lambda _: guest.catch_up())
            association.bind(evt.EVT_C_STORE, self._on_store, [guest])
            association.start()
            association.join()
            association.dimse.message = None  # a cycle would keep half an object in memory

    def _watch_size(self, event: evt.Event) -> None:
        if message := event.assoc.dimse.message:
            if (
                message.data_set
                and message.data_set.tell() > self._inbox.format.limits.message_bytes
            ):
                message.data_set = _Overflow()
            if message.encoded_command_set.tell() > _LONGEST_COMMAND:
                event.assoc.abort()

    def _on_store(self, event: evt.Event, guest: Guest) -> Dataset:
        caller = event.assoc.requestor
        metadata = {
            "REMOTE_IP_ADDRESS": caller.address,
            "CALLING_AE_TITLE": caller.ae_title,
            "CALLED_AE_TITLE": getattr(caller.primitive, "called_ae_title", ""),
        }
        data_set, file = cast(C_STORE, event.request).DataSet, None
        if data_set and not isinstance(data_set, _Overflow):
            meta = event.file_meta
            meta.ImplementationClassUID = associations.IMPLEMENTATION
            meta.ImplementationVersionName = "QUAYLINE"
            file = b"".join([bytes(128), b"DICM", encode_file_meta(meta), data_set.getbuffer()])
        status = Dataset()
        try:
            with guest:
                storing = self._store(file, metadata)
                receipt = asyncio.run_coroutine_threadsafe(storing, self._loop).result()
        except Exception:
            log.exception("channel %s failed to store an object", self._inbox.channel_id)
            receipt = Receipt(False, None, HTTPStatus.SERVICE_UNAVAILABLE)
        guest.release()
        if receipt.accepted:
            status.Status = _SUCCESS
        else:
            status.Status, status.ErrorComment = _FAILURES.get(receipt.status, _PROCESSING_FAILURE)
        return status

    async def _store(self, file: bytes | None, metadata: Metadata) -> Receipt:
        limits = self._inbox.format.limits
        if not self._accepting:
            return Receipt(False, None, HTTPStatus.SERVICE_UNAVAILABLE)
        if file is None or len(file) > limits.message_bytes:
            return self._inbox.refuse(b"", limits.too_large())
        task = asyncio.create_task(self._inbox.receive([file], metadata))
        self._storing.add(task)
        task.add_done_callback(self._storing.discard)
        return (await task)[0]


def _await_first_byte(connection: socket.socket) -> None:
    """An association polls in two threads, and counts against `max_associations`."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    poll.poll()


def _keep_pace(guest: Guest, association: Association, new: int, in_pdu: int) -> None:
    guest.heard(new)
    message = association.dimse.message
    size = in_pdu + (message.data_set.tell() if message and message.data_set else 0)
    while not guest.may_hold(size):
        time.sleep(SECONDS_BETWEEN_LOOKS)
