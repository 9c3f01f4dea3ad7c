"""When to tell whom that something is wrong."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from annotated_types import Ge, Interval

from quayline.connectors.email.mailboxes import read_mailboxes
from quayline.connectors.email.smtp import SmtpSettings
from quayline.content import Secret
from quayline.declarations import Checked, Declared
from quayline.documents.base import Document
from quayline.documents.hours import Hours
from quayline.errors import InvalidError

Minutes = Annotated[float, Interval(gt=0, le=366 * 24 * 60)]
Count = Annotated[int, Ge(1)]


@dataclass(frozen=True, kw_only=True)
class Idle(Hours):
    """A channel receives nothing. Only time within the stated hours counts."""

    minutes: Minutes
    """How long a silence is too long."""


@dataclass(frozen=True, kw_only=True)
class When(Declared):
    """Each of these is watched unless it is off (null)."""

    idle: Idle | None = None
    queue_depth: Count | None = None
    """This many messages wait in one queue."""
    queue_minutes: Minutes | None = 15
    """A queue's first message has waited this long. A held queue is told of at once."""
    errors: Count | None = 1
    """This many messages are in a channel's error queue."""
    fault_minutes: Minutes | None = 1
    """A fault has kept a channel, or one of its scheduled scripts, from working for this long."""
    disk_free_percent: Annotated[float, Interval(gt=0, le=100)] | None = 10
    """Less than this much of the data folder's disk is free."""
    certificate_days: Annotated[float, Interval(gt=0, le=3660)] | None = 30
    """A certificate expires within this many days."""


@dataclass(frozen=True, kw_only=True)
class AlertEmail(SmtpSettings):
    to: tuple[Annotated[str, Checked(read_mailboxes)], ...]
    """The recipients. Each gets an e-mail of their own."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= len(self.recipients) <= 50:
            raise InvalidError("there must be 1 to 50 addresses", place="to")

    @property
    def recipients(self) -> list[str]:
        mailboxes = read_mailboxes(",".join(self.to))
        return list(dict.fromkeys(each.address for each in mailboxes))


@dataclass(frozen=True, kw_only=True)
class Webhook(Declared):
    """Posts JSON."""

    connection: Annotated[str, Checked("webService")]
    """A web service connection."""
    path: str = ""
    """Goes after the connection's URL."""
    secret_path: Secret | None = None
    """Goes after path, for a service whose address is its password."""


@dataclass(frozen=True, kw_only=True)
class Alert(Document):
    """Tells people of trouble, reminds them, and gives the all-clear. It sends no content."""

    EXAMPLE: ClassVar = {
        "kind": "alert",
        "id": "on-call",
        "email": {
            "host": "smtp.example.org",
            "from": "engine@example.org",
            "to": ["on-call@example.org"],
        },
    }

    kind: Literal["alert"]
    channels: tuple[Annotated[str, Checked("channel")], ...] = ()
    """By default all of its zone or, if an administrator saved it, of every zone."""
    when: When = field(default_factory=When)
    remind_minutes: Minutes | None = 240
    """How often to tell again of what is still wrong. With null, never."""
    email: AlertEmail | None = None
    webhook: Webhook | None = None

    def __post_init__(self) -> None:
        if not self.email and not self.webhook:
            raise InvalidError("this alert would tell nobody", remedy="add email or webhook")

    def addresses(self) -> list[str]:
        found = []
        if email := self.email:
            found += [f"mails {each} through {email.server}" for each in email.recipients]
        if hook := self.webhook:
            found.append(f"posts to the connection {hook.connection} {hook.path}".rstrip())
        return found
