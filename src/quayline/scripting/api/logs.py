"""The functions that write to the channel's log."""

from typing import Annotated, get_args

from quayline.scripting.call import Call
from quayline.scripting.declare import script_function
from quayline.scripting.effects import LogLevel


def _declare(level: LogLevel) -> None:
    def log(call: Call, text: Annotated[object, "Text, or a value to show as JSON"]) -> None:
        call.effects.log(level, str(text))

    log.__doc__ = f"Writes to the channel's log at the level {level}. Its text counts as content."
    example = f"qie.{level}('Results: ' + message.getCount('OBX'));"
    script_function("qie", f"Log at {level}", name=level, example=example, result=None)(log)


for _level in get_args(LogLevel):
    _declare(_level)
