"""Gives node tags their values for one message."""

import json
from collections.abc import Callable
from functools import partial

from quayline import clock
from quayline.documents.variable import TextVariable
from quayline.errors import ExpressionError
from quayline.expressions.dates import compile_date_pattern
from quayline.expressions.tags import Resolve, Tag, TagKind
from quayline.expressions.zones import local_zone
from quayline.formats import Message
from quayline.scripting.effects import Effects
from quayline.scripting.scope import Scope, as_text
from quayline.scripting.world import SharedKey


def resolver(scope: Scope, effects: Effects) -> Resolve:
    return partial(_resolve, scope, effects)


def _resolve(scope: Scope, effects: Effects, tag: Tag) -> str:
    if tag.is_password:
        cause = "a password goes only into a connector or an outgoing call"
        raise ExpressionError(cause, place=tag.place, remedy="set it in the connection's auth")
    return _RESOLVERS[tag.kind](scope, effects, tag)


def _node(message: Message, tag: Tag) -> str:
    """A raw tag lands unescaped, so it is read undecoded."""
    return message.get_node(tag.path) if tag.raw else message.get_value(tag.path)


def shared_key(tag: Tag) -> SharedKey:
    namespace, slash, key = tag.path.partition("/")
    return SharedKey("zone", namespace, key) if slash else SharedKey("zone", "default", namespace)


def _variable(scope: Scope, effects: Effects, tag: Tag) -> str:
    variable = effects.world.variable(tag.path)
    if not isinstance(variable, TextVariable):
        raise ExpressionError("a tag cannot read a table", place=tag.place, data=tag.path)
    return variable.text


def _metadata(scope: Scope, effects: Effects, tag: Tag) -> str:
    known: dict[str, str] = {key.upper(): each for key, each in json.loads(scope.metadata).items()}
    return known.get(tag.path.upper(), "")


def system_date(tag: Tag) -> str:
    return compile_date_pattern(tag.path).format(clock.now(local_zone()))


_RESOLVERS: dict[TagKind, Callable[[Scope, Effects, Tag], str]] = {
    TagKind.SOURCE: lambda scope, _, tag: _node(scope.source, tag),
    TagKind.MESSAGE: lambda scope, _, tag: _node(scope.message, tag),
    TagKind.MESSAGE_CACHE: lambda scope, _, tag: as_text(scope.cache.get(tag.path)),
    TagKind.CHANNEL_CACHE: lambda _, effects, tag: as_text(effects.cached(tag.path)),
    TagKind.SHARED_CACHE: lambda _, effects, tag: as_text(
        effects.world.shared_cache(shared_key(tag))
    ),
    TagKind.VARIABLE: _variable,
    TagKind.METADATA: _metadata,
    TagKind.MESSAGE_ID: lambda scope, _, tag: str(scope.message_id or ""),
    TagKind.CHANNEL_ID: lambda _, effects, tag: effects.plan.channel.id,
    TagKind.SYSTEM_DATE: lambda scope, _, tag: system_date(tag),
}
