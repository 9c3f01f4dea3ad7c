"""The Remote Management Hub: engines dial it, and it relays its users' calls to them."""

from quayline.hub import operations
from quayline.hub.hub import Hub

__all__ = ["Hub", "operations"]
