"""What an editor needs beyond saving: schemas, whole objects, checks while typing, and YAML."""

import asyncio
import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import MaxLen

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.documents import KINDS
from quayline.documents.base import Json
from quayline.documents.secrets import secret_leaves
from quayline.documents.settings_tags import password_tag
from quayline.documents.yaml_files import read_documents, write_document
from quayline.errors import InvalidError, LimitError, QuaylineError
from quayline.formats import FORMATS
from quayline.limits import MIB
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.operations.drafts import Draft, draft_of, stored_before
from quayline.operations.objects import OnObject
from quayline.operations.problems import Problem, problems_of
from quayline.operations.redirects import redirected_passwords
from quayline.operations.revisions import old_revision
from quayline.operations.saving import Saving
from quayline.operations.views import view_with_content
from quayline.validation import json_schema

_LONGEST_YAML = 2 * MIB


@dataclass(frozen=True, kw_only=True)
class FormSchemas(Declared):
    kinds: dict[str, Json]
    """A channel's holds every installed connector."""
    formats: dict[str, Json]
    """Of each format's formatOptions."""


@operation(Access.READ, Right.NONE, Effect.READS, tool=False)
async def get_form_schemas(call: Call, arguments: Arguments) -> FormSchemas:
    """Gives the whole JSON Schema of every kind of object and of every format's options."""
    return FormSchemas(
        kinds={name: json_schema(each) for name, each in KINDS.items()},
        formats={name: json_schema(FORMATS[name].options_type) for name in FORMATS.names()},
    )


@dataclass(frozen=True, kw_only=True)
class OpenObject(OnObject):
    at: str | None = None
    """A revision token from list_revisions. By default the current one."""


@dataclass(frozen=True, kw_only=True)
class Opened(Declared):
    object: Json
    revision: str


@operation(Access.READ, Right.VIEW, Effect.READS, tool=False)
async def open_object(call: Call, arguments: OpenObject) -> Opened:
    """Reads any revision of an object with its values, for a person to edit or compare. Samples are
    left out, and passwords read <withheld>."""
    current = call.find(arguments.kind, arguments.id)
    saved = old_revision(call, current, arguments.at, "at") if arguments.at else current
    return Opened(object=view_with_content(saved), revision=saved.revision)


@dataclass(frozen=True, kw_only=True)
class CheckObject(Arguments):
    object: Json = field(repr=False)
    is_new: bool = False
    """An id that is taken is then a problem."""


@dataclass(frozen=True, kw_only=True)
class Findings(Declared):
    problems: list[Problem]
    warnings: list[Problem]
    """These do not prevent a save."""


@operation(Access.FULL, Right.EDIT, Effect.READS, tool=False)
async def check_object(call: Call, arguments: CheckObject) -> Findings:
    """Gives all that save_object would refuse in a document, each with the path of its field."""
    problems, warnings = list[QuaylineError](), list[QuaylineError]()
    try:
        if stored_before(call, arguments.object) and arguments.is_new:
            raise InvalidError("this id is taken", place="id", remedy="choose another")
        draft = draft_of(call, arguments.object)
        problems += redirected_passwords(call, draft)
        warnings += _unset_passwords(draft)
        Saving(call, [draft]).check()
    except InvalidError as error:
        problems.append(error)
    return Findings(
        problems=[each for error in problems for each in problems_of(error)],
        warnings=[each for error in warnings for each in problems_of(error)],
    )


def _unset_passwords(draft: Draft) -> Iterator[InvalidError]:
    """Such as that of a renamed node, or of an imported file."""
    for leaf in secret_leaves(draft.document):
        if leaf.place not in draft.secrets and not password_tag(leaf.value):
            yield InvalidError("no password is saved for this", place=leaf.place, remedy="type it")


@dataclass(frozen=True, kw_only=True)
class Yaml(Arguments):
    text: Annotated[str, MaxLen(_LONGEST_YAML)] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class ReadYaml(Declared):
    documents: list[Json]
    problem: Problem | None = None


@operation(Access.READ, Right.NONE, Effect.READS, tool=False)
async def read_yaml(call: Call, arguments: Yaml) -> ReadYaml:
    """Reads YAML as apply does, so that a code such as 0123 keeps its spelling. Saves nothing."""
    try:
        documents = await asyncio.to_thread(read_documents, arguments.text.encode())
    except QuaylineError as error:
        return ReadYaml(documents=[], problem=problems_of(error)[0])
    return ReadYaml(documents=documents)


@dataclass(frozen=True, kw_only=True)
class WriteYaml(Arguments):
    document: Json = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class WrittenYaml(Declared):
    text: str


@operation(Access.READ, Right.NONE, Effect.READS, tool=False)
async def write_yaml(call: Call, arguments: WriteYaml) -> WrittenYaml:
    """Writes a document as export does."""
    if len(json.dumps(arguments.document)) > _LONGEST_YAML:
        raise LimitError("this is over 2 MiB", remedy="write it with: quayline export DIR")
    return WrittenYaml(text=await asyncio.to_thread(write_document, arguments.document))


@dataclass(frozen=True, kw_only=True)
class DraftKey(Declared):
    key: str
    """32 bytes in Base64."""


@operation(Access.FULL, Right.NONE, Effect.READS, tool=False)
async def get_draft_key(call: Call, arguments: Arguments) -> DraftKey:
    """Gives the key with which your browser encrypts unsaved edits, which may hold passwords and
    patient data. Nobody else gets the same key."""
    key = call.engine.keys.derive(f"drafts of {call.caller.user.name}")
    return DraftKey(key=base64.b64encode(key).decode())
