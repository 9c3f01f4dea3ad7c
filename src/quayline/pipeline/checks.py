"""Checks a channel's document whole, and makes its plan."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quayline.documents.base import Json
from quayline.documents.channel import Channel
from quayline.documents.graph import graph_problems
from quayline.errors import InvalidError, PathError, ProblemsError, QuaylineError
from quayline.expressions.tags import TagKind, compile_template
from quayline.file_paths import outside
from quayline.formats import FORMATS, Format
from quayline.limits import Limits
from quayline.pipeline.plan import Plan
from quayline.pipeline.tag_values import KINDS_IN_CONNECTORS
from quayline.scripting.syntax import check_syntax
from quayline.validation import validate


def make_plan(raw: Json, revision: str, limits: Limits, data_folder: Path) -> Plan:
    """Raises `ProblemsError` with all that is wrong."""
    problems: list[QuaylineError] = []
    message_format = _format_of(raw, limits, problems)
    checks = _Checks(message_format, data_folder)
    named = {
        "script": check_syntax,
        "path": checks.path,
        "template": checks.template,
        "folder": checks.folder,
    }
    try:
        channel = validate(Channel, raw, named)
    except ProblemsError as error:
        problems[:0] = error.problems
    problems += graph_problems(raw)
    if problems or message_format is None:
        raise ProblemsError(problems)
    return Plan(channel, revision, message_format)


def _format_of(raw: Json, limits: Limits, problems: list[QuaylineError]) -> Format[Any] | None:
    """None if the name is wrong, which the document's own validation reports."""
    name, options = raw.get("format", Channel.format), raw.get("formatOptions", {})
    with suppress(InvalidError):
        chosen = FORMATS[str(name)]
        try:
            given = options if isinstance(options, dict) else {}
            return chosen(validate(chosen.options_type, given, place="formatOptions"), limits)
        except ProblemsError as error:
            problems += error.problems
            return chosen(None, limits)
    return None


@dataclass(frozen=True)
class _Checks:
    format: Format[Any] | None
    data_folder: Path

    def path(self, path: str) -> None:
        if self.format:
            self.format.check_path(path)

    def template(self, text: str) -> None:
        problems: list[QuaylineError] = []
        for tag in compile_template(text).tags:
            if tag.kind not in KINDS_IN_CONNECTORS:
                remedy = "use a node, metadata, MESSAGE_ID, CHANNEL_ID or SYSTEM_DATE"
                cause = "this kind of tag cannot be used here"
                problems.append(InvalidError(cause, place=tag.place, remedy=remedy))
            elif tag.kind in (TagKind.SOURCE, TagKind.MESSAGE):
                try:
                    self.path(tag.path)
                except PathError as error:
                    problems.append(error.within(f"the tag at {tag.place}"))
        if problems:
            raise ProblemsError(problems)

    def folder(self, path: str) -> None:
        outside(self.data_folder, path)
