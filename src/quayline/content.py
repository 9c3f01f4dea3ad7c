"""The wrapper for whatever may hold patient data."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar, get_args

T = TypeVar("T")
U = TypeVar("U")

WITHHELD = "<withheld>"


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
