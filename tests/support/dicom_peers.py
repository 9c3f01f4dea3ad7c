"""DCMTK's programs as DICOM peers, and invented objects for them to carry."""

import io
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage

from tests.support.databases import program
from tests.support.engine import eventually, free_port

_ENVIRONMENT = os.environ | {"TCP_NODELAY": "1"}


def image(number, size=4000, syntax=ExplicitVRLittleEndian, sop_class=SecondaryCaptureImageStorage):
    """A Part 10 file whose SOP instance UID ends in the number."""
    data_set = Dataset()
    data_set.SOPClassUID, data_set.SOPInstanceUID = sop_class, f"2.25.1.{number}"
    data_set.PatientName, data_set.PatientID = "Okafor^Robin", "7"
    data_set.add_new("EncapsulatedDocument", "OB", b"xy" * (size // 2))
    data_set.file_meta = FileMetaDataset()
    data_set.file_meta.TransferSyntaxUID = syntax
    data_set.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def data_set_of(file):
    """The bytes after the meta information, whose length stands at offset 140 (PS3.10, 7.1)."""
    return file[144 + int.from_bytes(file[140:144], "little") :]


def dcmtk_program(name):
    """pynetdicom installs programs of the same names, so Debian's folder comes first."""
    path = program(name, "/usr/bin", "/opt/homebrew/bin", "/usr/local/bin")
    return program(f"DCMTK's {name}") if Path(path).is_relative_to(sys.prefix + "/bin") else path


def dcmtk(name, *arguments):
    return subprocess.run(
        [dcmtk_program(name), *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        env=_ENVIRONMENT,
        check=False,
    )


def storescu(port, folder, files, *options):
    paths = [folder / f"sent-{index}.dcm" for index in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        path.write_bytes(file)
    return dcmtk("storescu", "-v", "--required", *options, "127.0.0.1", port, *paths)


class StoreScp:
    """Keeps each object's bytes as they came. DCMTK cannot be told to listen on loopback alone."""

    def __init__(self, folder, *options):
        self.port = free_port()
        self._folder = folder / f"storescp-{self.port}"
        self._folder.mkdir()
        self._log = folder / f"storescp-{self.port}.log"
        self._options = ["-v", "--bit-preserving", "--unique-filenames", *map(str, options)]

    def __enter__(self):
        command = [dcmtk_program("storescp"), *self._options, "-od", self._folder, str(self.port)]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, env=_ENVIRONMENT)
        eventually(self._answers)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def paths(self):
        """Oldest first. A unique name ends in a counter."""
        return sorted(self._folder.iterdir(), key=lambda path: int(path.name.rpartition(".")[2]))

    @property
    def files(self):
        return [path.read_bytes() for path in self.paths]

    def _answers(self):
        assert self._process.poll() is None, self.log
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
