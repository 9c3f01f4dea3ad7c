"""The message cache and the channel cache."""

from typing import Annotated

from quayline.scripting.call import Call
from quayline.scripting.declare import script_function
from quayline.scripting.effects import check_cache_key
from quayline.scripting.types import JsonText

Key = Annotated[str, "The key"]
Value = Annotated[JsonText | None, "Text, a number, or anything JSON can hold; null removes it"]
Otherwise = Annotated[JsonText | None, "What to give if the key holds nothing"]


def found_or(value: str | None, otherwise: JsonText | None) -> JsonText | None:
    return otherwise if value is None else JsonText(value)


@script_function(
    "messageCache",
    "Read the message cache",
    name="getValue",
    example="return messageCache.getValue('ward', 'unknown');",
    result="unknown",
)
def get_for_message(call: Call, key: Key, otherwise: Otherwise = None) -> JsonText | None:
    """What an earlier node or function kept for this message."""
    return found_or(call.scope.cache.get(key), otherwise)


@script_function(
    "messageCache",
    "Write the message cache",
    name="setValue",
    example="""
        messageCache.setValue('ward', '4W');
        return qie.evaluateTemplate('{mc:ward}');
    """,
    result="4W",
)
def set_for_message(call: Call, key: Key, value: Value) -> None:
    """Keeps a value for this message's later nodes. Each branch has its own copy."""
    check_cache_key(key)
    if value is None:
        call.scope.cache.pop(key, None)
    else:
        call.effects.plan.limits.check_size(len(value))
        call.scope.cache[key] = value


@script_function(
    "messageCache",
    "Remove from the message cache",
    name="remove",
    example="""
        messageCache.setValue('ward', '4W');
        messageCache.remove('ward');
        return messageCache.getValue('ward', 'gone');
    """,
    result="gone",
)
def remove_for_message(call: Call, key: Key) -> None:
    """Removes a key, if it is there."""
    call.scope.cache.pop(key, None)


@script_function(
    "messageCache",
    "List the message cache",
    name="getKeys",
    example="""
        messageCache.setValue('ward', '4W');
        return messageCache.getKeys();
    """,
    result=["ward"],
)
def keys_for_message(call: Call) -> list[str]:
    """Every key, sorted."""
    return sorted(call.scope.cache)


@script_function(
    "channelCache",
    "Read the channel cache",
    name="getValue",
    example="return channelCache.getValue('lastVisit', 'none');",
    result="none",
)
def get_for_channel(call: Call, key: Key, otherwise: Otherwise = None) -> JsonText | None:
    """What this or an earlier message kept, or else the key's declared value."""
    return found_or(call.effects.cached(key), otherwise)


@script_function(
    "channelCache",
    "Write the channel cache",
    name="setValue",
    example="""
        channelCache.setValue('lastPatient', { id: message.getValue('PID-3.1') });
        return channelCache.getValue('lastPatient').id;
    """,
    result="7",
)
def set_for_channel(call: Call, key: Key, value: Value) -> None:
    """Keeps a value on disk. It is stored together with the message's outputs, or not at all."""
    call.effects.set_cached(key, value)


@script_function(
    "channelCache",
    "Count in the channel cache",
    example="""
        channelCache.increment('sequence');
        return channelCache.increment('sequence', 10);
    """,
    result=11,
)
def increment(call: Call, key: Key, step: Annotated[float, "What to add"] = 1) -> float:
    """Adds to a number that starts at 0, and gives the sum. A crash neither skips nor repeats."""
    return call.effects.increment(key, step)


@script_function(
    "channelCache",
    "Remove from the channel cache",
    name="remove",
    example="""
        channelCache.increment('sequence');
        channelCache.remove('sequence');
        return channelCache.increment('sequence');
    """,
    result=1,
)
def remove_for_channel(call: Call, key: Key) -> None:
    """Removes a key. A declared one goes back to its declared value."""
    call.effects.set_cached(key, None)


@script_function(
    "channelCache",
    "List the channel cache",
    name="getKeys",
    example="""
        channelCache.setValue('ward', '4W');
        return channelCache.getKeys();
    """,
    result=["ward"],
)
def keys_for_channel(call: Call) -> list[str]:
    """Every key, sorted."""
    return call.effects.cache_keys()
