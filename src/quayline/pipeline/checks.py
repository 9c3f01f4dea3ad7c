"""Checks a document whole. A channel's check makes its plan."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from quayline.documents import KINDS
from quayline.documents.base import DEFAULT_ZONE, Document, Json
from quayline.documents.channel import Channel
from quayline.documents.functions import Function, TableFunction, WebServiceFunction
from quayline.documents.graph import graph_problems
from quayline.documents.library import Library
from quayline.documents.nodes import MappingNode
from quayline.documents.published import Globals, PublishedFunctions
from quayline.documents.settings_tags import CONNECTOR, with_variables
from quayline.documents.variable import TableVariable
from quayline.errors import InvalidError, ProblemsError, QuaylineError
from quayline.expressions.tags import Tag, TagKind, compile_template
from quayline.formats import FORMATS, Format
from quayline.formats.textual import TextFormat
from quayline.limits import Limits
from quayline.pipeline.named_checks import NamedChecks, Surroundings, quoted_words
from quayline.pipeline.plan import Plan, format_key
from quayline.scripting.outline import declared_names
from quayline.scripting.syntax import check_global_name
from quayline.validation import Leaf, leaves, validate

_MAKES_MESSAGE = re.compile(r"\b(?:parse|create|call)(\w+?)(?:String|Message|WebService)\b")
_RESPONSE_FORMATS = ("json", "xml", "hl7", "text")
_FILLED_AT_DELIVERY = (
    TagKind.SYSTEM_DATE,
    TagKind.MESSAGE_ID,
    TagKind.CHANNEL_ID,
    TagKind.VARIABLE,
)


def check_document(raw: Json, around: Surroundings) -> Document:
    """Any kind but a channel. Raises `ProblemsError` with all that is wrong."""
    problems: list[QuaylineError] = []
    document: Document = _validated(raw, NamedChecks(around, _zone_of(raw)), problems)
    if not problems and isinstance(document, PublishedFunctions):
        problems += _name_problems(document, around.library)
    if problems:
        raise ProblemsError(problems)
    return document


def make_plan(raw: Json, revision: str, around: Surroundings) -> Plan:
    """Raises `ProblemsError` with all that is wrong."""
    problems: list[QuaylineError] = []
    found, zone = leaves(Channel, raw), _zone_of(raw)
    published = published_in(zone, around.library)
    scripts = [str(leaf.value) for leaf in found if "script" in leaf.checks]
    scripts += [each.script for each in published]
    own = _format_of(raw, Channel.format, "", around.limits, problems)
    templates = _template_formats(found, own, around.limits, problems)
    formats = [own, *templates.values(), *_other_formats(found, scripts)] if own else []
    channel = _validated(raw | {"kind": "channel"}, NamedChecks(around, zone, formats), problems)
    problems += graph_problems(raw)
    if channel and own:
        problems += _function_problems(channel, own, around)
    if problems or own is None:
        raise ProblemsError(problems)
    literals = {*channel.declared_cache, *(word for each in scripts for word in quoted_words(each))}
    return Plan(
        channel,
        revision,
        own,
        template_formats={key: each for key, each in templates.items() if "#" in key},
        published=published,
        connector_tags=connector_tags(found),
        literals=frozenset(literals),
    )


def published_in(zone: str, library: Library) -> tuple[Globals, ...]:
    """A zone's own names hide those of the default zone."""
    visible = library.all(PublishedFunctions, zone)
    taken = {name for each in visible if each.zone == zone for name in declared_names(each.script)}
    return tuple(
        Globals(
            each.id,
            each.script,
            tuple(
                name
                for name in declared_names(each.script)
                if each.zone == zone or name not in taken
            ),
        )
        for each in visible
    )


def _zone_of(raw: Json) -> str:
    return str(raw.get("zone", DEFAULT_ZONE))


def _validated(raw: Json, checks: NamedChecks, problems: list[QuaylineError]) -> Any:
    declared = KINDS[raw["kind"]]
    filled, unfilled = with_variables(declared, raw, checks.around.library)
    problems += unfilled
    try:
        return validate(declared, filled, checks.by_name())
    except ProblemsError as error:
        # A setting whose tag could not be filled in is wrong for that reason alone.
        explained = {each.place.partition(",")[0] for each in unfilled}
        problems[:0] = [
            each for each in error.problems if each.place.partition(",")[0] not in explained
        ]
    return None


def _format_of(
    holder: Json, usual: str, place: str, limits: Limits, problems: list[QuaylineError]
) -> Format[Any] | None:
    """None if the name is wrong, which the document's own validation reports."""
    name, options = holder.get("format") or usual, holder.get("formatOptions", {})
    with suppress(InvalidError):
        chosen = FORMATS[str(name)]
        try:
            given = options if isinstance(options, dict) else {}
            return chosen(
                validate(chosen.options_type, given, place=f"{place}formatOptions"), limits
            )
        except ProblemsError as error:
            problems += error.problems
            return chosen(None, limits)
    return None


def _template_formats(
    found: list[Leaf], own: Format[Any] | None, limits: Limits, problems: list[QuaylineError]
) -> dict[str, Format[Any]]:
    formats: dict[str, Format[Any]] = {}
    for leaf in found if own else ():
        if leaf.key == "template" and leaf.place.endswith("].template"):
            place = leaf.place.removesuffix("template")
            made = _format_of(leaf.holder, own.name if own else "", place, limits, problems)
            if isinstance(made, TextFormat):
                formats[format_key(made.name, leaf.holder.get("formatOptions") or {})] = made
            elif made:
                cause, remedy = "a template cannot make this format", "choose one made of text"
                problems.append(InvalidError(cause, place=f"{place}format", remedy=remedy))
    return formats


def _other_formats(found: list[Leaf], scripts: list[str]) -> list[Format[Any]]:
    """Those that a script or a web service may turn the message into."""
    names = {name.lower() for each in scripts for name in _MAKES_MESSAGE.findall(each)}
    names |= {"xml"} if "soap" in names else set()
    for leaf in found:
        if leaf.key == "replaceMessage" and leaf.value:
            stated = leaf.holder.get("responseFormat")
            names |= {str(stated)} if stated else {*_RESPONSE_FORMATS}
    return [FORMATS[name]() for name in FORMATS.names() if name in names]


def connector_tags(found: list[Leaf]) -> dict[str, tuple[Tag, ...]]:
    tags: dict[str, dict[str, Tag]] = {}
    for leaf in found:
        within = CONNECTOR.match(leaf.place)
        if within and within["node"] and {"template", "outgoing", "statement"} & {*leaf.checks}:
            for tag in compile_template(str(leaf.value or "")).tags:
                if not tag.is_password and tag.kind not in _FILLED_AT_DELIVERY:
                    tags.setdefault(within["node"], {})[tag.name] = tag
    return {node: tuple(named.values()) for node, named in tags.items()}


def _function_problems(
    channel: Channel, own: Format[Any], around: Surroundings
) -> Iterator[QuaylineError]:
    for node in channel.nodes:
        for index, function in enumerate(node.functions if isinstance(node, MappingNode) else ()):
            for key, check in _later_checks(function, channel.zone, own, around):
                try:
                    check()
                except QuaylineError as error:
                    yield error.within(f"nodes[{node.id}].functions[{index}].{key}")


def _later_checks(
    function: Function, zone: str, own: Format[Any], around: Surroundings
) -> Iterator[tuple[str, Callable[[], object]]]:
    """Of the keys whose meaning depends on another key of their function."""
    if isinstance(function, TableFunction):
        table = around.library.find(TableVariable, function.table, zone)
        yield "fromColumn", partial(table.column, function.from_column, 0)
        yield "toColumn", partial(table.column, function.to_column, 1)
    elif isinstance(function, WebServiceFunction) and function.results:
        names = [function.response_format] if function.response_format else _RESPONSE_FORMATS
        formats = [own if name == own.name else FORMATS[name]() for name in names]
        check_path = NamedChecks(around, zone, formats).by_name()["path"]
        for index, result in enumerate(function.results):
            yield f"results[{index}].from", partial(check_path, result.from_)


def _name_problems(document: PublishedFunctions, library: Library) -> Iterator[QuaylineError]:
    others = library.all(PublishedFunctions, document.zone)
    taken = {
        name: each.id
        for each in others
        if each.zone == document.zone and each.id != document.id
        for name in declared_names(each.script)
    }
    try:
        for name in declared_names(document.script):
            check_global_name(name)
            if name in taken:
                cause = f'the function "{taken[name]}" already publishes one of these names'
                raise InvalidError(cause, remedy="rename one", data=name)
    except InvalidError as error:
        yield error.within("script")
