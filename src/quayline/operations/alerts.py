"""Shows the current alerts, and tries an alert's recipients."""

import asyncio
from dataclasses import dataclass

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.documents.alert import Alert
from quayline.errors import InvalidError, QuaylineError
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.runtime.alerts.notices import WEBHOOK, Notice, described, recipients_of, send
from quayline.runtime.alerts.survey import ENGINE, Subject

_TEST = Notice("Test", "This is a test. Alerts will reach you in the same way.")


@dataclass(frozen=True, kw_only=True)
class CurrentAlert(Declared):
    condition: str
    """idle, queue, held, errors, fault, disk, certificate or alert."""
    kind: str
    """Of what it is about: channel, connection, alert or engine."""
    id: str | None = None
    zone: str | None = None
    place: str | None = None
    text: str
    since: str


async def current_alerts(call: Call, channel_id: str | None) -> list[CurrentAlert]:
    """Those of the engine itself concern everyone."""

    def is_shown(subject: Subject) -> bool:
        if subject == ENGINE:
            return True
        if channel_id is not None and subject[:2] != ("channel", channel_id):
            return False
        # Its zone is that of the last survey, and it may since have been saved in another.
        saved = call.engine.configuration.objects.get(subject.kind, subject.id)
        return bool(call.viewable([saved or subject]))

    incidents = await call.engine.duties.watching.current() if call.engine.duties.watching else []
    return [CurrentAlert(**described(each)) for each in incidents if is_shown(each.finding.subject)]


@dataclass(frozen=True, kw_only=True)
class OnAlert(Arguments):
    alert_id: str

    def locate(self, call: Call) -> None:
        call.find("alert", self.alert_id)


@dataclass(frozen=True, kw_only=True)
class Attempt(Declared):
    recipient: str
    fault: str | None = None


@dataclass(frozen=True, kw_only=True)
class Attempts(Declared):
    attempts: list[Attempt]


@operation(Access.MANAGE, Right.MANAGE, Effect.ADDS, tool=False)
async def test_alert(call: Call, arguments: OnAlert) -> Attempts:
    """Sends a test notice to each of an alert's recipients."""
    engine = call.engine
    alert = engine.catalog.library.objects.get(("alert", arguments.alert_id))
    if not isinstance(alert, Alert):
        raise InvalidError("the alert fails its checks", remedy="save it again to see why")

    async def attempt(recipient: str) -> Attempt:
        name = "the webhook" if recipient == WEBHOOK else recipient
        try:
            await send(_TEST, alert, recipient, engine.resources, engine.url or "not running")
        except QuaylineError as error:
            return Attempt(recipient=name, fault=str(error))
        return Attempt(recipient=name)

    return Attempts(attempts=await asyncio.gather(*map(attempt, recipients_of(alert))))
