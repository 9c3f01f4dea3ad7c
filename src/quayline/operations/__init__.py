"""Everything that a user can do, each written once. Importing a module declares its operations."""

from quayline.operations import (
    accounts,
    administration,
    channels,
    checks,
    connection_tests,
    code_wizard,
    engine_log,
    files,
    objects,
    samples,
    schemas,
    trials,
    variables,
)
from quayline.operations.declare import OPERATIONS

__all__ = [
    "OPERATIONS",
    "accounts",
    "administration",
    "channels",
    "checks",
    "connection_tests",
    "code_wizard",
    "engine_log",
    "files",
    "objects",
    "samples",
    "schemas",
    "trials",
    "variables",
]
