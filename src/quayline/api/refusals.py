"""What the API answers when it will not or cannot do something."""

from dataclasses import asdict, dataclass
from typing import Any

from quayline.declarations import Declared
from quayline.errors import EngineFailedError, QuaylineError
from quayline.operations.problems import Problem, problems_of

STATUS_OF_CODE = {
    "invalid": 400,
    "forbidden": 403,
    "not_found": 404,
    "stale_revision": 409,
    "confirmation_required": 409,
    "test_running": 409,
    "expectations_failed": 409,
    "audit_unavailable": 503,
    "unavailable": 503,
}

STATUSES = {
    400: ("Invalid", "The body is not JSON, or an argument is wrong, unknown or past a limit."),
    401: ("NoToken", "The token is missing, revoked, or not for the API."),
    403: ("Forbidden", "The token or the user may not do this, or another site's page asked."),
    404: ("NotFound", "There is no such thing, or it is in a zone that the user cannot view."),
    409: ("Conflict", "A stale revision, an open test run, a failed sample or a warning stops it."),
    413: ("TooLarge", "The request is too large."),
    421: ("ForeignHost", "The Host is not one of the engine's own addresses."),
    500: ("Failed", "The engine has a fault. Its log says more."),
    503: ("Unavailable", "The call is sound, but cannot be done or audited now."),
}
"""Each one's name and meaning."""


@dataclass(frozen=True, kw_only=True)
class Refusal(Declared):
    code: str
    """Stable, for programs."""
    message: str
    """The place, the cause and what to do next, for people. It may quote the request."""
    problems: list[Problem]
    """The same for a form: each problem apart, with the path of its field."""


def refusal_of(error: QuaylineError) -> dict[str, Any]:
    # A person's own input may be repeated to them.
    message = error.describe(with_data=True)
    return asdict(Refusal(code=error.code, message=message, problems=problems_of(error)))


def status_of(error: QuaylineError) -> int:
    return 500 if isinstance(error, EngineFailedError) else STATUS_OF_CODE[error.code]
