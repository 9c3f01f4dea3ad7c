"""The objects that scripts see. Importing a module declares its functions."""

from quayline.scripting.api import logs, messages
from quayline.scripting.declare import FUNCTIONS

__all__ = ["FUNCTIONS", "logs", "messages"]
