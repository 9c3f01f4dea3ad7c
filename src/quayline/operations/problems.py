"""An error as a list of problems, each with the path of its field, for forms."""

import re
from dataclasses import dataclass

from quayline.declarations import Declared
from quayline.errors import ProblemsError, QuaylineError

_FIELD = re.compile(r"[A-Za-z_]\w*(?:\.[^\s.\[\]]+|\[[^\s\]]+\])*")
_STEP = re.compile(r"\[([^\]]+)\]|([^.\[]+)")


@dataclass(frozen=True, kw_only=True)
class Problem(Declared):
    path: list[str]
    """The keys down to the field. A list's item is named by its id, or else its position from 0."""
    within: str
    """The rest of the place, such as a script's line."""
    cause: str
    remedy: str


def problems_of(error: QuaylineError) -> list[Problem]:
    """They leave out the offending data, which a form shows in the field itself."""
    return [
        _problem(each) for each in (error.problems if isinstance(error, ProblemsError) else [error])
    ]


def _problem(error: QuaylineError) -> Problem:
    parts, path = error.place.removeprefix(error.file).lstrip(", ").split(", "), list[str]()
    while parts and _FIELD.fullmatch(parts[0]):
        path += [item or key for item, key in _STEP.findall(parts.pop(0))]
    within = ", ".join(filter(None, [error.file, *parts]))
    return Problem(path=path, within=within, cause=error.cause, remedy=error.remedy)
