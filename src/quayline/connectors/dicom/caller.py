"""The calling side of an association. Its methods block, and one thread at a time uses them."""

import socket
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from ssl import SSLContext
from typing import NamedTuple

from pydicom.uid import UID, ImplicitVRLittleEndian
from pynetdicom import build_context
from pynetdicom.ae import ApplicationEntity
from pynetdicom.association import Association
from pynetdicom.dimse_primitives import C_ECHO, C_STORE
from pynetdicom.pdu_primitives import A_ASSOCIATE

from quayline.connections import network
from quayline.connections.base import AwayError, RefusedError, Stage, away
from quayline.connections.door import hang_up
from quayline.connectors.dicom import associations
from quayline.connectors.dicom.objects import DicomObject, Kind
from quayline.connectors.dicom.settings import DicomDestinationSettings

_MOST_CONTEXTS = 128
# By source and reason. PS3.8, table 9-21.
_REJECTIONS = {
    (1, 3): ("the receiver does not know callingAeTitle", "have it registered there"),
    (1, 7): ("the receiver is not calledAeTitle", "check its spelling and letter case"),
}
_BUSY = "the receiver takes no more associations now", "wait for it, or raise its limit"
_REJECTED = "the receiver rejected the association", "check both AE titles, and see its log"
_ENDED = "the receiver ended the association", "check port and tls, and see its log"


class Status(NamedTuple):
    code: int
    comment: str


class Caller:
    def __init__(self, settings: DicomDestinationSettings) -> None:
        self._settings = settings
        self._connection: socket.socket | None = None
        self._open: tuple[Association, associations.Link] | None = None
        self._kinds: list[Kind] = []
        """Those that were sent lately, so that a mixed study needs only one association."""
        self._last_id = 0
        self._is_abandoned = False

    def echo(self) -> None:
        request = C_ECHO()
        request.AffectedSOPClassUID = UID(associations.VERIFICATION)
        try:
            status = self._ask(request, Kind(associations.VERIFICATION, ImplicitVRLittleEndian))
        except RefusedError:
            raise away("request", "the receiver does not offer C-ECHO", "ask its owner") from None
        finally:
            self.release()
        if status.code:
            cause = f"the receiver answered C-ECHO with the status {status.code:04X}"
            raise away("request", cause, "see its log")

    def store(self, sent: DicomObject) -> Status:
        """Raises `AwayError`, or `RefusedError` if the receiver does not take this kind."""
        request = C_STORE()
        request.AffectedSOPClassUID = UID(sent.kind.sop_class)
        request.AffectedSOPInstanceUID = UID(sent.instance)
        request.Priority = 0
        request.DataSet = BytesIO(sent.data_set)
        return self._ask(request, sent.kind)

    def release(self) -> None:
        try:
            if association := self._usable():
                association.acse.negotiate_release()
        finally:
            self._drop()

    def abandon(self) -> None:
        """From any thread: break off whatever is going on, for good."""
        self._is_abandoned = True
        if connection := self._connection:
            hang_up(connection)

    def _ask(self, request: C_ECHO | C_STORE, kind: Kind) -> Status:
        try:
            association = self._usable() if kind in self._kinds else None
            association = association or self._associate(kind)
            context_id = _context_id(association, kind)
            self._last_id = request.MessageID = self._last_id % 0xFFFF + 1
            association.dimse.send_msg(request, context_id)
            return self._await_status(association)
        except AwayError:
            self._drop()
            raise
        except RefusedError:
            self.release()  # it is asked afresh next time, since it may have been set up meanwhile
            raise

    def _await_status(self, association: Association) -> Status:
        """The time-out runs only once all is sent. Until then the socket's own applies."""
        while True:
            was_sending = not association.dul.to_provider_queue.empty()
            has_ended = not association.dul.is_alive()
            _, answer = association.dimse.get_msg(block=not has_ended)
            if answer or not was_sending or has_ended or self._has_broken(association):
                break
        if answer is None:
            raise self._failure("request")
        is_ours = answer.MessageIDBeingRespondedTo == self._last_id
        if not (is_ours and isinstance(answer, C_ECHO | C_STORE) and answer.Status is not None):
            raise away("request", "the receiver answered something else", "see its log")
        return Status(answer.Status, answer.ErrorComment or "")

    def _usable(self) -> Association | None:
        association = self._open[0] if self._open else None
        is_usable = association and association.is_established and not self._has_broken(association)
        return association if is_usable else None

    def _has_broken(self, association: Association) -> bool:
        """An abort, or the receiver's wish to release, waits in the library's queue."""
        return not association.dul.is_alive() or association.dul.peek_next_pdu() is not None

    def _associate(self, kind: Kind) -> Association:
        self.release()
        settings = self._settings
        self._kinds = [kind, *(each for each in self._kinds if each != kind)][:_MOST_CONTEXTS]
        contexts = [build_context(*each) for each in self._kinds]
        for number, context in enumerate(contexts):
            context.context_id = 2 * number + 1
        entity = associations.new_entity(settings.calling_ae_title, settings.timeout_seconds)
        association = self._connect(entity)
        association.acceptor.ae_title = settings.called_ae_title.strip()
        association.requestor.requested_contexts = contexts
        association.request()
        answer = association.acceptor.primitive
        if not isinstance(answer, A_ASSOCIATE):
            raise self._failure("signIn")
        if association.is_rejected:
            reason = (answer.result_source or 0, answer.diagnostic or 0)
            raise away("signIn", *_REJECTIONS.get(reason, _BUSY if reason[0] == 3 else _REJECTED))
        return association

    def _connect(self, entity: ApplicationEntity) -> Association:
        settings, context = self._settings, self._context
        stage: Stage = "connect"
        try:
            address = settings.host, settings.port
            self._connection = socket.create_connection(address, settings.timeout_seconds)
            if context:
                stage = "tls"
                self._connection = context.wrap_socket(self._connection, server_hostname=address[0])
            if self._is_abandoned:
                raise ConnectionAbortedError
            self._open = associations.associate(entity, "requestor", self._connection)
        except OSError as error:
            raise network.explain(error, stage) or network.lost(stage) from None
        return self._open[0]

    @cached_property
    def _context(self) -> SSLContext | None:
        return self._settings.tls.context() if self._settings.tls else None

    def _failure(self, stage: Stage) -> AwayError:
        assert self._open
        association, link = self._open
        if link.failure and (explained := network.explain(link.failure, stage)):
            return explained
        has_ended = link.has_ended or association.dul.peek_next_pdu() is not None
        return away(stage, *_ENDED) if has_ended else network.timed_out(stage)

    def _drop(self) -> None:
        if self._connection:
            hang_up(self._connection)
            if self._open:
                self._open[0].dul.kill_dul()
                with suppress(RuntimeError):  # it never started
                    self._open[0].dul.join()
            self._connection.close()
        self._connection = self._open = None


def _context_id(association: Association, kind: Kind) -> int:
    for context in association.accepted_contexts:
        if (context.abstract_syntax, *context.transfer_syntax) == kind and context.context_id:
            return context.context_id
    raise RefusedError("the receiver does not take this storage class in this transfer syntax")
