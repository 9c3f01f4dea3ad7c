"""A saved password goes only where it went before, until someone who knows it types it again."""

import re
from collections.abc import Iterator, Sequence

from quayline.documents.base import Json
from quayline.documents.library import Library
from quayline.documents.secrets import owner_of, password_uses, recipients, sending
from quayline.documents.settings_tags import password_tag
from quayline.errors import ForbiddenError, InvalidError
from quayline.expressions.tags import TagKind
from quayline.operations.call import Call
from quayline.operations.drafts import Draft
from quayline.storage.objects import Deployment, Saved
from quayline.validation import Leaf

# A TLS key stays here, and so does the password that a listener asks of its callers.
_NEVER_SENT = re.compile(r"\btls\.key|^source\.connector\.auth\.")
_VARIABLE_PASSWORD = re.compile(r"(?i)\{v-pass(?:\[[^\]]*\])*:([^}]*)")
_CONNECTION_PASSWORD = re.compile(r"(?i)\{ws-pass(?:\[[^\]]*\])*:([^}]*)")
_NOT_YOURS = "only an administrator, or whoever typed it, can send a password variable anywhere new"
_ASK_OR_TYPE = "ask one, or type the password into a variable of your own"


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


def borrowed_passwords(
    call: Call, draft: Draft, library: Library, drafts: Sequence[Draft]
) -> Iterator[InvalidError]:
    """`drafts` are all that are saved together."""
    if call.caller.user.administrator or draft.name[0] == "variable":
        return
    borrowing = _borrowing(draft.document, library)
    unknown = _sending_unknown_variables(call, draft.document, drafts)
    for leaf in _newly_sent_tags(call, draft, library) if borrowing or unknown else ():
        if leaf.place in borrowing:
            cause = "only an administrator can send a connection's password to another address"
            yield InvalidError(cause, place=leaf.place, remedy=_ASK_OR_TYPE)
        elif leaf.place in unknown:
            yield InvalidError(_NOT_YOURS, place=leaf.place, remedy=_ASK_OR_TYPE)


def require_passwords_stay(
    call: Call, stored: Saved | Deployment, library: Library, drafts: Sequence[Draft]
) -> None:
    """Through a variable or a connection, another object's password could go elsewhere."""
    may_move = stored.kind == "alert" or re.search(r"(?i)\{(?:v|ws-pass)", stored.text)
    if call.caller.owns_folder or not may_move:
        return
    document, is_assistant = stored.document, call.caller.is_assistant
    unknown = _sending_unknown_variables(call, document, drafts)
    if is_assistant:
        places = [leaf.place for leaf in password_uses(document)]
    else:
        own = filter(_is_sent, call.engine.catalog.secrets_of(stored))
        places = [*own, *_borrowing(document, library)]
    if not places and not unknown:
        return
    before, after = recipients(document, call.engine.catalog.library), recipients(document, library)
    moved = {owner for owner in before | after if before.get(owner) != after.get(owner)}
    if moved.isdisjoint(map(owner_of, places)):
        if moved.isdisjoint(map(owner_of, unknown)):
            return
        raise InvalidError(_NOT_YOURS, remedy=_ASK_OR_TYPE)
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


def _sending_unknown_variables(call: Call, document: Json, drafts: Sequence[Draft]) -> list[str]:
    """The places that send a password variable which the caller could not send by typing it."""
    if call.caller.user.administrator:
        return []
    return [
        leaf.place
        for leaf in password_uses(document)
        if _is_sent(leaf.place)
        and not all(_has_typed(call, name, drafts) for name in _variables_in(leaf))
    ]


def _variables_in(leaf: Leaf) -> list[str]:
    if not leaf.is_secret:
        return [name.strip() for name in _VARIABLE_PASSWORD.findall(str(leaf.value))]
    tag = password_tag(leaf.value)
    return [tag.path] if tag and tag.kind is TagKind.VARIABLE_PASSWORD else []


def _has_typed(call: Call, variable: str, drafts: Sequence[Draft]) -> bool:
    name, objects = ("variable", variable), call.engine.configuration.objects
    if any(each.name == name and each.secrets and not each.kept_secrets for each in drafts):
        return True
    saved = objects.get(*name)
    return saved is not None and objects.author_of_values(saved) == call.caller.user.name


def _is_sent(place: str) -> bool:
    return not _NEVER_SENT.search(place)
