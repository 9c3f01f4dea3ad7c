"""Why a message went to the error queue: facts from closed lists, and apart from them the text."""

from dataclasses import dataclass, field
from enum import StrEnum

from quayline.errors import LimitError, ParseError, QuaylineError

_LONGEST_TEXT = 20_000


class FailureKind(StrEnum):
    PARSE = "parse"
    LIMIT = "limit"
    SCRIPT = "script"
    FLAGGED = "flagged"
    VALUE = "value"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASH = "crash"
    REJECTED = "rejected"
    SKIPPED = "skipped"


EXPLANATIONS = {
    FailureKind.PARSE: "The input is not a message of the channel's format.",
    FailureKind.LIMIT: "The message is past a limit of size, nesting or time.",
    FailureKind.SCRIPT: "A script threw an error.",
    FailureKind.FLAGGED: "A script called message.error.",
    FailureKind.VALUE: "A value could not be read, written or sent. Check paths and encodings.",
    FailureKind.TIMEOUT: "The node ran for longer than limits.scriptSeconds allows.",
    FailureKind.MEMORY: "A script needed more memory than limits.scriptMemoryBytes allows.",
    FailureKind.CRASH: "Handling this message kept failing inside the engine.",
    FailureKind.REJECTED: "The receiver rejected the message.",
    FailureKind.SKIPPED: "A person had the destination skip the message.",
}


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What anyone may know of a failure. None of it derives from content."""

    kind: FailureKind
    node: str
    function: int | None = None
    line: int | None = None
    column: int | None = None
    error_class: str | None = None
    ack_code: str | None = None
    error_code: str | None = None


@dataclass(frozen=True)
class Failure:
    facts: Facts
    text: str = field(default="", repr=False)
    stack: str = field(default="", repr=False)

    @classmethod
    def of(cls, error: QuaylineError, node: str, function: int | None = None) -> "Failure":
        kinds = {ParseError: FailureKind.PARSE, LimitError: FailureKind.LIMIT}
        kind = next((kind for base, kind in kinds.items() if isinstance(error, base)), None)
        facts = Facts(kind=kind or FailureKind.VALUE, node=node, function=function)
        return cls(facts, storable(error.describe(with_data=True)))


def storable(text: str) -> str:
    """Cut to length, and with any bytes that did not decode spelled out."""
    return text[:_LONGEST_TEXT].encode(errors="backslashreplace").decode()


class NodeFailedError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure
