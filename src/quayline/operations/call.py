"""One call of an operation, as the operation sees it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from quayline.access.callers import Caller, Right
from quayline.access.gate import Gate
from quayline.declarations import Declared
from quayline.errors import ConfirmationRequiredError, NotFoundError, StaleRevisionError, nearest
from quayline.operations.declare import Operation
from quayline.operations.engine import Engine
from quayline.storage.objects import Saved

T = TypeVar("T", bound="Placed")


class QuestionError(ConfirmationRequiredError):
    """The person has yet to say yes. An adapter that can ask them does, and calls again."""

    def __init__(self, question: str, remedy: str) -> None:
        super().__init__("a person must confirm this, and the client cannot ask", remedy=remedy)
        self.question = question
        self.digest = hashlib.sha256(question.encode()).hexdigest()


class Placed(Protocol):
    """Anything that names an object and its zone."""

    @property
    def kind(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def zone(self) -> str: ...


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

    def viewable(self, things: Iterable[T]) -> list[T]:
        leaving = self._zones_being_left()
        return [each for each in things if self._right_to(each, leaving) >= Right.VIEW]

    def visible(self, kind: str | None = None) -> list[Saved]:
        return self.viewable(self.engine.configuration.objects.all(kind))

    def find(self, kind: str, object_id: str, right: Right | None = None) -> Saved:
        """An object in a zone that the caller cannot view does not exist for them."""
        saved = self.engine.configuration.objects.get(kind, object_id)
        leaving = self._zones_being_left()
        if saved is None or self._right_to(saved, leaving) < Right.VIEW:
            close = nearest(object_id, (each.id for each in self.visible(kind)))
            listing = "see which there are with " + self.words("list_objects", "quayline status")
            remedy = f'did you mean "{close}"?' if close else listing
            raise NotFoundError(f"there is no such {kind}", remedy=remedy, data=object_id)
        self.note(saved)
        for zone in _zones_of(saved, leaving):
            self.caller.require_right(right or self.operation.right, zone)
        return saved

    def note(self, saved: Saved) -> None:
        self.ids[f"{saved.kind}Id"] = saved.id

    def confirm(self, question: str, otherwise: str, view: str = "/") -> None:
        """The question names the revisions involved, so a yes does not outlive a change. `view`
        is where the console offers the same."""
        remedy = f"ask the person to do it at {self.engine.url}{view} or to {otherwise}"
        asked = QuestionError(question, remedy)
        if self.caller.is_assistant and self.confirmed != asked.digest:
            raise asked

    def words(self, for_assistant: str, for_person: str) -> str:
        return for_assistant if self.caller.is_assistant else for_person

    def _zones_being_left(self) -> dict[str, str]:
        objects = self.engine.configuration.objects
        return {} if self.caller.user.administrator else objects.zones_being_left()

    def _right_to(self, thing: Placed, leaving: dict[str, str]) -> Right:
        return min(map(self.caller.right_in, _zones_of(thing, leaving)))


def _zones_of(thing: Placed, leaving: dict[str, str]) -> list[str]:
    """Saving a channel in another zone must not hand over its live messages. Deploying does."""
    is_leaving = thing.kind == "channel" and thing.id in leaving
    return [thing.zone, leaving[thing.id]] if is_leaving else [thing.zone]


def view_of(kind: str, object_id: str, tab: str = "edit") -> str:
    """An object's address in the console."""
    return f"/{kind}s/{object_id}" + (f"/{tab}" if kind == "channel" else "")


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
