"""The checks on single values that need more than the value: a format, a zone, the library."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from quayline.documents.library import REFERENCES, Library
from quayline.errors import InvalidError, PathError, ProblemsError, QuaylineError
from quayline.expressions.escaping import as_statement
from quayline.expressions.tags import Tag, TagKind, compile_template
from quayline.file_paths import outside
from quayline.formats import Format
from quayline.formats.textual import TextFormat
from quayline.limits import Limits
from quayline.scripting.outline import Reference, references
from quayline.scripting.syntax import check_global_name, check_syntax
from quayline.validation import Checks

_TAG_REFERENCES = {
    TagKind.VARIABLE: "text",
    TagKind.VARIABLE_PASSWORD: "password",
    TagKind.CONNECTION_PASSWORD: "connection",
}


@dataclass(frozen=True)
class Surroundings:
    """What a document is checked against."""

    limits: Limits
    data_folder: Path
    library: Library


@dataclass(frozen=True)
class NamedChecks:
    around: Surroundings
    zone: str
    formats: Sequence[Format[Any]] = ()
    """Each that a message may have in this channel. The source's comes first."""

    def by_name(self) -> Checks:
        return {name: partial(self._reference, name) for name in REFERENCES} | {
            "script": self._script,
            "scriptVariables": lambda names: _all(check_global_name, names),
            "path": self._path,
            "template": partial(self._template, with_passwords=False),
            "outgoing": partial(self._template, with_passwords=True),
            "statement": self._statement,
            "folder": partial(outside, self.around.data_folder),
            "batch": self._batch,
        }

    def _batch(self, _: object) -> None:
        if self.formats and not any(isinstance(each, TextFormat) for each in self.formats):
            cause = "messages of this format cannot share a file"
            raise InvalidError(cause, remedy="leave batch out")

    def _reference(self, check: str, object_id: str) -> None:
        self.around.library.find(REFERENCES[check][0], object_id, self.zone)

    def _script(self, script: str) -> None:
        def exists(reference: Reference) -> None:
            try:
                if reference.id is not None:
                    self._reference(reference.check, reference.id)
            except QuaylineError as error:
                raise error.within(f"line {reference.line}") from None

        check_syntax(script)
        _all(exists, references(script))

    def _path(self, path: str) -> None:
        faults = []
        for each in self.formats:
            try:
                each.check_path(path)
            except PathError as error:
                faults.append(error)
        if faults and len(faults) == len(self.formats):
            raise faults[0]

    def _template(self, text: str, *, with_passwords: bool) -> None:
        def check(tag: Tag) -> None:
            try:
                if tag.is_password and not with_passwords:
                    cause = "a password goes only into a connector or an outgoing call"
                    raise InvalidError(cause, remedy="leave it out")
                if tag.kind in _TAG_REFERENCES:
                    self._reference(_TAG_REFERENCES[tag.kind], tag.path)
                elif tag.kind in (TagKind.SOURCE, TagKind.MESSAGE):
                    self._path(tag.path)
            except QuaylineError as error:
                raise error.within(f"the tag at {tag.place}") from None

        _all(check, compile_template(text).tags)

    def _statement(self, text: str) -> None:
        self._template(text, with_passwords=False)
        as_statement(compile_template(text))


def _all(check: Callable[[Any], None], items: Iterable[Any]) -> None:
    problems = []
    for item in items:
        try:
            check(item)
        except QuaylineError as error:
            problems.append(error)
    if problems:
        raise ProblemsError(problems)


def quoted_words(script: str) -> set[str]:
    return {found[2] for found in re.finditer(r"""(['"`])([^'"`\n]{1,1000})(?=\1)""", script)}
