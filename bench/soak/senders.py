"""Four systems that send at a steady pace, and enter in the ledger what must come of it."""

import json
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import apsw

from bench.soak.ledger import Account, name_in
from tests.support.hl7 import admission
from tests.support.peers import RetryingSender

PATIENTS = 7

_CLAIM = (
    "ISA*00*          *00*          *ZZ*ELMFIELD       *ZZ*PAYERONE       "
    "*260314*0915*^*00501*{number:09}*0*T*:~"
    "GS*HC*ELMFIELD*PAYERONE*20260314*0915*17*X*005010X222A1~ST*837*0001*005010X222A1~"
    "CLM*soak-claims-{number}*{amount}***11:B:1~SE*3*0001~GE*1*17~IEA*1*{number:09}~"
)


@contextmanager
def registry_in(folder: Path) -> Iterator[apsw.Connection]:
    with closing(apsw.Connection(str(folder / "registry.db"))) as database:
        database.set_busy_timeout(60_000)
        yield database


class Sender(threading.Thread):
    """Offers each message until it is taken, as a real one does."""

    pause = 0.05

    def __init__(self, accounts: dict[str, Account], folder: Path, port: int = 0) -> None:
        super().__init__(daemon=True)
        self.taken = self.refused = 0
        self.latest = b""
        """The last message that was taken."""
        self.is_held = False
        self.ending = threading.Event()
        self._accounts, self._folder, self._port = accounts, folder, port

    def run(self) -> None:
        while not self.ending.wait(self.pause):
            if self.is_held:
                continue
            message = self._enter(self.taken)
            while not self._is_taken(message):
                self.refused += 1
                if self.ending.wait(self.pause):
                    return
            self.latest = message
            self.taken += 1

    def _is_taken(self, message: bytes) -> bool:
        try:
            self._offer(message)
        except ConnectionRefusedError:
            return False
        except (OSError, HTTPException):
            for account in self._accounts.values():
                account.note_resend(name_in(message))
            return False
        return True

    def _enter(self, number: int) -> bytes:
        raise NotImplementedError

    def _offer(self, message: bytes) -> None:
        raise NotImplementedError


class Admissions(Sender):
    pause = 0.02

    def run(self) -> None:
        with RetryingSender(self._port, 120) as self._link:
            super().run()

    def _enter(self, number: int) -> bytes:
        patient, is_unfit = str(number % PATIENTS), number % 50 == 9
        message = admission(f"soak-adt-{number}", "Unfit" if is_unfit else "Ñandú", patient=patient)
        message += b"NTE|1||" + b"long " * (4000 if number % 100 == 3 else 20) + b"note\r"
        if is_unfit:
            self._accounts["error queue"].expect(message)
        else:
            self._accounts["lab"].expect(mapped := message.replace(b"ENGINE", b"LAB"), patient)
            self._accounts["archive"].expect(mapped)
        return message

    def _offer(self, message: bytes) -> None:
        self._link.send(message)


class Claims(Sender):
    def _enter(self, number: int) -> bytes:
        self._accounts["claims"].expect(_CLAIM.format(number=number, amount=99).encode())
        return _CLAIM.format(number=number, amount=120).encode()

    def _offer(self, message: bytes) -> None:
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=120)) as connection:
            connection.request("POST", "/", message)
            if connection.getresponse().status != 200:
                raise ConnectionError


class Orders(Sender):
    def _enter(self, number: int) -> bytes:
        row = {"id": number, "name": f"soak-orders-{number}"}
        self._accounts["portal"].expect(json.dumps(row | {"test": "SODIUM"}).encode())
        return json.dumps(row | {"test": "sodium"}).encode()

    def _offer(self, message: bytes) -> None:
        with registry_in(self._folder) as database:
            database.execute(
                "INSERT INTO orders VALUES (:id, :name, :test, 0)", json.loads(message)
            )


class Results(Sender):
    pause = 0.2

    def _enter(self, number: int) -> bytes:
        rows = [b"soak-results-%d,%d" % (3 * number + row, number) for row in range(3)]
        for row in rows:
            self._accounts["registry"].expect(row)
        return b"\r\n".join([b"name,value", *rows, b""])

    def _offer(self, message: bytes) -> None:
        unfinished = self._folder / "results" / "next.part"
        unfinished.write_bytes(message)
        unfinished.rename(unfinished.with_name(f"{self.taken}.csv"))
