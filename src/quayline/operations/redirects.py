"""A saved password goes only where it went before, until someone who knows it types it again."""

import re
from collections.abc import Iterator

from quayline.documents.base import Json
from quayline.documents.library import Library
from quayline.documents.secrets import owner_of, password_uses, recipients, sending
from quayline.documents.settings_tags import password_tag
from quayline.errors import ForbiddenError, InvalidError
from quayline.operations.call import Call
from quayline.operations.drafts import Draft
from quayline.storage.objects import Deployment, Saved
from quayline.validation import Leaf

# A TLS key stays here, and so does the password that a listener asks of its callers.
_NEVER_SENT = re.compile(r"\btls\.key|^source\.connector\.auth\.")
_CONNECTION_PASSWORD = re.compile(r"(?i)\{ws-pass(?:\[[^\]]*\])*:([^}]*)")


def redirected_passwords(
    call: Call, draft: Draft, library: Library | None = None
) -> Iterator[InvalidError]:
    """`library` is as it will be, if other objects change along with the draft."""
    for place in _redirected(call, draft, library):
        cause = "the address or the account has changed, so the saved password is not used"
        yield InvalidError(cause, place=place, remedy="type it again")


def clear_redirected_passwords(call: Call, draft: Draft) -> None:
    """For a save in which no password can be typed."""
    places = _redirected(call, draft, None)
    for leaf in list(password_uses(draft.document)):
        if leaf.place in places:
            draft.clear_password(leaf)


def redirected_tags(call: Call, draft: Draft) -> Iterator[InvalidError]:
    for leaf in _newly_sent_tags(call, draft, call.engine.catalog.library):
        cause = "a test sends a saved password only to a saved address"
        yield InvalidError(cause, place=leaf.place, remedy="save first")


def borrowed_passwords(call: Call, draft: Draft, library: Library) -> Iterator[InvalidError]:
    """A password variable is there for its zone's editors to use. A connection's own is not."""
    if call.caller.user.administrator or draft.name[0] == "variable":
        return
    borrowing = _borrowing(draft.document, library)
    for leaf in _newly_sent_tags(call, draft, library) if borrowing else ():
        if leaf.place in borrowing:
            cause = "only an administrator can send a connection's password to another address"
            yield InvalidError(cause, place=leaf.place, remedy="use a password variable")


def require_passwords_stay(call: Call, stored: Saved | Deployment, library: Library) -> None:
    """Through a variable or a connection, another object's password could go elsewhere."""
    may_move = stored.kind == "alert" or re.search(r"(?i)\{(?:v|ws-pass)", stored.text)
    if call.caller.owns_folder or not may_move:
        return
    document, is_assistant = stored.document, call.caller.is_assistant
    if is_assistant:
        places = [leaf.place for leaf in password_uses(document)]
    else:
        own = filter(_is_sent, call.engine.catalog.secrets_of(stored))
        places = [*own, *_borrowing(document, library)]
    if not (owners := set(map(owner_of, places))):
        return
    before, after = recipients(document, call.engine.catalog.library), recipients(document, library)
    if all(before.get(owner) == after.get(owner) for owner in owners):
        return
    if is_assistant:
        cause = "this would change where a saved password is sent"
        raise ForbiddenError(cause, remedy="ask the person to make the change")
    remedy = "remove the password there, make this change, then type the password again"
    raise InvalidError("its saved password would go to another address", remedy=remedy)


def _redirected(call: Call, draft: Draft, library: Library | None) -> list[str]:
    kept = [place for place in draft.kept_secrets if place in draft.secrets and _is_sent(place)]
    if draft.before is None or not kept:
        return []
    current = call.engine.catalog.library
    now = recipients(draft.document, library or current)
    earlier = recipients(draft.before.document, current)
    return [place for place in kept if now.get(owner_of(place)) != earlier.get(owner_of(place))]


def _newly_sent_tags(call: Call, draft: Draft, library: Library) -> Iterator[Leaf]:
    old: Json = draft.before.document if draft.before else {"kind": draft.name[0]}
    now, earlier = recipients(draft.document, library), recipients(old, call.engine.catalog.library)
    allowed = [sending(leaf, earlier) for leaf in password_uses(old)]
    for leaf in password_uses(draft.document):
        if (not leaf.is_secret or password_tag(leaf.value)) and sending(leaf, now) not in allowed:
            yield leaf


def _borrowing(document: Json, library: Library) -> list[str]:
    """The places that send a connection's password, other than through that connection."""
    named = {
        leaf.place: set(map(str.strip, names))
        for leaf in password_uses(document)
        if (names := _CONNECTION_PASSWORD.findall(str(leaf.value)))
    }
    routes = recipients(document, library) if named else {}
    through = {owner: route.get(".connection", ())[:1] for owner, route in routes.items()}
    return [place for place, ids in named.items() if ids - {*through.get(owner_of(place), ())}]


def _is_sent(place: str) -> bool:
    return not _NEVER_SENT.search(place)
