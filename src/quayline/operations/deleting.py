"""Deletes an object, unless something still needs it."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.documents.library import can_see
from quayline.documents.published import PublishedFunctions
from quayline.errors import InvalidError, QuaylineError
from quayline.operations import rollout
from quayline.operations.call import Call, require_current, view_of
from quayline.operations.catalog import Built, scripts_in
from quayline.operations.declare import Effect, operation
from quayline.operations.objects import OnObject
from quayline.scripting.outline import declared_names
from quayline.storage.objects import Deployment, Saved
from quayline.storage.stored_messages import StoredMessages

_COUNTS = """SELECT (SELECT count(*) FROM messages),
    (SELECT count(*) FROM inbound) + (SELECT count(*) FROM spawned)
        + (SELECT count(*) FROM outbound),
    (SELECT count(*) FROM errors)"""


@dataclass(frozen=True, kw_only=True)
class DeleteObject(OnObject):
    revision: str | None = None
    """If given, it must be the current one."""
    dry_run: bool = False
    """Only check."""


@dataclass(frozen=True, kw_only=True)
class Deleted(Declared):
    deleted: bool
    stored_messages: int = 0
    """How many finished messages go with a channel."""


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=True)
async def delete_object(call: Call, arguments: DeleteObject) -> Deleted:
    """Deletes an object and its history for good, once the person confirms. Refused while another
    object uses it, or while a channel has messages waiting or in the error queue."""
    engine = call.engine
    async with engine.saving:
        saved = call.find(arguments.kind, arguments.id)
        require_current(saved, arguments.revision or saved.revision)
        built = engine.catalog.build({(saved.kind, saved.id): None})
        if users := list(dict.fromkeys(_users(call, saved, built))):
            cause = f"this {saved.kind} is in use by: {', '.join(users)}"
            raise InvalidError(cause, remedy="change those first, and deploy the channels")
        count = await _finished_messages(call, saved)
        if not arguments.dry_run:
            also = " The channel stops, and its stored messages go too." * (saved.kind == "channel")
            call.confirm(
                f'Delete the {saved.kind} "{saved.id}" (revision {saved.revision}) for good?'
                f" Its history goes with it.{also} Nothing but a backup can bring it back.",
                otherwise=f"run: quayline object delete {saved.kind} {saved.id}",
                view=view_of(saved.kind, saved.id),
            )
            await asyncio.shield(_delete(call, saved, built))
    return Deleted(deleted=not arguments.dry_run, stored_messages=count)


def _users(call: Call, saved: Saved, built: Built) -> Iterator[str]:
    catalog, objects = call.engine.catalog, call.engine.configuration.objects
    used = catalog.library.objects.get((saved.kind, saved.id))
    names = declared_names(used.script) if isinstance(used, PublishedFunctions) else ()
    everything: list[Saved | Deployment] = [*objects.all(), *objects.deployments().values()]

    def needs_it(user: Saved | Deployment) -> bool:
        if names and user.kind in ("channel", "function") and can_see(user.zone, saved.zone):
            document = user.document
            scripts = scripts_in(document) if user.kind == "channel" else [document["script"]]
            return not set(re.findall(r"[\w$]+", "\n".join(scripts))).isdisjoint(names)
        if user.kind != "channel":
            return (user.kind, user.id) in built.problems.keys() - catalog.unfit.keys()
        return saved.id in user.text and not fits(user, built) and fits(user, None)

    def fits(user: Saved | Deployment, without: Built | None) -> bool:
        try:
            catalog.plan_with(user, without.library if without else None)
        except QuaylineError:
            return False
        return True

    for user in everything:
        if (user.kind, user.id) != (saved.kind, saved.id) and needs_it(user):
            is_visible = call.viewable([user])
            yield f"{user.kind} {user.id}" if is_visible else "an object in another zone"


async def _finished_messages(call: Call, saved: Saved) -> int:
    """Raises if any message is not finished."""

    def count() -> tuple[int, ...]:
        stored = StoredMessages(call.engine.store, saved.id)
        try:
            return stored.rows(_COUNTS)[0]
        finally:
            stored.close()

    if saved.kind != "channel" or not call.engine.searches.has_messages(saved.id):
        return 0
    total, waiting, errors = await asyncio.to_thread(count)
    if waiting or errors:
        cause = f"the channel has {waiting:,} waiting and {errors:,} in the error queue"
        raise InvalidError(cause, remedy="let its queues drain, and resubmit or discard its errors")
    return total


async def _delete(call: Call, saved: Saved, built: Built) -> None:
    engine = call.engine
    objects = engine.configuration.objects
    if saved.kind == "channel":
        async with engine.changing[saved.id], engine.running.without(saved.id):
            await _finished_messages(call, saved)  # one may have come in meanwhile
            await asyncio.to_thread(engine.store.remove_channel, saved.id, engine.guard)
            await rollout.change_library(engine, built, {}, lambda: objects.delete(saved))
        engine.unfit.pop(saved.id, None)
        engine.stopped_changes.pop(saved.id, None)
    else:
        await rollout.change_library(engine, built, {}, lambda: objects.delete(saved))
