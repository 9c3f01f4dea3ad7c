"""Why a message went to the error queue: facts from closed lists, and apart from them the text."""

from dataclasses import dataclass, field
from enum import StrEnum

from quayline.connections.base import RefusedError
from quayline.connections.sql_states import listed_state
from quayline.content import storable
from quayline.errors import LimitError, NoMatchError, ParseError, QuaylineError, UnavailableError


class FailureKind(StrEnum):
    PARSE = "parse"
    LIMIT = "limit"
    SCRIPT = "script"
    FLAGGED = "flagged"
    VALUE = "value"
    NO_MATCH = "noMatch"
    LOOKUP = "lookup"
    OUTAGE = "outage"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASH = "crash"
    REJECTED = "rejected"
    UNDELIVERED = "undelivered"
    SKIPPED = "skipped"


EXPLANATIONS = {
    FailureKind.PARSE: "The input is not a message of the channel's format.",
    FailureKind.LIMIT: "The message is past a limit of size, nesting or time.",
    FailureKind.SCRIPT: "A script threw an error.",
    FailureKind.FLAGGED: "A script called message.error.",
    FailureKind.VALUE: "A required tag was empty, or a value could not be read, written or sent.",
    FailureKind.NO_MATCH: "A table has no row for the value, or a split found no part.",
    FailureKind.LOOKUP: "A database or web service refused a lookup, or had no answer for it.",
    FailureKind.OUTAGE: "Something that the node needs is away. A live message would wait for it.",
    FailureKind.TIMEOUT: "The node took longer than limits.scriptSeconds or scriptWaitSeconds.",
    FailureKind.MEMORY: "A script needed more memory than limits.scriptMemoryBytes allows.",
    FailureKind.CRASH: "Handling this message kept failing inside the engine.",
    FailureKind.REJECTED: "The receiver rejected the message.",
    FailureKind.UNDELIVERED: "The receiver did not take the message within retry.maxAttempts.",
    FailureKind.SKIPPED: "A person had the destination skip the message.",
}
_KINDS = {
    ParseError: FailureKind.PARSE,
    LimitError: FailureKind.LIMIT,
    NoMatchError: FailureKind.NO_MATCH,
    RefusedError: FailureKind.LOOKUP,
    UnavailableError: FailureKind.OUTAGE,
}


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What anyone may know of a failure. None of it derives from content."""

    kind: FailureKind
    node: str
    function: int | None = None
    """Its position in the mapping, from 0."""
    line: int | None = None
    column: int | None = None
    error_class: str | None = None
    ack_code: str | None = None
    error_code: str | None = None
    error_field: str | None = None
    """The HL7 field that the receiver objected to."""
    http_status: int | None = None
    sql_state: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "sql_state", listed_state(self.sql_state))


@dataclass(frozen=True)
class Failure:
    facts: Facts
    text: str = field(default="", repr=False)
    stack: str = field(default="", repr=False)

    @classmethod
    def of(cls, error: QuaylineError, node: str, function: int | None = None) -> "Failure":
        kind = next((kind for base, kind in _KINDS.items() if isinstance(error, base)), None)
        facts = Facts(
            kind=kind or FailureKind.VALUE,
            node=node,
            function=function,
            http_status=getattr(error, "http_status", None),
            sql_state=getattr(error, "sql_state", None),
        )
        return cls(facts, storable(error.describe(with_data=True)))


class NodeFailedError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure
