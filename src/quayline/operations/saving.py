"""What every save does: check each document whole, and all that uses it, then make revisions."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from quayline.access.callers import Right
from quayline.documents.base import Document
from quayline.documents.library import Library
from quayline.documents.sample import without_withheld_checks
from quayline.errors import (
    InvalidError,
    ProblemsError,
    QuaylineError,
    StaleRevisionError,
    suggest,
)
from quayline.operations import rollout
from quayline.operations.addresses import AddressTeller, listed
from quayline.operations.call import Call, view_of
from quayline.operations.catalog import Built
from quayline.operations.drafts import Draft
from quayline.operations.redirects import borrowed_passwords, require_passwords_stay
from quayline.pipeline.plan import Plan
from quayline.storage.objects import ChannelState, Deployment, NewRevision, Saved


@dataclass(repr=False)
class Saving:
    """Hold `engine.saving` from making the drafts until `commit` has returned."""

    call: Call
    drafts: Sequence[Draft]
    running: dict[str, Plan] = field(default_factory=dict)
    """The deployed channels that use a changed object, with their plans as they will be."""

    @cached_property
    def _built(self) -> Built:
        catalog = self.call.engine.catalog
        changes = {each.name: each.whole for each in self.drafts if _changes_library(each)}
        return catalog.build(changes) if changes else Built(catalog.library, catalog.unfit)

    @property
    def library(self) -> Library:
        """As it will be."""
        return self._built.library

    def check(self) -> None:
        """Raises all the problems at once."""
        self.check_drafts()
        if problems := list(self._problems_of_users()):
            raise ProblemsError(problems)

    def check_drafts(self) -> None:
        """Without what uses them."""
        problems = [
            problem.in_file(draft.file)
            for draft in self.drafts
            for problem in self._problems(draft)
        ]
        if problems:
            raise ProblemsError(problems)

    def gated(self) -> list[Deployment]:
        """The channels in which the change takes effect at once, and those that are stopped but
        have expectations, since starting one passes no gate."""
        configuration = self.call.engine.configuration
        deployed = configuration.objects.deployments() if self.running else {}
        return [
            deployed[name]
            for name in self.running
            if deployed[name].state is not ChannelState.STOPPED
            or any(each.has_expect for each in configuration.samples.of(name))
        ]

    def confirm(self) -> None:
        """For an assistant's save, which is of one object."""
        [draft] = self.drafts
        (kind, object_id), engine = draft.name, self.call.engine
        teller = AddressTeller(self.call, draft)
        new = teller.of_connections(self._built.library)
        deployed = engine.configuration.objects.deployments()
        gated = self.gated()
        stopped = [each.id for each in gated if each.state is ChannelState.STOPPED]
        live = [each.id for each in gated if each.id not in stopped]
        for name in self.running:
            new += teller.of_channel(deployed[name], self.running[name])
        if not gated and not new:
            return
        lines = [f'Save the {kind} "{object_id}"?']
        if draft.before:
            lines.append(f"It replaces revision {draft.before.revision}.")
        for when, channels in (("at once", live), ("at the next start", stopped)):
            if names := ", ".join(dict.fromkeys(map(self._channel_name, channels))):
                lines.append(f"It takes effect {when}, for live messages, in: {names}.")
        lines += listed(new) if new else []
        self.call.confirm(
            "\n".join([*lines, *draft.notes]),
            otherwise="run: quayline apply FILE",
            view=view_of(kind, object_id) if draft.before else f"/{kind}s",
        )

    async def commit(
        self, drafts: Sequence[Draft], also: Callable[[], None] = lambda: None
    ) -> dict[tuple[str, str], Saved]:
        """Stores these of the drafts, and runs `also` in the same transaction."""

        def store() -> dict[tuple[str, str], Saved]:
            with engine.configuration.database:
                saved = {draft.name: self._store(draft) for draft in drafts}
                also()
            return saved

        engine = self.call.engine
        # A caller who hangs up must not leave the workers changed and the configuration not.
        return await asyncio.shield(
            rollout.change_library(engine, self._built, self.running, store)
        )

    def _store(self, draft: Draft) -> Saved:
        engine = self.call.engine
        if engine.configuration.objects.get(*draft.name) != draft.before:
            raise StaleRevisionError("the object changed meanwhile", remedy="try again")
        sealed = engine.catalog.seal(draft.name, draft.secrets)
        return _save(
            self.call, NewRevision(draft.document, sealed, draft.from_assistant, draft.stamp)
        )

    def _problems(self, draft: Draft) -> Iterator[QuaylineError]:
        caller, engine = self.call.caller, self.call.engine
        zones = engine.configuration.accounts.zones()
        visible = [name for name in zones if caller.right_in(name) >= Right.VIEW]
        if (zone := str(draft.document["zone"])) not in visible:
            # Its other problems would tell what that zone holds.
            remedy = suggest(zone, visible)
            yield InvalidError("there is no such zone", place="zone", remedy=remedy, data=zone)
            if zone in zones or draft.name[0] != "channel":
                return
        else:
            caller.require_right(Right.EDIT, zone)
        if next(each for each in self.drafts if each.name == draft.name) is not draft:
            yield InvalidError("an earlier document has this id", place="id", remedy="rename one")
        try:
            if draft.name in self._built.problems:
                raise self._built.problems[draft.name]
            if draft.name[0] == "channel":
                whole = draft.whole | {"samples": without_withheld_checks(draft.samples)}
                draft.plan = engine.catalog.check_channel(whole, "", self._built.library)
            yield from borrowed_passwords(self.call, draft, self._built.library, self.drafts)
        except QuaylineError as error:
            yield from _flattened(error)

    def _problems_of_users(self) -> Iterator[QuaylineError]:
        """Whatever works now must go on working."""
        engine, library = self.call.engine, self._built.library
        drafted = {each.name for each in self.drafts}
        changed = self._changed_objects()
        for name, error in self._built.problems.items():
            if name not in engine.catalog.unfit and (
                saved := engine.configuration.objects.get(*name)
            ):
                yield from self._breaks(saved, error)
        if not changed:
            return
        objects = engine.configuration.objects
        others = [
            each
            for each in objects.all("connection") + objects.all("channel") + objects.all("alert")
            if (each.kind, each.id) not in drafted
        ]
        users: list[Saved | Deployment] = [*others, *objects.deployments().values()]
        may_use = engine.catalog.use_test(changed, library)
        for stored in users:
            try:
                require_passwords_stay(self.call, stored, library, self.drafts)
            except InvalidError as error:
                yield from self._breaks(stored, error)
            if stored.kind != "channel" or not may_use(stored):
                continue
            try:
                plan = engine.catalog.plan_with(stored, library)
            except QuaylineError as error:
                if _is_fit(self.call, stored):
                    yield from self._breaks(stored, error)
                continue
            if isinstance(stored, Deployment) and stored.id not in engine.unfit:
                self.running[stored.id] = plan

    def _changed_objects(self) -> list[Document]:
        """Each as it was and as it will be."""
        libraries = (self.call.engine.catalog.library, self._built.library)
        drafts = [each for each in self.drafts if _changes_library(each)]
        names = [each.name for each in drafts if each.before or each.name[0] != "channel"]
        return [each.objects[name] for name in names for each in libraries if name in each.objects]

    def _breaks(self, user: Saved | Deployment, error: QuaylineError) -> Iterator[QuaylineError]:
        if self.call.caller.right_in(user.zone) < Right.VIEW:
            yield InvalidError(
                "this would break an object in another zone", remedy="ask an administrator"
            )
            return
        deployed = "the deployed " * isinstance(user, Deployment)
        for problem in _flattened(error):
            yield problem.within(f"this would break {deployed}{user.kind} {user.id}")

    def _channel_name(self, channel_id: str) -> str:
        zone = self.running[channel_id].channel.zone
        return channel_id if self.call.caller.right_in(zone) >= Right.VIEW else "other zones"


def save_again(call: Call, saved: Saved) -> Saved:
    """A new revision of the same document, as when only its samples change."""
    sealed = call.engine.configuration.objects.sealed(saved.revision)
    return _save(call, NewRevision(saved.document, sealed, saved.from_assistant, saved.stamp))


def _save(call: Call, new: NewRevision) -> Saved:
    saved = call.engine.configuration.objects.save(new, call.caller.user.name, call.caller.via)
    call.note(saved)
    call.ids["revision"] = saved.revision
    return saved


def _changes_library(draft: Draft) -> bool:
    if draft.name[0] != "channel":
        return not draft.is_unchanged
    return draft.before is None or draft.before.zone != draft.document["zone"]


def _flattened(error: QuaylineError) -> Sequence[QuaylineError]:
    return error.problems if isinstance(error, ProblemsError) else [error]


def _is_fit(call: Call, stored: Saved | Deployment) -> bool:
    try:
        call.engine.plan_of(stored)
    except QuaylineError:
        return False
    return True
