"""The functions of a mapping node."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from quayline.declarations import Declared, OneOf
from quayline.documents.base import Description, Script
from quayline.documents.rules import Condition


@dataclass(frozen=True, kw_only=True)
class Function(Declared):
    type: str
    description: Description = ""
    when: Condition | None = None
    """Run the function only if this holds."""


@dataclass(frozen=True, kw_only=True)
class ScriptFunction(Function):
    """Runs JavaScript on the message."""

    EXAMPLE: ClassVar = {"type": "script", "script": "message.setValue('MSH-5', 'LAB');"}

    type: Literal["script"]
    script: Script
    """JavaScript that reads `source` and changes `message`."""


FUNCTION_TYPES: list[type[Function]] = [ScriptFunction]
AnyFunction = Annotated[Function, OneOf(lambda: FUNCTION_TYPES)]
