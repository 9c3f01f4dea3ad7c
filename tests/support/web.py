"""An HTTP or HTTPS server on loopback that answers as a test tells it to."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.support.engine import free_port


@dataclass
class Seen:
    method: str
    target: str
    """The path and query, as they were sent."""
    headers: Message
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Answer:
    status: int = 200
    body: object = b""
    """Bytes, text, a dict or list for JSON, or an iterator of bytes to stream."""
    headers: dict = field(default_factory=dict)


HANG = object()
HANG_UP = object()


class WebServer:
    """`on(path, *answers)` gives those in turn, and the last for ever. Other paths get a 404.

    An answer is an `Answer`, `HANG`, `HANG_UP`, or a function from `Seen` to one of those.
    """

    def __init__(self, context=None, port=None):
        self.seen = []
        self.connections = []
        self._answers = {}
        self._context = context
        self._stopping = threading.Event()
        # A port that the system picks may be one that an earlier test's channel still calls.
        self._server = _Server(("127.0.0.1", port or free_port()), _Handler)
        self._server.web = self
        self.port = self._server.server_port
        self.url = f"{'https' if context else 'http'}://127.0.0.1:{self.port}"

    def on(self, path, *answers):
        self._answers[path] = list(answers)

    def seen_at(self, path):
        return [each for each in self.seen if each.target.partition("?")[0] == path]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._server.shutdown()
        with suppress(OSError):  # a child that is just being started may hold it too
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._server.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _answer(self, seen):
        self.seen.append(seen)
        answers = self._answers.get(seen.target.partition("?")[0], [Answer(404)])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(seen) if callable(answer) else answer
        if answer is HANG:
            self._stopping.wait()
        return answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def finish_request(self, connection, address):
        with suppress(OSError):  # clients hang up on purpose
            if self.web._context:
                connection = self.web._context.wrap_socket(connection, server_side=True)
            self.web.connections.append(connection)
            with connection:
                super().finish_request(connection, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        target = self.requestline.split()[1]
        answer = self.server.web._answer(Seen(self.command, target, self.headers, body))
        if not isinstance(answer, Answer):
            self.close_connection = True
            return
        body, headers = answer.body, {}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        if isinstance(body, str):
            body = body.encode()
        if isinstance(body, bytes):
            body, headers = [body], headers | {"Content-Length": len(body)}
        else:
            headers["Connection"] = "close"
        self.send_response(answer.status)
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in body if self.command != "HEAD" else ():
            self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve  # noqa: N815

    def log_message(self, *_):
        pass
