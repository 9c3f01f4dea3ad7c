"""One call of an operation, as the operation sees it."""

import hashlib
from dataclasses import dataclass, field

from quayline.access.callers import Caller, Right
from quayline.access.gate import Gate
from quayline.declarations import Declared
from quayline.errors import ConfirmationRequiredError, NotFoundError, StaleRevisionError, nearest
from quayline.operations.declare import Operation
from quayline.operations.engine import Engine
from quayline.storage.objects import Saved


class QuestionError(ConfirmationRequiredError):
    """The person has yet to say yes. An adapter that can ask them does, and calls again."""

    def __init__(self, question: str, remedy: str) -> None:
        super().__init__("a person must confirm this, and the client cannot ask", remedy=remedy)
        self.question = question
        self.digest = hashlib.sha256(question.encode()).hexdigest()


@dataclass
class Call:
    engine: Engine
    caller: Caller
    operation: Operation
    confirmed: str | None = None
    """The digest of the question to which the person said yes."""
    ids: dict[str, str] = field(default_factory=dict)
    """For the audit log. Only ids of things that exist, since an argument could hold anything."""

    @property
    def gate(self) -> Gate:
        return Gate(self.caller, self.engine.settings, self.engine.audit)

    def visible(self, kind: str | None = None) -> list[Saved]:
        everything = self.engine.configuration.objects.all(kind)
        return [each for each in everything if self.caller.right_in(each.zone) >= Right.VIEW]

    def find(self, kind: str, object_id: str, right: Right | None = None) -> Saved:
        """An object in a zone that the caller cannot view does not exist for them."""
        saved = self.engine.configuration.objects.get(kind, object_id)
        if saved is None or self.caller.right_in(saved.zone) < Right.VIEW:
            close = nearest(object_id, (each.id for each in self.visible(kind)))
            listing = "see which there are with " + self.words("list_objects", "quayline status")
            remedy = f'did you mean "{close}"?' if close else listing
            raise NotFoundError(f"there is no such {kind}", remedy=remedy, data=object_id)
        self.note(saved)
        self.caller.require_right(right or self.operation.right, saved.zone)
        return saved

    def note(self, saved: Saved) -> None:
        self.ids[f"{saved.kind}Id"] = saved.id

    def confirm(self, question: str, otherwise: str) -> None:
        """The question names the revisions involved, so a yes does not outlive a change."""
        remedy = f"ask the person to do it at {self.engine.url}/ or to {otherwise}"
        asked = QuestionError(question, remedy)
        if self.caller.is_assistant and self.confirmed != asked.digest:
            raise asked

    def words(self, for_assistant: str, for_person: str) -> str:
        return for_assistant if self.caller.is_assistant else for_person


def require_current(saved: Saved, revision: str | None) -> None:
    if revision != saved.revision:
        cause = "the object has changed since that revision" if revision else "the object exists"
        remedy = "read it with get_object, make your change to that, and send its revision"
        raise StaleRevisionError(cause, remedy=remedy)


@dataclass(frozen=True, kw_only=True)
class Arguments(Declared):
    def locate(self, call: Call) -> None:
        """Find what the call is about, so that it is refused or audited with those ids."""


@dataclass(frozen=True, kw_only=True)
class OnChannel(Arguments):
    channel_id: str

    def locate(self, call: Call) -> None:
        call.find("channel", self.channel_id)
