"""The comparisons that a filter in a node path can make."""

import operator
from collections.abc import Callable

_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "=": operator.eq,
    "!=": operator.eq,
    "*=": operator.contains,
    "^=": str.startswith,
}


def compares(values: list[str], comparison: str, operand: str) -> bool:
    """Whether any value does or, for `!=`, none is equal. A missing node counts as empty."""
    compare = _COMPARISONS[comparison]
    return any(compare(value, operand) for value in values or [""]) != (comparison == "!=")
