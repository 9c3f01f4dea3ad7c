"""One alert's incidents, and what each of its recipients has yet to hear of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from quayline.runtime.alerts.findings import Finding
from quayline.runtime.alerts.history import SETTLING_SECONDS
from quayline.runtime.alerts.survey import Subject

Event = Literal["raised", "reminder", "cleared"]

_MOST_UNHEARD = 1000


@dataclass
class Incident:
    finding: Finding
    since: float
    ended: float | None = None
    told: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By recipient: when last, and at what gravity."""
    owed: list[str] | None = None
    """Once it is over for good: who has yet to hear that."""


class News(NamedTuple):
    event: Event
    incident: Incident
    finding: Finding
    """As it stood. The incident's moves on while a notice is on its way."""


@dataclass
class Ledger:
    incidents: list[Incident] = field(default_factory=list)

    @property
    def current(self) -> list[Incident]:
        return [each for each in self.incidents if each.ended is None]

    def update(
        self,
        findings: Iterable[Finding],
        unknown: Collection[Subject],
        recipients: Collection[str],
        now: float,
    ) -> None:
        """Nothing ends for the `unknown` subjects, which could not be looked at."""
        found = {each.key: each for each in findings}
        for incident in self.incidents:
            if incident.owed is not None:
                incident.owed = [each for each in incident.owed if each in recipients]
            elif finding := found.pop(incident.finding.key, None):
                incident.finding, incident.ended = finding, None
            elif incident.finding.subject not in unknown:
                incident.ended = incident.ended or now
                if now - incident.ended >= SETTLING_SECONDS:
                    incident.owed = list(recipients)
        unheard = [each for each in self.incidents if each.owed][-_MOST_UNHEARD:]
        going_on = [each for each in self.incidents if each.owed is None]
        self.incidents = [*unheard, *going_on, *(Incident(each, now) for each in found.values())]

    def news_for(self, recipient: str, remind_minutes: float | None, now: float) -> list[News]:
        """When one reminder is due all are given, so that they do not come one by one."""
        news = [
            News("cleared", each, each.finding)
            for each in self.incidents
            if recipient in (each.owed or ())
        ]
        known = []
        for each in self.current:
            if recipient in each.told and each.finding.gravity <= each.told[recipient][1]:
                known.append(each)
            else:
                news.append(News("raised", each, each.finding))
        earliest = min((each.told[recipient][0] for each in known), default=now)
        if remind_minutes and now - earliest >= remind_minutes * 60:
            news += [News("reminder", each, each.finding) for each in known]
        return news


def mark_told(news: Iterable[News], recipient: str, now: float) -> None:
    for event, incident, finding in news:
        incident.told[recipient] = now, finding.gravity
        if event == "cleared":
            incident.owed = [each for each in incident.owed or () if each != recipient]
