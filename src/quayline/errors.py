"""Every error: a code, a cause, a place, a remedy, and any offending data in a field apart."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

_LONGEST_DATA_SHOWN = 80


class QuaylineError(Exception):
    """Something that a user can mend.

    `cause`, `place` and `remedy` go to anyone, so they never quote a message or an argument.
    Such text goes in `data`, which `str()` leaves out.
    """

    code: ClassVar[str] = "invalid"

    def __init__(self, cause: str, *, place: str = "", remedy: str = "", data: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.place = place
        self.remedy = remedy
        self.data = data[:_LONGEST_DATA_SHOWN]
        self.file = ""

    def __str__(self) -> str:
        return self.describe(with_data=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """It crosses processes whole, whatever arguments its class takes."""
        return type(self).__new__, (type(self), *self.args), vars(self)

    def describe(self, *, with_data: bool) -> str:
        place = f"{self.place}: " if self.place else ""
        data = f" ({self.data!r})" if with_data and self.data else ""
        remedy = f"; {self.remedy}" if self.remedy else ""
        return f"{place}{self.cause}{data}{remedy}"

    def within(self, outer_place: str) -> Self:
        self.place = ", ".join(part for part in (outer_place, self.place) if part)
        return self

    def in_file(self, name: str) -> Self:
        self.file = name or self.file
        return self.within(name)


class InvalidError(QuaylineError):
    """A document or an argument is wrong."""


class ProblemsError(InvalidError):
    """All that is wrong with one input, reported at once."""

    def __init__(self, problems: Sequence[QuaylineError]) -> None:
        super().__init__(f"{len(problems)} problems")
        self.problems = problems

    def describe(self, *, with_data: bool) -> str:
        lines = [problem.describe(with_data=with_data) for problem in self.problems]
        return lines[0] if len(lines) == 1 else "\n  ".join([f"{self.cause}:", *lines])


class ParseError(QuaylineError):
    """Bytes are not a message of their format."""


class PathError(QuaylineError):
    """A node path is malformed."""


class NodeError(QuaylineError):
    """A node cannot be read or changed in the way that was asked."""


class NoMatchError(NodeError):
    """A table has no row for a value, or a split's path matches nothing."""


class ExpressionError(QuaylineError):
    """A tag, cron string, date pattern or regular expression is wrong, or cannot be applied."""


class LimitError(QuaylineError):
    """Input is past a stated limit."""


class NotFoundError(QuaylineError):
    code = "not_found"


class ForbiddenError(QuaylineError):
    code = "forbidden"


class StaleRevisionError(QuaylineError):
    code = "stale_revision"


class ContentOffError(QuaylineError):
    code = "content_off"


class ConfirmationRequiredError(QuaylineError):
    code = "confirmation_required"


class RunInProgressError(QuaylineError):
    code = "test_running"


class ExpectationsFailedError(QuaylineError):
    code = "expectations_failed"


class AuditUnavailableError(QuaylineError):
    code = "audit_unavailable"


class UnavailableError(QuaylineError):
    """The input is fine, but the engine cannot act now: a taken port, a full disk."""

    code = "unavailable"


class EngineFailedError(UnavailableError):
    """A fault of our own, which trying again will not mend."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` most likely misspells."""
    import difflib  # late: workers and runners seldom need it

    by_folded = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word[:100].lower(), by_folded, n=1, cutoff=0.7)
    return by_folded[close[0]] if close else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A remedy for an unknown name, which quotes only known ones."""
    names = list(known)
    if close := nearest(word, names):
        return f'did you mean "{close}"?'
    return f"use one of: {', '.join(names[:30])}" if names else "none exists yet"
