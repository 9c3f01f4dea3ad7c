"""A database or web service that channels share."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from quayline.connections.database.settings import DatabaseSettings
from quayline.connections.web_service.settings import WebServiceSettings
from quayline.declarations import OneOf
from quayline.documents.base import Document


@dataclass(frozen=True, kw_only=True)
class Connection(Document):
    EXAMPLE: ClassVar = {
        "kind": "connection",
        "id": "patient-index",
        "type": "database",
        "url": "postgresql://db.example.org/patients",
        "username": "engine",
    }

    kind: Literal["connection"]
    type: str
    when_away: Literal["hold", "fail"] = "hold"
    """With hold, a lookup that meets an outage holds the queue and is tried again. With fail, it
    is an error, which a script can catch."""


@dataclass(frozen=True, kw_only=True)
class DatabaseConnection(DatabaseSettings, Connection):
    """A database."""

    type: Literal["database"]


@dataclass(frozen=True, kw_only=True)
class WebServiceConnection(WebServiceSettings, Connection):
    """A REST or SOAP service."""

    type: Literal["webService"]


AnyConnection = Annotated[Connection, OneOf(lambda: [DatabaseConnection, WebServiceConnection])]
