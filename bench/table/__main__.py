"""Repeats the table of docs/performance.md, and exits with 1 if a target is missed.

python -m bench.table [ROW...] [--rounds 5] [--size 1]
"""

import argparse
import sys
import time

from rich.console import Console
from rich.table import Table

from bench.table import channels, footprint, relay, stores
from bench.table.figures import Run
from quayline import system

ROWS = {
    "8-connections": relay.eight_connections,
    "1-connection": relay.one_connection,
    "70-KB": relay.large_messages,
    "in-use": footprint.memory_in_use,
    "start": footprint.start,
    "busy": channels.busy,
    "idle": channels.idle,
    "stored": stores.stored,
    "waiting": stores.waiting,
    "disturbed": stores.disturbed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {', '.join(ROWS)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--size", type=float, default=1, help="0.1 shrinks the rows with no relay")
    parser.add_argument("--folder", help="the disk to measure on; by default the temporary folder")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    system.allow_many_open_files()
    run = Run(arguments.rounds, arguments.size, arguments.folder)
    table, all_hold = Table("Work", "Figure", "Target", "Holds", "From"), True
    for name in arguments.rows or ROWS:
        began = time.monotonic()
        for figure in ROWS[name](run):
            table.add_row(*figure.cells())
            print(*figure.cells(), sep=" | ", file=sys.stderr)
            all_hold &= figure.holds
        print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    Console(width=160).print(table)
    sys.exit(not all_hold)


if __name__ == "__main__":
    main()
