"""Turns users' JSON into declared classes, or into all of its problems with place and remedy."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails

from quayline.declarations import attribute_help
from quayline.errors import InvalidError, ProblemsError, QuaylineError, nearest, suggest

T = TypeVar("T")
Checks = Mapping[str, Callable[[Any], object]]
Schema = dict[str, Any]

ID = re.compile(r"[a-z0-9_][a-z0-9_-]{0,63}")
_MOST_PROBLEMS = 200
_EXPECTED = {
    "bool": "true or false",
    "dataclass": "a map of keys and values",
    "dict": "a map of keys and values",
    "float": "a number",
    "int": "a whole number",
    "list": "a list, such as [a, b]",
    "model": "a map of keys and values",
    "string": "text, in quotes if it could be read as something else",
    "tuple": "a list, such as [a, b]",
}


def validate(declared: type[T], raw: Any, checks: Checks | None = None, *, place: str = "") -> T:
    try:
        result: T = _adapter(declared).validate_python(raw, context=checks)
    except ValidationError as error:
        found = error.errors(include_url=False)[:_MOST_PROBLEMS]
        schema = json_schema(declared)
        problems = [each for details in found for each in _explain(details, raw, schema, place)]
        raise ProblemsError(problems) from None
    return result


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def dataclass_schema(self, schema: Any) -> Schema:
        """pydantic's own reading of docstrings skips inherited attributes."""
        described = super().dataclass_schema(schema)
        help_texts = attribute_help(schema["cls"])
        for key, each in described.get("properties", {}).items():
            if key in help_texts:
                each["description"] = help_texts[key]
        return described


class _Bare(_WithoutTitles):
    """Without help texts and defaults, which are most of the work."""

    def dataclass_schema(self, schema: Any) -> Schema:
        return GenerateJsonSchema.dataclass_schema(self, schema)

    def default_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])


_SCHEMAS: dict[tuple[type, type], Schema] = {}
_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


def json_schema(declared: type, generator: type[GenerateJsonSchema] = _WithoutTitles) -> Schema:
    if (key := (declared, generator)) not in _SCHEMAS:
        _SCHEMAS[key] = _adapter(declared).json_schema(schema_generator=generator)
    return _SCHEMAS[key]


def named_schemas(
    declared: list[type], reference: str
) -> tuple[dict[type, Schema], dict[str, Schema]]:
    """A reference for each class, and by name the schemas of those and of all that they hold."""
    found, shared = TypeAdapter.json_schemas(
        [(each, "validation", _adapter(each)) for each in dict.fromkeys(declared)],
        ref_template=reference,
        schema_generator=_WithoutTitles,
    )
    return {each: schema for (each, _), schema in found.items()}, shared["$defs"]


def _adapter(declared: type) -> TypeAdapter[Any]:
    if declared not in _ADAPTERS:
        _ADAPTERS[declared] = TypeAdapter(declared)
    return _ADAPTERS[declared]


def _explain(details: ErrorDetails, raw: Any, root: Schema, place: str) -> Iterator[QuaylineError]:
    kind, location, given = details["type"], details["loc"], details["input"]
    context = details.get("ctx", {})
    if kind in ("extra_forbidden", "unexpected_keyword_argument", "invalid_key"):
        yield _unknown_key(str(location[-1]), *_follow(location[:-1], raw, root, place))
        return
    if location[-1:] == ("bool",) and kind == "bool_type" and isinstance(given, dict):
        return  # of "a map, or true or false", the map's own problems say what is wrong
    place, _, schema = _follow(location, raw, root, place)
    if kind == "problem":
        error = context["problem"]
        inner = error.problems if isinstance(error, ProblemsError) else [error]
        yield from (problem.within(place) for problem in inner)
    elif kind == "missing":
        about = schema.get("description", "").partition("\n")[0].rstrip(".")
        remedy = f"add it ({about})" if about else "add it"
        yield InvalidError("this key is missing", place=place, remedy=remedy)
    elif kind.startswith("union_tag"):
        tag = str(context.get("tag", ""))
        remedy = suggest(tag, schema.get("discriminator", {}).get("mapping", ()))
        cause = "unknown type" if tag else "this key is missing"
        yield InvalidError(cause, place=f"{place}.type".lstrip("."), remedy=remedy, data=tag)
    elif kind in ("literal_error", "enum"):
        choices = map(str, schema.get("enum") or [schema.get("const")])
        remedy = suggest(str(given), choices)
        yield InvalidError("unknown choice", place=place, remedy=remedy, data=str(given))
    else:
        expected = _EXPECTED.get(kind.partition("_")[0]) if _is_mistyped(kind) else None
        remedy = f"write {expected}" if expected else re.sub(r"^\w+", "it", details["msg"])
        data = "" if isinstance(given, dict | list) else str(given)
        yield InvalidError("this value is not allowed", place=place, remedy=remedy, data=data)


def _is_mistyped(kind: str) -> bool:
    return kind.endswith(("_type", "_parsing", "_from_float"))


def _unknown_key(key: str, place: str, holder: Any, schema: Schema) -> InvalidError:
    known = list(schema.get("properties", ()))
    if nearest(key, known):
        place = f"{place}.{key}".lstrip(".")
        return InvalidError("unknown key", place=place, remedy=suggest(key, known))
    # A key that resembles none of ours could be anything, so only its position is safe to repeat.
    position = [str(each) for each in holder].index(key) + 1
    remedy = suggest(key, known) if known else "leave it out"
    return InvalidError(f"key number {position} is unknown", place=place, remedy=remedy, data=key)


def _follow(
    location: tuple[int | str, ...], value: Any, root: Schema, place: str
) -> tuple[str, Any, Schema]:
    """Walk pydantic's location through the input and its schema, naming the place on the way."""
    schema = _resolved(root, root)
    for step in location:
        choices = schema.get("discriminator", {}).get("mapping", {})
        if step in choices:
            schema = {"$ref": choices[step]}
        elif isinstance(step, int) and isinstance(value, list | tuple):
            value, schema = value[step], schema.get("items", {})
            place += f"[{label(value, step)}]"
        elif isinstance(value, dict) and (step in value or step in schema.get("properties", ())):
            place += f".{step}" if place else str(step)
            others = schema.get("additionalProperties")
            schema = schema.get("properties", {}).get(step, others if others is not True else {})
            value = value.get(step)
        schema = _resolved(schema or {}, root)
    return place, value, schema


def _resolved(schema: Schema, root: Schema) -> Schema:
    """The schema itself, behind any reference or "or null"."""
    if "$ref" in schema:
        target: Schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
        return target | {key: value for key, value in schema.items() if key != "$ref"}
    if "anyOf" in schema:
        return _resolved(schema["anyOf"][0], root)
    return schema


class Leaf(NamedTuple):
    """One value of a raw document, which can be changed in place through its holder."""

    holder: Any
    key: str | int
    schema: Schema
    place: str

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    @property
    def checks(self) -> list[str]:
        named: list[str] = self.schema.get("x-checks", [])
        return named

    @property
    def is_secret(self) -> bool:
        return bool(self.schema.get("writeOnly"))


def leaves(declared: type, raw: Any) -> list[Leaf]:
    """The values that the declaration knows of. The document need not be valid."""
    root = json_schema(declared, _Bare)
    return list(_leaves(Leaf([raw], 0, _resolved(root, root), ""), root))


def _leaves(at: Leaf, root: Schema) -> Iterator[Leaf]:
    value, schema = at.value, at.schema
    if at.is_secret or not isinstance(value, dict | list):
        yield at
    elif isinstance(value, list):
        items = _resolved(schema.get("items") or {}, root)
        for index, item in enumerate(value if items else ()):
            yield from _leaves(Leaf(value, index, items, f"{at.place}[{label(item, index)}]"), root)
    else:
        if chosen := schema.get("discriminator", {}).get("mapping", {}).get(str(value.get("type"))):
            schema = _resolved({"$ref": chosen}, root)
        for key in value:
            inner = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
            if isinstance(inner, dict) and inner:
                place = f"{at.place}.{key}".lstrip(".")
                yield from _leaves(Leaf(value, key, _resolved(inner, root), place), root)


def label(item: Any, index: int) -> str:
    """How a place names a list's item: by its id where it has a sound one, else by position."""
    name = item.get("id") if isinstance(item, dict) else None
    return name if isinstance(name, str) and ID.fullmatch(name) else str(index)
