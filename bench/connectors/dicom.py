"""One association for each load: from storescu, and to storescp."""

import io
import socket
import threading
from collections.abc import Sequence
from typing import ClassVar

import pydicom
from pynetdicom import AE, evt

from bench.connectors.cases import LARGE, SMALL, Case, In, Job, Out
from tests.support.dicom_peers import StoreScp, image, storescu
from tests.support.engine import free_port

_CLASS, _SYNTAX = pydicom.uid.SecondaryCaptureImageStorage, pydicom.uid.ExplicitVRLittleEndian
_NO_DELAY = (
    evt.EVT_CONN_OPEN,
    lambda event: event.assoc.dul.socket.socket.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    ),
)


class _Images(Case):
    channel_keys: ClassVar = {"format": "dicom"}
    loads: ClassVar = {"small": (SMALL, 200), "large": (LARGE, 60)}

    def message(self, number: int, size: int) -> bytes:
        return image(number, size)


class StoreScu(_Images, In):
    def start(self) -> None:
        self.settings = {"type": "dicom", "port": free_port()}

    def offer(self, messages: Sequence[bytes]) -> None:
        assert storescu(self.settings["port"], self.folder, messages).returncode == 0

    @staticmethod
    def bare(job: Job) -> None:
        def take(event: evt.Event) -> int:
            job.store.add([event.encoded_dataset()])
            return 0

        entity, done = AE(), threading.Event()
        entity.maximum_pdu_size = 128 * 1024
        entity.add_supported_context(_CLASS, _SYNTAX)
        handlers = [_NO_DELAY, (evt.EVT_C_STORE, take), (evt.EVT_RELEASED, lambda _: done.set())]
        address = "127.0.0.1", job.settings["port"]
        server = entity.start_server(address, block=False, evt_handlers=handlers)
        done.wait()
        server.shutdown()


class Archive(_Images, Out):
    def start(self) -> None:
        self.server = self.enter(StoreScp(self.folder))
        self.settings = {"type": "dicom", "port": self.server.port}

    def arrived(self) -> int:
        return len(self.server.paths)

    @staticmethod
    def bare(job: Job) -> None:
        entity = AE()
        entity.add_requested_context(_CLASS, _SYNTAX)
        association = entity.associate("127.0.0.1", job.settings["port"], evt_handlers=[_NO_DELAY])
        for message in job.store.queued():
            assert association.send_c_store(pydicom.dcmread(io.BytesIO(message))).Status == 0
        association.release()


CASES = [StoreScu, Archive]
