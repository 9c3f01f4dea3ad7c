"""Puts news into words, and sends it by e-mail or to a webhook."""

import json
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from quayline.connections.base import Request
from quayline.documents.alert import Alert, Webhook
from quayline.documents.connection import WebServiceConnection
from quayline.runtime.alerts.ledger import Event, Incident, News
from quayline.runtime.resources import Resources

WEBHOOK = "webhook"

_HEADINGS: dict[Event, str] = {"raised": "Alert", "reminder": "Reminder", "cleared": "All clear"}
_LONGEST_SUBJECT = 150


@dataclass(frozen=True)
class Notice:
    subject: str
    text: str
    events: Sequence[dict[str, Any]] = ()


def recipients_of(alert: Alert) -> list[str]:
    return [*(alert.email.recipients if alert.email else ()), *[WEBHOOK] * bool(alert.webhook)]


def notice_of(news: Sequence[News]) -> Notice:
    ordered = sorted(news, key=lambda each: list(_HEADINGS).index(each.event))
    first = f"{_HEADINGS[ordered[0].event]}: {ordered[0].finding.sentence}"[:_LONGEST_SUBJECT]
    more = f" (and {len(news) - 1:,} more)" if len(news) > 1 else ""
    events = [{"event": each.event, **described(each.incident)} for each in ordered]
    return Notice(first + more, "\n\n".join(map(_paragraph, ordered)), events)


def described(incident: Incident) -> dict[str, Any]:
    finding = incident.finding
    facts = {
        "condition": finding.condition,
        **finding.subject._asdict(),
        "place": finding.place,
        "text": finding.sentence,
        "since": _as_text(incident.since),
        "ended": incident.ended and _as_text(incident.ended),
    }
    return {key: value for key, value in facts.items() if value}


async def send(
    notice: Notice, alert: Alert, recipient: str, resources: Resources, url: str
) -> None:
    """Raises `QuaylineError`."""
    engine = f"{socket.gethostname()} ({url})"
    text = f"{notice.text}\n\nFrom the alert {alert.id} of Quayline on {engine}."
    if alert.webhook and recipient == WEBHOOK:
        body = {"alert": alert.id, "engine": engine, "text": text, "events": notice.events}
        await _post(body, alert.webhook, alert.zone, resources)
    elif alert.email:
        await alert.email.send_text([recipient], f"[Quayline] {notice.subject}", text)


async def _post(body: dict[str, Any], hook: Webhook, zone: str, resources: Resources) -> None:
    connection = resources.environment.library.find(WebServiceConnection, hook.connection, zone)
    request = Request(
        method="POST",
        path=hook.path + (hook.secret_path.expose() if hook.secret_path else ""),
        headers={"Content-Type": "application/json"},
        body=json.dumps(body).encode(),
    )
    (await resources.client(connection).send(request)).require_success()


def _paragraph(news: News) -> str:
    since, ended = _as_text(news.incident.since), news.incident.ended
    span = f"From {since} to {_as_text(ended)}" if ended else f"Since {since}"
    return f"{_HEADINGS[news.event]}: {news.finding.sentence}\n{span}"


def _as_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
