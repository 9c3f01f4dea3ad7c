"""The saved objects that channels refer to, as they stand at one moment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from quayline.connections.base import AwayError
from quayline.content import Secret
from quayline.documents.base import DEFAULT_ZONE, Document
from quayline.documents.connection import Connection, DatabaseConnection, WebServiceConnection
from quayline.documents.published import PublishedFunctions
from quayline.documents.variable import PasswordVariable, TableVariable, TextVariable, Variable
from quayline.errors import InvalidError, suggest
from quayline.expressions.tags import Tag, TagKind

D = TypeVar("D", bound=Document)


@dataclass(frozen=True, kw_only=True)
class ChannelName(Document):
    """As much of a channel as others may refer to."""


REFERENCES: dict[str, tuple[type[Document], str, str]] = {
    "variable": (Variable, "variable", "variable"),
    "text": (TextVariable, "variable", "text variable"),
    "password": (PasswordVariable, "variable", "password variable"),
    "table": (TableVariable, "variable", "table variable"),
    "connection": (Connection, "connection", "connection"),
    "database": (DatabaseConnection, "connection", "database connection"),
    "webService": (WebServiceConnection, "connection", "web service connection"),
    "channel": (ChannelName, "channel", "channel"),
    "function": (PublishedFunctions, "function", "function"),
}
"""By the name of the check: the class referred to, its kind, and what to call it."""
_NAMING = {wanted: (kind, noun) for wanted, kind, noun in REFERENCES.values()}


def can_see(zone: str, other: str) -> bool:
    return other in (zone, DEFAULT_ZONE)


@dataclass(frozen=True, repr=False)
class Library:
    objects: Mapping[tuple[str, str], Document] = field(default_factory=dict)
    """By kind and id."""
    unfit: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """The zones of those that fail their checks."""
    version: str = field(default_factory=lambda: os.urandom(8).hex(), init=False)

    def all(self, wanted: type[D], zone: str) -> list[D]:
        found = (each for each in self.objects.values() if isinstance(each, wanted))
        return [each for each in found if can_see(zone, each.zone)]

    def find(self, wanted: type[D], object_id: str, zone: str) -> D:
        kind, noun = _NAMING[wanted]
        found = self.objects.get((kind, object_id))
        if isinstance(found, wanted) and can_see(zone, found.zone):
            return found
        remedy = suggest(object_id, [each.id for each in self.all(wanted, zone)])
        cause = f"this zone has no such {noun}"
        if found and can_see(zone, found.zone):
            cause = f"this {kind} is no {noun}"
        elif can_see(zone, self.unfit.get((kind, object_id), "")):
            cause, remedy = f"this {kind} has problems of its own", "mend those first"
        raise InvalidError(cause, remedy=remedy, data=object_id)

    def readable(self, name: str, zone: str) -> TextVariable | TableVariable:
        """A variable for a script or a tag."""
        variable = self.find(Variable, name, zone)
        if not isinstance(variable, TextVariable | TableVariable):
            remedy = "put it in a connection's auth, or use {v-pass:...} in a webService function"
            raise InvalidError("a script cannot read a password", remedy=remedy)
        return variable

    def exposed(self, tag: Tag, zone: str) -> str:
        """Only to fill in what is about to be sent."""
        if (password := self.password(tag, zone)) is None:
            raise AwayError(f"the password of {tag.path} has not been set", remedy="save one")
        return password.expose()

    def password(self, tag: Tag, zone: str) -> Secret | None:
        """None if it has not been set."""
        if tag.kind is TagKind.VARIABLE_PASSWORD:
            return self.find(PasswordVariable, tag.path, zone).value
        connection = self.find(Connection, tag.path, zone)
        held = vars(getattr(connection, "auth", connection)).values()
        return next((each for each in held if isinstance(each, Secret)), None)
