"""Senders that keep a channel busy, and remember what it acknowledged."""

import threading
from contextlib import suppress
from itertools import count

from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.peers import Sender, code_of


class Load:
    """Control ids are `SENDER-NUMBER`. A sender ends when the engine hangs up or refuses."""

    def __init__(self, document, senders=3, padding=0):
        self.acknowledged = []
        self._ending = threading.Event()
        self._threads = [
            threading.Thread(target=self._send, args=[document, name, b"x" * padding])
            for name in range(senders)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._ending.set()
        for thread in self._threads:
            thread.join()

    def goes_on(self, more=50):
        wanted = len(self.acknowledged) + more
        eventually(lambda: len(self.acknowledged) >= wanted)

    def _send(self, document, name, padding):
        with suppress(OSError, StopIteration), Sender(document) as sender:
            for control_id in (f"{name}-{number}" for number in count()):
                message = admission(control_id) + b"NTE|1||" + padding + b"\r"
                if self._ending.wait(0.002) or code_of(sender.send(message)) != "AA":
                    return
                self.acknowledged.append(control_id)
