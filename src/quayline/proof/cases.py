"""All that a runner is given to verify a sample, and how content is kept out of it."""

import json
from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from quayline.documents.base import Document, Json
from quayline.documents.library import Library
from quayline.documents.published import Globals
from quayline.documents.sample import Checks
from quayline.documents.variable import PasswordVariable, TableVariable, TextVariable
from quayline.pipeline.plan import Plan

SCRIPT_VARIABLE = "scriptVariables."
"""Before a script variable's name, it makes an id that no saved variable can have."""


@dataclass(frozen=True, repr=False)
class Case:
    body: bytes
    text_format: str | None
    """Set if the body is UTF-8 text, which becomes bytes as that format says."""
    checks: Checks


class Unknown(NamedTuple):
    """Caches start empty but for declared values. These parts of them can only be stubbed."""

    all_caches: bool = False
    channel_keys: frozenset[str] = frozenset()


@dataclass(frozen=True, repr=False)
class Stage:
    """A channel, and all of the world that its runs can learn of apart from their stubs."""

    plan: Plan
    library: Library
    script_variables: Json = field(default_factory=dict)
    unknown: Unknown = field(default_factory=Unknown)

    @classmethod
    def of(cls, plan: Plan, library: Library) -> "Stage":
        """Scripts get their variables through the run's world, so that stubs can stand in."""
        variables = plan.channel.script_variables
        asking = tuple(map(_asking_for, variables))
        channel = replace(plan.channel, script_variables={})
        return cls(
            replace(plan, channel=channel, published=plan.published + asking), library, variables
        )

    @property
    def script_variable_names(self) -> list[str]:
        """Also of those whose values are left out."""
        return [name for each in self.plan.published if not each.id for name in each.names]

    def sealed(self, open_variables: Container[str]) -> "Stage":
        """With nothing in it that may be patient data. Only the variables named keep values."""
        channel, objects = self.plan.channel, self.library.objects
        cache = tuple(replace(entry, value=None) for entry in channel.cache)
        kept = {
            name: each if each.id in open_variables else _emptied(each)
            for name, each in objects.items()
        }
        plan = replace(self.plan, channel=replace(channel, cache=cache))
        return Stage(plan, Library(kept, self.library.unfit), unknown=Unknown(all_caches=True))


def _emptied(document: Document) -> Document:
    if isinstance(document, TableVariable):
        return replace(document, rows=None)
    if isinstance(document, TextVariable | PasswordVariable):
        return replace(document, value=None)
    return document


def _asking_for(name: str) -> Globals:
    asked = json.dumps(SCRIPT_VARIABLE + name)
    return Globals("", f"const {name} = JSON.parse(qie.getVariable({asked}));", (name,))
