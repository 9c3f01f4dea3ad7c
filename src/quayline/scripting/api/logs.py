"""The functions that write to the channel's log."""

from typing import Annotated, get_args

from quayline.scripting.call import Call
from quayline.scripting.declare import script_function
from quayline.scripting.effects import LogLevel


def _declare(level: LogLevel) -> None:
    def log(call: Call, *values: Annotated[object, "Text, or values to show as JSON"]) -> None:
        call.effects.log(level, " ".join(map(str, values)))

    log.__doc__ = f"Writes to the channel's log at the level {level}. Its text counts as content."
    example = f"qie.{level}('Results:', message.getCount('OBX'));"
    effect = 'The log gets "Results: 2".'
    script_function("qie", f"Log at {level}", name=level, example=example, effect=effect)(log)


for _level in get_args(LogLevel):
    _declare(_level)
