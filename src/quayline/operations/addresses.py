"""Tells the person who confirms a change where messages would newly come from or go."""

import re
from dataclasses import dataclass
from typing import Any

from quayline.access.callers import Right
from quayline.documents import KINDS
from quayline.documents.alert import Alert
from quayline.documents.base import Json
from quayline.documents.connection import DatabaseConnection, WebServiceConnection
from quayline.documents.library import Library
from quayline.documents.nodes import SOURCE
from quayline.documents.secrets import decides_recipient, owner_of
from quayline.operations.call import Call
from quayline.operations.drafts import Draft
from quayline.operations.views import is_content
from quayline.pipeline.plan import Plan
from quayline.storage.objects import Deployment, Saved
from quayline.validation import leaves

_VARIABLE = re.compile(r"\{v(?:\[[^\]]*\])*:\s*([\w-]+)\s*\}", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class AddressTeller:
    """The question passes through the assistant's client, so content variables keep their tags."""

    call: Call
    draft: Draft | None = None

    def of_channel(self, stored: Saved | Deployment, plan: Plan) -> list[str]:
        running = self.call.engine.workers.plan_of(stored.id)
        connectors = running.channel.connectors.values() if running else ()
        known = {address for connector in connectors for address in connector.addresses()}
        document, told = stored.document, []
        for node, connector in plan.channel.connectors.items():
            if new := [each for each in connector.addresses() if each not in known]:
                owner = "source.connector" if node == SOURCE else f"nodes[{node}].connector"
                told += self._told(new, document, owner)
        return told

    def of_connections(self, library: Library) -> list[str]:
        engine, told = self.call.engine, []
        for name, connection in library.objects.items():
            if isinstance(connection, DatabaseConnection | WebServiceConnection | Alert):
                before: Any = engine.catalog.library.objects.get(name)
                known = before.addresses() if before else []
                if new := [each for each in connection.addresses() if each not in known]:
                    named = [f"{connection.id}: {each}" for each in new]
                    told += self._told(named, self._document(name), "")
        return told

    def _told(self, addresses: list[str], document: Json, owner: str) -> list[str]:
        if self.call.caller.right_in(document["zone"]) < Right.VIEW:
            return ["an address in another zone"]
        settings, hides = [], False
        for leaf in leaves(KINDS[document["kind"]], document):
            if owner_of(leaf.place) != owner or leaf.is_secret or leaf.key == "description":
                continue
            is_hidden = any(map(self._is_content, _VARIABLE.findall(str(leaf.value))))
            hides |= is_hidden
            is_address = re.search(r"\b(?:path|to(?:\[\d+\])?)$", leaf.place)
            if is_hidden or decides_recipient(leaf) or is_address:
                settings.append(f"{leaf.place.removeprefix(owner).lstrip('.')} {leaf.value}")
        return [f"{owner or document['id']}: {', '.join(settings)}"] if hides else addresses

    def _document(self, name: tuple[str, str]) -> Json:
        if self.draft and self.draft.name == name:
            return self.draft.document
        saved = self.call.engine.configuration.objects.get(*name)
        return saved.document if saved else {}

    def _is_content(self, variable_id: str) -> bool:
        if self.draft and self.draft.name == ("variable", variable_id):
            return is_content(self.draft.as_saved())
        saved = self.call.engine.configuration.objects.get("variable", variable_id)
        return saved is None or is_content(saved)


def listed(addresses: list[str]) -> list[str]:
    lines = ["New addresses:" if addresses else "It uses no new address."]
    for address in dict.fromkeys(addresses):
        # An address is the assistant's text, so it must not be able to forge a line.
        lines.append("- " + "".join(each if each.isprintable() else "?" for each in address))
    return lines
