"""Runs a pynetdicom association on a socket of ours, quietly and within limits.

Its own sockets wait for ever, read a PDU of any length, and fail on a descriptor above 1,023.
Replacing them touches its internals, so its version is pinned.
"""

import logging
import select
import socket
import ssl
import warnings
from collections.abc import Callable
from typing import Any, Literal

from pydicom.uid import UID
from pynetdicom import _config
from pynetdicom.ae import ApplicationEntity
from pynetdicom.association import Association
from pynetdicom.transport import T_CONNECT, AddressInformation, AssociationSocket

from quayline import system
from quayline.connections.door import hang_up
from quayline.formats.dicom.files import IMPLEMENTATION_UID

# Both libraries quote the values of elements in their logs and warnings.
for _name in ("pydicom", "pynetdicom"):
    logging.getLogger(_name).propagate = False
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)
warnings.filterwarnings("ignore", module=r"py(net)?dicom\b")
_config.LOG_HANDLER_LEVEL = "none"
_config.UNRESTRICTED_STORAGE_SERVICE = True

VERIFICATION = "1.2.840.10008.1.1"
IMPLEMENTATION = UID(IMPLEMENTATION_UID.decode())
_OFFERED_PDU_BYTES = 128 * 1024
_LONGEST_PDU = 16 * 1024 * 1024
"""Some peers send more than was offered."""
_CHUNK = 256 * 1024


def new_entity(title: str, seconds: float) -> ApplicationEntity:
    entity = ApplicationEntity(title.strip())
    entity.acse_timeout = entity.dimse_timeout = entity.network_timeout = seconds
    return entity


def associate(
    entity: ApplicationEntity, role: Literal["requestor", "acceptor"], connection: socket.socket
) -> tuple[Association, "Link"]:
    """The association has yet to be negotiated."""
    association = Association(entity, role)
    association.dul.daemon = True
    ours, theirs = association.requestor, association.acceptor
    if association.is_acceptor:
        ours, theirs = theirs, ours
    ours.ae_title, ours.maximum_length = entity.ae_title, _OFFERED_PDU_BYTES
    ours.implementation_class_uid, ours.implementation_version_name = IMPLEMENTATION, "QUAYLINE"
    ours.address_info = AddressInformation(*connection.getsockname()[:2])
    theirs.address_info = AddressInformation(*connection.getpeername()[:2])
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    system.keep_alive(connection)
    association.set_socket(link := Link(association, connection))
    return association, link


class Link(AssociationSocket):
    def __init__(self, association: Association, connection: socket.socket) -> None:
        self.failure: OSError | None = None
        """The library keeps the reason to itself."""
        self.has_ended = False
        """By the peer."""
        self.on_data: Callable[[int, int], None] = lambda new, in_all: None
        """Told of each piece of a PDU. No more is read until it returns."""
        self._connection = connection
        self._poll = select.poll()
        self._poll.register(connection, select.POLLIN)
        if association.is_acceptor:
            super().__init__(association, client_socket=connection)
        else:
            super().__init__(association, address=association.requestor.address_info)

    def _create_socket(self, address: Any) -> socket.socket:
        return self._connection

    def connect(self, primitive: T_CONNECT) -> None:
        self._is_connected, primitive.result = True, "Evt2"  # PS3.8: transport is confirmed
        self.provider_queue.put(primitive)
        self._ready.set()

    def _shutdown_socket(self) -> None:
        hang_up(self._connection)

    @property
    def ready(self) -> bool:
        if not self._is_connected:
            return False
        # A sender that does not wait for its answers must not fill our memory.
        if self.assoc.is_established and not self.assoc.dimse.msg_queue.empty():
            return False
        is_pending = isinstance(self._connection, ssl.SSLSocket) and self._connection.pending()
        return bool(is_pending or self._poll.poll(0))

    def recv(self, nr_bytes: int) -> bytearray:
        data = bytearray()
        try:
            if nr_bytes > _LONGEST_PDU:
                raise ConnectionAbortedError
            while len(data) < nr_bytes:
                if not (chunk := self._connection.recv(min(nr_bytes - len(data), _CHUNK))):
                    self.has_ended = True
                    break
                data += chunk
                self.on_data(len(chunk), len(data))
        except OSError as error:
            self.failure = self.failure or error
            raise
        return data

    def send(self, bytestream: bytes) -> None:
        try:
            for start in range(0, len(bytestream), _CHUNK):
                self._connection.sendall(bytestream[start : start + _CHUNK])
        except OSError as error:
            if not self.failure:
                self.failure = error
                hang_up(self._connection)
                self.event_queue.put("Evt17")  # PS3.8: transport is closed
