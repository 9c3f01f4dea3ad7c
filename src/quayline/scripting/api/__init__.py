"""The objects that scripts see. Importing a module declares its functions, in this order."""

from importlib import import_module
from importlib.metadata import entry_points

from quayline.scripting.declare import FUNCTIONS

__all__ = ["FUNCTIONS"]

for _name in ("messages", "caches", "logs", "new_messages", "data", "outside", "running"):
    import_module(f"{__name__}.{_name}")
for _point in entry_points(group="quayline.scripts"):
    _point.load()
