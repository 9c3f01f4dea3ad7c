"""Makes stages and cases of the documents in users' files, with no engine."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from quayline.content import WITHHELD
from quayline.documents import KINDS, kind_of
from quayline.documents.base import DEFAULT_ZONE, Document, Json
from quayline.documents.channel import Channel
from quayline.documents.library import ChannelName, Library
from quayline.documents.sample import Sample, checks_in, without_withheld_checks
from quayline.documents.withheld import slots
from quayline.documents.yaml_files import Filed
from quayline.errors import InvalidError, ProblemsError, QuaylineError
from quayline.formats.base import from_base64
from quayline.limits import Limits
from quayline.pipeline.checks import check_document, connector_tags, make_plan
from quayline.pipeline.named_checks import Surroundings
from quayline.pipeline.plan import Plan
from quayline.proof.cases import Case, Stage, Unknown
from quayline.validation import leaves

_NAMING_KEYS = ("kind", "id", "zone", "type", "whenAway")
_ADDRESSES = {"database": "sqlite:///stubbed", "webService": "https://stubbed.invalid"}


class FiledSample(NamedTuple):
    name: str
    """Its id, or else its position."""
    description: str
    case: Case | None
    """None if the file withholds its body, expect or stubs."""
    filed: Filed


class FiledChannel(NamedTuple):
    stage: Stage
    samples: list[FiledSample]


def channels_in(documents: Sequence[Filed], limits: Limits) -> list[FiledChannel]:
    """Raises `ProblemsError` with all that is wrong, each problem with its file and line."""
    problems: list[QuaylineError] = []
    named: dict[tuple[str, str], Filed] = {}
    for filed in documents:
        with _gathering(problems, filed):
            name = kind_of(filed.located.document), str(filed.located.document.get("id"))
            if (first := named.setdefault(name, filed)) is not filed:
                cause = f"{first.where('id')} has this id too"
                raise InvalidError(cause, place="id", remedy="rename one, or verify them apart")
    objects: dict[tuple[str, str], Document] = {}
    around = Surroundings(limits, Path("/dev/null"), Library(objects))
    # Scripts may name any channel, so those come first.
    for name in sorted(named, key=lambda name: ["channel", *KINDS].index(name[0])):
        document = named[name].located.document
        with _gathering(problems, named[name]):
            if name[0] == "channel":
                zone = str(document.get("zone", DEFAULT_ZONE))
                objects[name] = ChannelName(kind="channel", id=name[1], zone=zone)
            elif name[0] != "alert":
                objects[name] = check_document(_without_settings(document), around)
    channels = []
    for filed in (each for name, each in named.items() if name[0] == "channel"):
        with _gathering(problems, filed):
            channels.append(_channel(filed, around))
    if problems:
        raise ProblemsError(problems)
    return channels


@contextmanager
def _gathering(problems: list[QuaylineError], filed: Filed) -> Iterator[None]:
    try:
        yield
    except QuaylineError as error:
        for each in error.problems if isinstance(error, ProblemsError) else [error]:
            is_unknown_key = each.cause.startswith("key number")
            place = f"{each.place}.{each.data}".lstrip(".") if is_unknown_key else each.place
            problems.append(each.within(filed.where(place)))


def _without_settings(document: Json) -> Json:
    """Nothing is called or sent, so addresses, passwords and certificates need not be at hand."""
    if document["kind"] == "connection":
        address = _ADDRESSES.get(str(document.get("type")))
        return {key: document[key] for key in _NAMING_KEYS if key in document} | {"url": address}
    if document.get("type") == "password":
        return {key: each for key, each in document.items() if key != "value"}
    document = copy.deepcopy(document) if document["kind"] == "channel" else dict(document)
    for slot in [each for each in slots(document) if each.is_placeholder]:
        if slot.place != "scriptVariables":
            del slot.holder[slot.key]
    nodes = document.get("nodes")
    holders = [("channel", document.get("source"))]
    holders += [("discard", each) for each in (nodes if isinstance(nodes, list) else ())]
    for stand_in, holder in holders:
        if isinstance(holder, dict) and "connector" in holder:
            holder["connector"] = {"type": stand_in}
    return document


def _channel(filed: Filed, around: Surroundings) -> FiledChannel:
    document = filed.located.document
    listed = document.get("samples") or []
    checked = _without_settings(document) | {"samples": without_withheld_checks(listed)}
    plan = make_plan(checked, "", around)
    plan = replace(plan, connector_tags=connector_tags(leaves(Channel, document)))
    stage = Stage.of(plan, around.library)
    known = {name: each for name, each in stage.script_variables.items() if each != WITHHELD}
    unknown = frozenset(
        str(each.holder.get("key"))
        for each in slots(document)
        if each.is_placeholder and each.place != "scriptVariables"
    )
    stage = replace(stage, script_variables=known, unknown=Unknown(channel_keys=unknown))
    return FiledChannel(stage, list(_samples(filed, plan)))


def _samples(filed: Filed, plan: Plan) -> Iterator[FiledSample]:
    ids = set[str | None]()
    listed = zip(filed.located.items_of("samples"), plan.channel.samples, strict=True)
    for at, (located, sample) in enumerate(listed):
        if sample.id and sample.id in ids:
            place = f"samples[{at}].id"
            raise InvalidError("two samples have one id", place=place, remedy="rename one")
        ids.add(sample.id)
        is_withheld = WITHHELD in (sample.body, *checks_in(located.document).values())
        try:
            case = None if is_withheld else _case(sample, plan.format.name)
        except QuaylineError as error:
            raise error.within(f"samples[{at}].body") from None
        name = sample.id or str(at)
        yield FiledSample(name, sample.description, case, Filed(filed.file, located))


def _case(sample: Sample, usual_format: str) -> Case:
    if sample.encoding:
        return Case(from_base64(sample.body), None, sample)
    return Case(
        sample.body.encode(errors="backslashreplace"), sample.format or usual_format, sample
    )
