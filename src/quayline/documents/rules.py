"""The rules of a condition."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from annotated_types import MinLen

from quayline.declarations import Checked, Declared, camel_case
from quayline.documents.base import NodePath, Script
from quayline.errors import InvalidError
from quayline.expressions.java_regex import compile_regex

TESTS = (
    "equals",
    "in_",
    "contains",
    "starts_with",
    "matches",
    "blank",
    "greater_than",
    "less_than",
)


@dataclass(frozen=True, kw_only=True)
class Rule(Declared):
    """Holds if any value at the path passes all of the rule's tests."""

    path: NodePath
    """A node path, such as MSH-9.1."""
    equals: str | None = None
    in_: Annotated[tuple[str, ...], MinLen(1)] | None = None
    """Equals one of these."""
    contains: str | None = None
    starts_with: str | None = None
    matches: Annotated[str, Checked(compile_regex, "regex")] | None = None
    """A Java regular expression that the whole value must match."""
    blank: bool | None = None
    """True holds if every value is empty or spaces, or there is none."""
    greater_than: Decimal | None = None
    """Compares as numbers. A value that is no number does not pass."""
    less_than: Decimal | None = None
    not_: bool = False
    """True turns the rule's result round."""

    def __post_init__(self) -> None:
        if all(getattr(self, test) is None for test in TESTS):
            remedy = f"add one of: {', '.join(map(camel_case, TESTS))}"
            raise InvalidError("the rule tests nothing", remedy=remedy)


@dataclass(frozen=True, kw_only=True)
class Condition(Declared):
    rules: tuple[Rule, ...] = ()
    match: Literal["all", "any"] = "all"
    """Whether every rule must hold, or one is enough."""
    script: Script | None = None
    """In place of rules: JavaScript that returns true or false."""

    def __post_init__(self) -> None:
        if bool(self.rules) == (self.script is not None):
            raise InvalidError("a condition has either rules or a script", remedy="give just one")
