import io

import pydicom

from tests.support.connector_cases import TIMEOUT_SECONDS, DestinationPeer, SourcePeer
from tests.support.dicom_peers import StoreScp, data_set_of, dcmtk_program, image, storescu
from tests.support.engine import free_port


class _Images:
    channel_keys = {"format": "dicom"}  # noqa: RUF012

    def message(self, number):
        return image(number)

    def number_of(self, arrived):
        number = int(pydicom.dcmread(io.BytesIO(arrived)).SOPInstanceUID.rpartition(".")[2])
        assert data_set_of(arrived) == data_set_of(image(number))
        return number


class StoreScu(_Images, SourcePeer):
    is_watched = False
    stages_when_down = ()

    def start(self):
        dcmtk_program("storescu")
        self.settings = {"type": "dicom", "port": free_port(), "timeoutSeconds": TIMEOUT_SECONDS}
        self.port = self.via(self.settings["port"])

    def offer(self, number):
        """In a hang, the listener's time-out ends the call."""
        said = storescu(self.port, self.folder, [image(number)]).stdout
        if "Store Response (Success)" not in said:
            raise ConnectionError if "Sending Store Request" in said else ConnectionRefusedError


class Archive(_Images, DestinationPeer):
    def start(self):
        self.server = self.enter(StoreScp(self.folder))
        port = self.via(self.server.port)
        self.settings = {"type": "dicom", "port": port, "timeoutSeconds": TIMEOUT_SECONDS}

    def arrived(self):
        """storescp writes while it receives, and removes what was cut short."""
        whole = len(data_set_of(image(1)))
        return [file for file in self.server.files if len(data_set_of(file)) >= whole]


PEERS = [StoreScu, Archive]
