"""A TCP relay that stands for the network, and can cut or freeze it in mid-transfer."""

import select
import socket
import struct
import threading
from contextlib import suppress

from tests.support.engine import free_port


class Wire:
    """Callers connect to `port`, and reach `target`. It fails once `after` more bytes have passed.

    With `at_answer` it fails later, as the other end starts to answer those bytes.
    """

    def __init__(self, target):
        self.target = target
        self.port = free_port()
        self.failed = threading.Event()
        self._lock = threading.RLock()
        self._listener = None
        self._links = set()
        self._frozen = set()
        self._is_frozen = False
        self._failure = None
        self.mend()

    def cut(self, after=0, *, at_answer=False):
        """Resets every connection, and refuses new ones."""
        self._arm(self._cut, after, at_answer)

    def freeze(self, after=0, *, at_answer=False):
        """Connections stay open, and carry nothing ever again. Only their end gets through."""
        self._arm(self._freeze, after, at_answer)

    def mend(self):
        with self._lock:
            self._failure, self._is_frozen = None, False
            self.failed.clear()
            if self._listener is None:
                self._listener = socket.create_server(("127.0.0.1", self.port))
                threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def close(self):
        self.cut()

    def _arm(self, failure, after, at_answer):
        with self._lock:
            self._failure, self._left, self._at_answer = failure, after, at_answer
            if not after:
                self._fail()

    def _fail(self):
        failure, self._failure = self._failure, None
        failure()
        self.failed.set()

    def _freeze(self):
        self._is_frozen = True
        self._frozen |= self._links

    def _cut(self):
        self._frozen |= self._links
        for end in filter(None, [self._listener, *(end for link in self._links for end in link)]):
            with suppress(OSError):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                end.shutdown(socket.SHUT_RDWR)
        if self._listener:
            self._listener.close()
            self._listener = None

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                caller = listener.accept()[0]
                threading.Thread(target=self._serve, args=[caller], daemon=True).start()

    def _serve(self, caller):
        with suppress(OSError), caller, socket.create_connection(("127.0.0.1", self.target)) as far:
            link = caller, far
            with self._lock:
                if self._listener is None:
                    return
                self._links.add(link)
                if self._is_frozen:
                    self._frozen.add(link)
            try:
                self._relay(link)
            finally:
                with self._lock:
                    self._links.discard(link)

    def _relay(self, link):
        others = {link[0]: link[1], link[1]: link[0]}
        waiting = select.poll()
        for end in link:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            waiting.register(end, select.POLLIN)
        while others:
            ready = {descriptor for descriptor, _ in waiting.poll()}
            for end in [each for each in others if each.fileno() in ready]:
                if data := end.recv(1 << 16):
                    others[end].sendall(self._let_through(link, end, data))
                else:
                    waiting.unregister(end)
                    others.pop(end).shutdown(socket.SHUT_WR)

    def _let_through(self, link, speaker, data):
        with self._lock:
            if link in self._frozen:
                return b""
            if self._failure is None:
                return data
            if self._left > len(data):
                self._left -= len(data)
                return data
            if self._at_answer and self._left:
                self._left, self._speaker = 0, speaker
            if self._at_answer and speaker is self._speaker:
                return data
            with suppress(OSError):
                link[link[0] is speaker].sendall(data[: self._left])
            self._fail()
            return b""
