"""Takes each survey of the engine to its alerts' recipients."""

import asyncio
import logging
from collections.abc import Iterator
from typing import NamedTuple

from quayline.documents.alert import Alert, When
from quayline.errors import QuaylineError
from quayline.runtime.alerts.findings import Finding, find
from quayline.runtime.alerts.ledger import Incident, Ledger, News, mark_told
from quayline.runtime.alerts.memory import Memory
from quayline.runtime.alerts.notices import WEBHOOK, notice_of, recipients_of, send
from quayline.runtime.alerts.survey import Subject, Survey
from quayline.runtime.logs import current_channel
from quayline.runtime.resources import Resources

log = logging.getLogger(__name__)

_BUILT_IN = ""
"""The ledger of what is watched without any alert object."""
_FIRST_PAUSE = 15
_LONGEST_PAUSE = 600
_SECONDS_TO_FINISH = 5

_Route = tuple[str, str]
"""An alert's id, and one of its recipients."""


class _Setback(NamedTuple):
    cause: str
    time: float
    pause: float
    alert: Alert


class Watch:
    """It has no clock of its own."""

    def __init__(self, resources: Resources, url: str) -> None:
        self._resources = resources
        self._url = url
        self._memory = Memory(resources.store)
        self._sending: dict[_Route, asyncio.Task[None]] = {}
        self._setbacks: dict[_Route, _Setback] = {}

    def current(self) -> list[Incident]:
        """Oldest first, and each once however many alerts have found it."""
        found: dict[str, Incident] = {}
        incidents = (each for ledger in self._memory.ledgers.values() for each in ledger.current)
        for incident in sorted(incidents, key=lambda each: each.since):
            found.setdefault(incident.finding.key, incident)
        return list(found.values())

    async def look(self, survey: Survey, now: float) -> None:
        """Notices leave in the background, so that a hung server delays no other."""
        history, ledgers = self._memory.history, self._memory.ledgers
        history.note(survey, now)
        unknown = {each.subject for each in survey.channels if not each.is_known}
        for name in ledgers.keys() - {_BUILT_IN, *(each.alert.id for each in survey.watchers)}:
            del ledgers[name]
        own = list(self._troubles_of_alerts(survey))
        usual = [*find(When(), lambda _: True, survey, history, now), *own]
        before = self.current()
        ledgers[_BUILT_IN].update(usual, unknown, (), now)
        for watcher in survey.watchers:
            alert, ledger = watcher.alert, ledgers[watcher.alert.id]
            ledger.incidents = [it for it in ledger.incidents if watcher.sees(it.finding.subject)]
            findings = [
                *find(alert.when, watcher.sees, survey, history, now),
                *(each for each in own if watcher.sees(each.subject)),
            ]
            ledger.update(findings, unknown, recipients_of(alert), now)
            self._send_news(alert, ledger, now)
        _log_changes(before, self.current())
        await self._memory.save()

    async def finish(self) -> None:
        """Wait for the notices that are on their way, within reason."""
        if tasks := list(self._sending.values()):
            await asyncio.wait(tasks, timeout=_SECONDS_TO_FINISH)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _troubles_of_alerts(self, survey: Survey) -> Iterator[Finding]:
        for subject, cause in survey.unfit.items():
            yield Finding("alert", subject, "", cause)
        setbacks, self._setbacks = self._setbacks, {}
        for alert in (each.alert for each in survey.watchers):
            for recipient in recipients_of(alert):
                if setback := setbacks.get((alert.id, recipient)):
                    self._setbacks[alert.id, recipient] = setback
                    yield _unreachable(alert, recipient, setback.cause)

    def _send_news(self, alert: Alert, ledger: Ledger, now: float) -> None:
        for recipient in recipients_of(alert):
            route = alert.id, recipient
            setback = self._setbacks.get(route)
            must_wait = setback and setback.alert == alert and now < setback.time + setback.pause
            if route in self._sending or must_wait:
                continue
            news = ledger.news_for(recipient, alert.remind_minutes, now)
            # Nobody needs to hear, once they can be reached again, that they could not be.
            moot = _unreachable(alert, recipient, "").key
            mark_told([each for each in news if each.finding.key == moot], recipient, now)
            if news := [each for each in news if each.finding.key != moot]:
                self._sending[route] = asyncio.create_task(self._send(news, alert, recipient, now))
            elif all(each.finding.key == moot for each in ledger.incidents):
                self._setbacks.pop(route, None)

    async def _send(self, news: list[News], alert: Alert, recipient: str, now: float) -> None:
        route = alert.id, recipient
        try:
            await send(notice_of(news), alert, recipient, self._resources, self._url)
        except Exception as error:
            if not isinstance(error, QuaylineError):
                log.exception("alert %s failed", alert.id)
            cause = str(error) if isinstance(error, QuaylineError) else "see the engine's log"
            last = self._setbacks.get(route)
            pause = min(last.pause * 2, _LONGEST_PAUSE) if last else _FIRST_PAUSE
            self._setbacks[route] = _Setback(cause, now, pause, alert)
        else:
            self._setbacks.pop(route, None)
            mark_told(news, recipient, now)
            await self._memory.save()
        finally:
            del self._sending[route]


def _unreachable(alert: Alert, recipient: str, cause: str) -> Finding:
    """An address may come from a variable that is content, so it is not named."""
    way = WEBHOOK if recipient == WEBHOOK else "email"
    text = f"a notice by {way} cannot be sent: {cause}"
    return Finding("alert", Subject("alert", alert.id, alert.zone), way, text)


def _log_changes(before: list[Incident], after: list[Incident]) -> None:
    old, new = ({each.finding.key: each.finding for each in some} for some in (before, after))
    for key in sorted(old.keys() ^ new.keys()):
        finding = new.get(key) or old[key]
        token = current_channel.set(finding.subject.id if finding.subject.kind == "channel" else "")
        if key in new:
            log.warning("alert raised for %s", finding.sentence)
        else:
            log.info("alert cleared for %s", finding.sentence)
        current_channel.reset(token)
