"""The saved objects in checked form: the library, and each channel's plan."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from quayline.access.vault import Secrets, Vault
from quayline.documents import KINDS
from quayline.documents.base import Document, Json
from quayline.documents.channel import Channel
from quayline.documents.library import REFERENCES, ChannelName, Library, can_see
from quayline.documents.published import PublishedFunctions
from quayline.documents.secrets import with_secrets
from quayline.errors import QuaylineError
from quayline.limits import Limits
from quayline.pipeline.checks import check_document, make_plan
from quayline.pipeline.named_checks import Surroundings
from quayline.pipeline.plan import Plan
from quayline.scripting.outline import declared_names, references
from quayline.storage.objects import Deployment, Objects, Saved
from quayline.validation import leaves

log = logging.getLogger(__name__)

Name = tuple[str, str]
"""An object's kind and id."""

_NAMING_OTHERS = ("connection", "function")
_COMPUTED_TAG = re.compile(r"""(?i)\{v(?:\[[^\]]*\])*:[\w-]*['"`$]""")


class Built(NamedTuple):
    library: Library
    problems: dict[Name, QuaylineError]
    """Of the objects that fail their checks, and so are not in it."""


class Catalog:
    def __init__(self, objects: Objects, vault: Vault, data_folder: Path, limits: Limits) -> None:
        self._objects = objects
        self._vault = vault
        self._data_folder = data_folder
        self.plan_of = lru_cache(maxsize=64)(self.plan_with)
        self.load(limits)

    def load(self, limits: Limits) -> None:
        """From what is stored alone, which another node may have changed."""
        self.library, self.limits = Library(), limits
        self.use(self.build({}), limits)
        for (kind, object_id), problem in self.unfit.items():
            log.error("%s %s cannot be used: %s", kind, object_id, problem)

    def use(self, built: Built, limits: Limits) -> None:
        (self.library, self.unfit), self.limits = built, limits
        self.plan_of.cache_clear()

    def secrets_of(self, stored: Saved | Deployment) -> Secrets:
        return self._vault.open(self._objects.sealed(stored.revision), f"{stored.kind}/{stored.id}")

    def seal(self, name: Name, secrets: Secrets) -> bytes | None:
        return self._vault.seal(secrets, "/".join(name))

    def plan_with(self, stored: Saved | Deployment, library: Library | None = None) -> Plan:
        return self.check_channel(self._whole(stored), stored.revision, library or self.library)

    def check_channel(self, whole: Json, revision: str, library: Library) -> Plan:
        return make_plan(whole, revision, Surroundings(self.limits, self._data_folder, library))

    def build(self, changes: Mapping[Name, Json | None]) -> Built:
        """The library as it would be with these whole documents, or without those that are None."""
        saved = {(each.kind, each.id): each for each in self._objects.all()}
        objects: dict[Name, Document] = {}
        unfit_zones: dict[Name, str] = {}
        library, problems = Library(objects, unfit_zones), dict[Name, QuaylineError]()
        names = [name for name in {**saved, **changes} if changes.get(name, True)]
        # Scripts may name any channel, so those come first.
        waiting = sorted(names, key=lambda name: ["channel", *KINDS].index(name[0]))
        while waiting:
            for name in waiting:
                (kind, object_id), new = name, changes.get(name)
                zone = str(new["zone"]) if new else saved[name].zone
                try:
                    if kind == "channel":
                        objects[name] = ChannelName(kind=kind, id=object_id, zone=zone)
                    elif kind == "variable" and not new and name in self.library.objects:
                        objects[name] = self.library.objects[name]  # it refers to nothing
                    else:
                        whole = new or self._whole(saved[name])
                        around = Surroundings(self.limits, self._data_folder, library)
                        objects[name] = check_document(whole, around)
                    problems.pop(name, None)
                    unfit_zones.pop(name, None)
                except QuaylineError as error:
                    problems[name], unfit_zones[name] = error, zone
            # A connection may take its password from one that comes after it.
            waiting = list(problems) if len(problems) < len(waiting) else []
        return Built(library, problems)

    def use_test(
        self, changed: Sequence[Document], other: Library
    ) -> Callable[[Saved | Deployment], bool]:
        """Tells whether a channel names a changed object, directly or not, or computes names of
        its kind.

        `other` is the library after the change. A false alarm costs only a check or a question.
        """
        names = {(each.kind, each.id) for each in changed}
        relevant = [
            (each, self._texts_of(each))
            for library in (self.library, other)
            for name, each in library.objects.items()
            if name in names or each.kind in _NAMING_OTHERS
        ]
        return partial(_may_use, changed, relevant)

    def _whole(self, stored: Saved | Deployment) -> Json:
        return with_secrets(stored.document, self.secrets_of(stored))

    def _texts_of(self, document: Document) -> list[str]:
        if isinstance(document, PublishedFunctions):
            return [document.script]
        saved = (
            self._objects.get("connection", document.id) if document.kind == "connection" else None
        )
        return [saved.text] if saved else []


def _may_use(
    changed: Sequence[Document],
    relevant: Sequence[tuple[Document, list[str]]],
    stored: Saved | Deployment,
) -> bool:
    zone = stored.zone
    if not (wanted := {(each.kind, each.id) for each in changed if can_see(zone, each.zone)}):
        return False
    reached = [stored.text, *scripts_in(stored.document)]
    waiting = {at: pair for at, pair in enumerate(relevant) if can_see(zone, pair[0].zone)}
    while named := [at for at, (each, _) in waiting.items() if _is_named(each, reached)]:
        for each, texts in map(waiting.pop, named):
            if (each.kind, each.id) in wanted:
                return True
            reached += texts
    kinds = {kind for kind, _ in wanted}
    if "variable" in kinds and any(map(_COMPUTED_TAG.search, reached[1:])):
        return True
    computed = (each for script in reached[1:] for each in references(script) if each.id is None)
    return any(REFERENCES[each.check][1] in kinds for each in computed)


def scripts_in(channel: Json) -> list[str]:
    return [str(leaf.value) for leaf in leaves(Channel, channel) if "script" in leaf.checks]


def _is_named(document: Document, texts: list[str]) -> bool:
    is_script = isinstance(document, PublishedFunctions)
    words = declared_names(getattr(document, "script", "")) if is_script else (document.id,)
    edge = r"[\w$]" if is_script else r"[\w-]"
    return any(
        word in text and re.search(rf"(?<!{edge}){re.escape(word)}(?!{edge})", text)
        for word in words
        for text in texts
    )
