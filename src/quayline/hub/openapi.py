"""Prints every operation of an engine and of a Hub. The console's types are made from this."""

from quayline.api.openapi import document
from quayline.hub.hub import HUB_OPERATIONS
from quayline.operations import OPERATIONS

if __name__ == "__main__":
    print(document(HUB_OPERATIONS | OPERATIONS).decode())
