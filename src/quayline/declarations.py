"""How to declare what users write, as plain frozen dataclasses.

`validation.py` has pydantic read these declarations. Nothing here imports it until then, so
workers and runners hold typed settings without its memory and start-up time.
"""

import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from itertools import pairwise
from operator import or_
from typing import Annotated, Any, ClassVar

from quayline.errors import QuaylineError
from quayline.garbage import without_collecting

_PARSING = threading.Lock()


@cache
def camel_case(name: str) -> str:
    """The key that users write for an attribute: `poll_seconds` is `pollSeconds`, `in_` is `in`."""
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


class Declared:
    """Base of a dataclass that users fill in. An attribute's docstring is its help text.

    A rule that spans attributes goes in `__post_init__`, and raises `InvalidError`.
    """

    EXAMPLE: ClassVar[dict[str, Any]] = {}
    """Shown beside the schema."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "alias_generator": camel_case,
        "allow_inf_nan": False,
        "coerce_numbers_to_str": True,
        "extra": "forbid",
    }

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        schema = handler(source)
        return core_schema.no_info_wrap_validator_function(
            _reporting_problems, schema, ref=schema.pop("ref", None)
        )


def attribute_help(declared: type) -> dict[str, str]:
    """Each attribute's docstring, by the key that users write. A subclass has the last word."""
    return {
        camel_case(name): text
        for owner in reversed(declared.__mro__)
        for name, text in _docstrings_in(owner.__module__).get(owner.__name__, {}).items()
    }


@cache
def _docstrings_in(module: str) -> dict[str, dict[str, str]]:
    import ast  # late: only the supervisor describes settings
    import inspect

    try:
        source = inspect.getsource(sys.modules[module])
    except (OSError, TypeError):
        return {}
    # In Python 3.11 parsing fails if a finaliser lets another thread parse meanwhile.
    with _PARSING, without_collecting():
        classes = [each for each in ast.parse(source).body if isinstance(each, ast.ClassDef)]
    found: dict[str, dict[str, str]] = {}
    for each in classes:
        for pair in pairwise(each.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found.setdefault(each.name, {})[name] = inspect.cleandoc(text)
    return found


def _reporting_problems(value: Any, validate: Callable[[Any], Any]) -> Any:
    """Have pydantic gather our error with the others, in place of stopping at it."""
    from pydantic_core import PydanticCustomError

    try:
        return validate(value)
    except QuaylineError as error:
        raise PydanticCustomError("problem", "problem", {"problem": error}) from None


@dataclass(frozen=True)
class Checked:
    """Marks a value for a check that raises `QuaylineError`.

    The check is a function, or the name of one that the caller of `validate` supplies, because it
    needs what only the caller knows, such as the channel's format.
    """

    check: str | Callable[[Any], object]
    holds: str = ""
    """Tells an editor what a function checks: cron, regex, format or pem."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        def run(value: Any, info: Any) -> Any:
            check = self.check if callable(self.check) else (info.context or {}).get(self.check)
            if check:
                _reporting_problems(value, check)
            return value

        return core_schema.with_info_after_validator_function(run, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        """A named check tells an editor what the text is: a script, a path, a template."""
        described = handler(schema)
        if isinstance(self.check, str):
            described["x-checks"] = [*described.get("x-checks", ()), self.check]
        if self.holds:
            described["x-holds"] = self.holds
        return described


@dataclass(frozen=True)
class OneOf:
    """Marks a value that is one of several declared classes, told apart by their `type`."""

    choices: Callable[[], Iterable[type]]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import Field

        union = reduce(or_, self.choices())
        return handler.generate_schema(Annotated[union, Field(discriminator="type")])
