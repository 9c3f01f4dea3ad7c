"""The dicom destination: sends each object as it is, and says what the receiver's status means."""

import asyncio
import json
import re

from quayline.connections.base import RefusedError
from quayline.connections.threads import in_thread
from quayline.connectors.base import Delivered, Outgoing, Rejected, Result, Transient
from quayline.connectors.dicom.caller import Caller, Status
from quayline.connectors.dicom.objects import read_object
from quayline.connectors.dicom.settings import DicomDestinationSettings
from quayline.limits import Limits

_IDLE_SECONDS = 2
"""Many archives take the end of an association for the end of a study."""
_SECONDS_TO_RELEASE = 2
# PS3.7, annex C, and PS3.4, table B.2-1.
_STORED = re.compile("0000|0001|0107|0116|B...")
_OUTAGES = {
    "A7..|0213": "the receiver is out of resources",
    "0124": "the receiver does not authorise us",
}
_NOT_SUPPORTED = 0x0122


class DicomSender:
    def __init__(self, settings: DicomDestinationSettings, limits: Limits) -> None:
        self._settings = settings
        self._limits = limits
        self._timer: asyncio.TimerHandle | None = None
        self._releasing: asyncio.Future[None] | None = None
        self._caller = Caller(settings)

    async def send(self, outgoing: Outgoing) -> Result:
        if self._timer:
            self._timer.cancel()
        if self._releasing:
            await asyncio.wait([self._releasing])
            self._releasing = None
        caller, file = self._caller, outgoing.body
        try:
            return _judge(await in_thread(lambda: caller.store(read_object(file, self._limits))))
        except RefusedError as refusal:
            return _judge(Status(_NOT_SUPPORTED, refusal.cause))
        except asyncio.CancelledError:
            caller.abandon()
            self._caller = Caller(self._settings)
            raise
        finally:
            self._timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._release)

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        try:
            await asyncio.wait([self._release()], timeout=_SECONDS_TO_RELEASE)
        finally:
            self._caller.abandon()

    def _release(self) -> asyncio.Future[None]:
        self._releasing = self._releasing or in_thread(self._caller.release)
        return self._releasing


def _judge(status: Status) -> Result:
    code = f"{status.code:04X}"
    response = json.dumps({"status": code, "comment": status.comment}).encode()
    if _STORED.fullmatch(code):
        return Delivered(response)
    for pattern, cause in _OUTAGES.items():
        if re.fullmatch(pattern, code):
            return Transient(f"{cause} (status {code})")
    return Rejected(response, error_code=code)
