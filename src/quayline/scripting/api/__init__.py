"""The objects that scripts see. Importing a module declares its functions, in this order."""

from importlib import import_module
from importlib.metadata import entry_points

from quayline.scripting.declare import FUNCTIONS

__all__ = ["FUNCTIONS", "TOPICS"]

TOPICS = {
    "messages": "Reading and changing a message",
    "caches": "The message cache and the channel cache",
    "logs": "The log",
    "new_messages": "Making and sending messages",
    "data": "Variables, tables and the shared cache",
    "outside": "Databases, web services and files",
    "dates": "Dates",
    "encodings": "Bytes, Base64 and hashes",
    "running": "Where a script runs",
    "strings": "StringUtils",
}
"""Each module's heading in the Code Wizard."""

for _name in TOPICS:
    import_module(f"{__name__}.{_name}")
for _point in entry_points(group="quayline.scripts"):
    _point.load()
