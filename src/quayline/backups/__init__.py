"""Copies a data folder while its engine runs, restores such a copy, or moves to PostgreSQL."""

from collections.abc import Callable

Report = Callable[[str, int, int], None]
"""Is told the stage, how many of its bytes are done, and how many it has."""
