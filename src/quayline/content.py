"""The wrappers for whatever may hold patient data, and for passwords and keys."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

T = TypeVar("T")
U = TypeVar("U")

WITHHELD = "<withheld>"
_LONGEST_TEXT = 20_000


def storable(text: str) -> str:
    """Cut to length, and with any bytes that did not decode spelled out."""
    return text[:_LONGEST_TEXT].encode(errors="backslashreplace").decode()


class Content(Generic[T]):
    """A value that neither prints nor serialises. Only the gate hands it to a client."""

    __slots__ = ("_value", "about", "from_assistant", "kind")

    def __init__(
        self, value: T, kind: str, about: Mapping[str, str], *, from_assistant: bool = False
    ) -> None:
        self._value = value
        self.kind = kind
        self.about = about
        """The ids that the audit log records when this is read."""
        self.from_assistant = from_assistant
        """It arrived through MCP, so giving it back tells an assistant nothing new."""

    def map(self, change: Callable[[T], U]) -> "Content[U]":
        return Content(
            change(self._value), self.kind, self.about, from_assistant=self.from_assistant
        )

    def noting(self, more: Callable[[T], Mapping[str, str]]) -> "Content[T]":
        """With more for the audit log, which must be fit for it: ids, or keyed hashes."""
        about = {**self.about, **more(self._value)}
        return Content(self._value, self.kind, about, from_assistant=self.from_assistant)

    def reveal(self) -> T:
        """A test lists every file that may call this."""
        return self._value

    def __repr__(self) -> str:
        return WITHHELD

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """In a result's schema, content looks like the value that the gate may put in its place."""
        from pydantic_core import core_schema

        return core_schema.json_or_python_schema(
            json_schema=handler.generate_schema(get_args(source)[0]),
            python_schema=core_schema.is_instance_schema(cls),
        )


@dataclass(frozen=True, repr=False)
class Secret:
    """A password or key. A setting of this type is write-only, and is stored encrypted."""

    _text: str

    def expose(self) -> str:
        """Only to hand it to the peer that it is meant for."""
        return self._text

    def __repr__(self) -> str:
        return WITHHELD

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(cls._of, core_schema.any_schema())

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        variable = {"properties": {"env": {"type": "string"}}, "required": ["env"]}
        return {"type": ["string", "object"], "writeOnly": True, **variable}

    @classmethod
    def _of(cls, given: Any) -> "Secret":
        if isinstance(given, bool) or not isinstance(given, str | int | float):
            raise ValueError("must be text, or {env: NAME}")
        return cls(str(given))
