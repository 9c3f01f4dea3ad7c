"""Every kind of listener, with the bytes that a caller sends it. No code is the engine's."""

import json
import re
import socket
import ssl
import struct
from contextlib import suppress
from functools import cache
from math import inf
from urllib.parse import urlsplit

from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage

from tests.support.certificates import Authority
from tests.support.channels import channel
from tests.support.dicom_peers import data_set_of, image
from tests.support.engine import free_port
from tests.support.hl7 import admission
from tests.support.instruments import ACK, ENQ, frame


@cache
def _identity():
    return Authority().issue().settings


class Listener:
    """`wire(size)` is a whole message of about that size, as it is sent."""

    format = "hl7"
    answer = re.compile(rb"MSA\|(A.)")
    accepted = b"AA"
    channel_id = None
    control_id = "1"
    largest = inf
    """Beside limits.messageBytes."""

    def __init__(self, engine, is_tls=False):
        self.engine, self.is_tls, self.port = engine, is_tls, free_port()
        source = self.source() | {"port": self.port} | ({"tls": _identity()} if is_tls else {})
        engine.deploy(document := channel(source=source, format=self.format))
        self.channel_id = document["id"]
        self.name = f"channel {self.channel_id}"

    def knock(self):
        """A connection on which nothing has been said."""
        return socket.create_connection(("127.0.0.1", self.port), 60)

    def connect(self):
        """One that is ready for a message."""
        connection = self.knock()
        if self.is_tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            connection = context.wrap_socket(connection)
        try:
            self.greet(connection)
        except OSError:
            connection.close()
            raise
        return connection

    def greet(self, connection):
        pass

    def body(self, size):
        return (admission(self.control_id) + b"NTE|1||").ljust(size - 1, b"x") + b"\r"

    def verdict(self, connection):
        heard = b""
        while not (found := self.answer.search(heard)):
            if not (data := connection.recv(65536)):
                raise ConnectionResetError
            heard += data
        return found[1]

    def serves(self, size=1000):
        with suppress(OSError), self.connect() as connection:
            connection.sendall(self.wire(size))
            return self.verdict(connection) == self.accepted
        return False


class Mllp(Listener):
    refused = b"AR"

    def source(self):
        return {"type": "mllp"}

    def wire(self, size):
        return b"\x0b" + self.body(size) + b"\x1c\r"


class TcpMarkers(Mllp):
    def source(self):
        return {"type": "tcp", "startBytes": "02", "endBytes": "03"}

    def wire(self, size):
        return b"\x02" + self.body(size) + b"\x03"


class TcpBinary(Mllp):
    def source(self):
        return {"type": "tcp", "lengthPrefix": "binary", "lengthBytes": 4}

    def wire(self, size):
        return size.to_bytes(4) + self.body(size)


class TcpAscii(Mllp):
    def source(self):
        return {"type": "tcp", "lengthPrefix": "ascii", "lengthBytes": 10}

    def wire(self, size):
        return b"%010d" % size + self.body(size)


class TcpBcd(Mllp):
    def source(self):
        return {"type": "tcp", "lengthPrefix": "bcd", "lengthBytes": 5}

    def wire(self, size):
        return bytes.fromhex(f"{size:010}") + self.body(size)


class Astm(Listener):
    answer, accepted, refused = re.compile(rb"([\x06\x15])"), ACK, b"\x15"

    def source(self):
        return {"type": "astm"}

    def greet(self, connection):
        connection.sendall(ENQ)
        self.verdict(connection)

    def wire(self, size):
        return frame(1, self.body(size))


class Http(Listener):
    answer, accepted, refused = re.compile(rb"HTTP/1\.[01] (\d{3})"), b"200", b"413"
    path, headers = "/", ""

    def source(self):
        return {"type": "http"}

    def wire(self, size):
        """In a chunk, so that the listener cannot tell the size from the headers."""
        head = f"POST {self.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nTransfer-Encoding: chunked\r\n"
        body = self.body(size)
        return f"{head}{self.headers}\r\n{len(body):x}\r\n".encode() + body + b"\r\n0\r\n\r\n"


class Rest(Http):
    """The own port of an engine or a Hub."""

    name, path, audience = "the HTTP port", "/api/list_zones", "api"

    def __init__(self, engine):
        self.engine, address = engine, urlsplit(engine.url)
        self.port, self.is_tls = address.port, address.scheme == "https"
        self.headers = (
            f"Authorization: Bearer {engine.token(audience=self.audience)}\r\n"
            "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        )

    def body(self, size):
        return b"{}".ljust(size)


class Mcp(Rest):
    path, audience = "/mcp", "mcp"
    largest = 4 << 20

    def body(self, size):
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        return json.dumps(request).encode().ljust(size)


class Dicom(Listener):
    """PS3.8, section 9.3, and PS3.7, section 9.3.1."""

    format = "dicom"
    answer = re.compile(rb"\0\0\0\x09\x02\0\0\0(..)", re.DOTALL)
    accepted, refused = b"\0\0", b"\x01\xc0"

    def source(self):
        return {"type": "dicom", "maxAssociations": 42}

    def greet(self, connection):
        def item(kind, value):
            return struct.pack(">BxH", kind, len(value)) + value

        syntaxes = item(0x30, SecondaryCaptureImageStorage.encode())
        syntaxes += item(0x40, ExplicitVRLittleEndian.encode())
        request = struct.pack(">H2x16s16s32x", 1, b"ENGINE".ljust(16), b"TEST".ljust(16))
        request += item(0x10, b"1.2.840.10008.3.1.1.1") + item(0x20, b"\1\0\0\0" + syntaxes)
        request += item(0x50, item(0x51, (16384).to_bytes(4)) + item(0x52, b"2.25.1"))
        connection.sendall(struct.pack(">BxI", 1, len(request)) + request)
        if not connection.recv(65536).startswith(b"\x02"):
            raise ConnectionRefusedError

    def wire(self, size):
        def element(number, value):
            return struct.pack("<HHI", 0, number, len(value)) + value

        def pdu(flags, value):
            return struct.pack(">BxIIBB", 4, len(value) + 6, len(value) + 2, 1, flags) + value

        command = element(0x0002, SecondaryCaptureImageStorage.encode() + b"\0")
        for number, value in ((0x0100, 1), (0x0110, 1), (0x0700, 0), (0x0800, 0)):
            command += element(number, struct.pack("<H", value))
        command += element(0x1000, b"2.25.1.1")
        data, step = data_set_of(image(1, size - 600)), 100_000
        pieces = (
            pdu(2 * (at + step >= len(data)), data[at : at + step])
            for at in range(0, len(data), step)
        )
        return pdu(3, element(0, struct.pack("<I", len(command))) + command) + b"".join(pieces)


_SOURCES = {
    "mllp": Mllp,
    "tcp-markers": TcpMarkers,
    "tcp-binary": TcpBinary,
    "tcp-ascii": TcpAscii,
    "tcp-bcd": TcpBcd,
    "astm": Astm,
    "http": Http,
    "dicom": Dicom,
}
SOURCES = [*_SOURCES, *(f"{name}+tls" for name in _SOURCES)]


def listener_on(engine, name):
    """One of `SOURCES`, or rest or mcp."""
    if name in ("rest", "mcp"):
        return (Rest if name == "rest" else Mcp)(engine)
    return _SOURCES[name.removesuffix("+tls")](engine, name.endswith("+tls"))
