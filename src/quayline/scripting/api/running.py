"""What a script can learn of where it is running."""

from typing import Annotated

from quayline import clock
from quayline.expressions.tags import Tag, TagKind
from quayline.scripting.call import Call
from quayline.scripting.declare import script_function
from quayline.scripting.tag_values import resolver


@script_function("qie", "This channel's id", example="return qie.getChannelId();", result="results")
def get_channel_id(call: Call) -> str:
    """The id of the channel that runs the script."""
    return call.effects.plan.channel.id


@script_function("qie", "This message's id", example="return qie.getMessageId();", result="1")
def get_message_id(call: Call) -> str:
    """Unique in the channel. Empty in a preprocessor, reply or scheduled script: nothing is stored
    yet."""
    return str(call.scope.message_id or "")


@script_function(
    "qie",
    "Read metadata",
    example="return qie.getMetadata('FILE_NAME') || 'no file';",
    result="no file",
)
def get_metadata(call: Call, name: Annotated[str, "Such as FILE_NAME or REMOTE_IP_ADDRESS"]) -> str:
    """What the source knew of the message, as {s-metadata:name} gives it."""
    return resolver(call.scope, call.effects)(Tag(TagKind.METADATA, name, ""))


@script_function(
    "qie", "Tell a test from a live run", example="return qie.inTestWindow();", result=True
)
def in_test_window(call: Call) -> bool:
    """Whether this is a test run, in which a script may want to skip a call that changes data."""
    return call.effects.world.is_test


@script_function(
    "qie",
    "Pause",
    example="""
        const before = Date.now();
        qie.pause(50);
        return Date.now() - before >= 45;
    """,
    result=True,
)
def pause(call: Call, milliseconds: Annotated[float, "How long to wait"]) -> None:
    """Waits, and holds up this channel's later messages meanwhile."""
    seconds = max(milliseconds, 0) / 1000
    call.effects.world.pause(seconds)
    clock.let_pass(seconds)
