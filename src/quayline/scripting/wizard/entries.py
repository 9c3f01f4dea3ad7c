"""The Code Wizard's entries, in its order."""

import json
import re
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Literal

from quayline.declarations import Declared, camel_case
from quayline.scripting.api import FUNCTIONS, TOPICS
from quayline.scripting.declare import Parameter, ScriptFunction
from quayline.scripting.wizard.start_up import OPTIONS

EntryKind = Literal["function", "javaOption"]

EXAMPLE_MESSAGE = (
    "MSH|^~\\&|LAB|NORTH|ENGINE|MAIN|20260314101500||ORU^R01|1|P|2.5.1\r"
    "PID|1||7^^^NORTH^MR~88^^^STATE^PI||Smith \\T\\ Sons^Robin\r"
    "OBX|1|NM|8867-4||72\rOBX|2|NM|8310-5||36.8\r"
)
ADDED_TOPIC = "Added by an administrator"


@dataclass(frozen=True, kw_only=True)
class EntryParameter(Declared):
    name: str
    type: str
    description: str
    optional: bool
    default: str | None = None
    """As JavaScript writes it."""
    repeats: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Entry(Declared):
    kind: EntryKind
    topic: str
    title: str
    description: str
    object: str | None = None
    method: str | None = None
    option: str | None = None
    signature: str | None = None
    parameters: list[EntryParameter] | None = None
    returns: str | None = None
    example: str
    example_result: str | None = None
    """What the example returns, as JSON."""
    example_effect: str | None = None
    """What it does, if it returns nothing."""

    @property
    def name(self) -> str:
        return self.option or f"{self.object}.{self.method}"


@cache
def entries() -> tuple[Entry, ...]:
    options = (
        Entry(kind="javaOption", topic="Start-up options", **each._asdict()) for each in OPTIONS
    )
    return (*map(_entry, FUNCTIONS), *options)


def find(object_name: str | None, kind: EntryKind | None, query: str | None) -> list[Entry]:
    """Words are literal, and each must start a word of the title, the name or the description."""
    wanted = (object_name or "").strip().casefold()
    # A capital starts a word too: "pad" finds leftPad, but "age" does not find message.
    start = "(?:(?<![A-Za-z])|(?![a-z]))"
    words = [re.compile(f"{start}(?i:{re.escape(word)})") for word in (query or "").split()]
    # These two are messages as well.
    wanted = "message" if wanted in ("source", "response") else wanted
    return [
        each
        for each in entries()
        if kind in (None, each.kind)
        and wanted in ("", (each.object or "").casefold())
        and all(word.search(f"{each.title} {each.name} {each.description}") for word in words)
    ]


def whole_wizard() -> str:
    """As one JSON document, with entries as `get_code_wizard_reference` gives them."""

    def as_json(fields: list[tuple[str, Any]]) -> dict[str, Any]:
        return {camel_case(key): value for key, value in fields if value is not None}

    listed = [asdict(each, dict_factory=as_json) for each in entries()]
    return json.dumps({"exampleMessage": EXAMPLE_MESSAGE, "entries": listed}, ensure_ascii=False)


def _entry(function: ScriptFunction) -> Entry:
    package, _, module = function.run.__module__.rpartition(".")
    parameters = [_parameter(each) for each in function.parameters]
    returns = function.returns.shown_as_result or function.returns.shown
    returns += " | null" * (function.may_return_null and returns != "any")
    names = ("..." * bool(each.repeats) + each.name + "?" * each.optional for each in parameters)
    return Entry(
        kind="function",
        topic=TOPICS[module] if package == "quayline.scripting.api" else ADDED_TOPIC,
        title=function.title,
        description=function.description,
        object=function.object,
        method=function.name,
        signature=f"{function.full_name}({', '.join(names)})",
        parameters=parameters,
        returns=returns,
        example=function.example,
        example_result=None if function.effect else json.dumps(function.result, ensure_ascii=False),
        example_effect=function.effect or None,
    )


def _parameter(parameter: Parameter) -> EntryParameter:
    takes_null = (parameter.nullable or parameter.optional) and parameter.type.shown != "any"
    return EntryParameter(
        name=parameter.name,
        type=parameter.type.shown + " | null" * takes_null,
        description=parameter.description,
        optional=parameter.optional,
        default=None if parameter.default is None else json.dumps(parameter.default),
        repeats=parameter.is_rest or None,
    )
