"""Feeds an engine through every kind of mishap, and accounts for each message.

python -m bench.soak [--minutes 30] [--seed N]
"""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.table import Table

from bench.soak.growth import FEWEST_SAMPLES
from bench.soak.ledger import FAULTS
from bench.soak.run import Soak

_COLUMNS = ("arrived", "sent again", "repeated", *FAULTS)


def report(soak: Soak) -> None:
    ledger = Table("At", *map(str.capitalize, _COLUMNS))
    for name, account in soak.hospital.accounts.items():
        ledger.add_row(name, *(f"{account.counts[column]:,}" for column in _COLUMNS))
    mishaps = Table("Mishap", "Times")
    for name, times in sorted(soak.mishaps.counts.items()):
        if name != "calm":
            mishaps.add_row(name.replace("_", " "), str(times))
    growth = Table("Process", "Samples", "PSS, MB", "RSS, MB", "Open files")
    for role, samples, early, late in soak.growth.trends():
        changes = (f"{first:.1f} to {last:.1f}" for first, last in zip(early, late, strict=True))
        growth.add_row(role, str(samples), *changes)
    too_short = f"Growth is not judged: no process lived for {FEWEST_SAMPLES} rounds."
    Console(width=100).print(ledger, mishaps, growth if growth.rows else too_short)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="0 runs each mishap once")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="quayline-soak-"))
    print(f"seed {options.seed}, in {folder}", file=sys.stderr)
    soak = Soak(folder, options.seed, options.minutes)
    faults = soak.run()
    report(soak)
    if faults:
        print(*faults[:20], "The last rounds:", *soak.mishaps.history[-3:], sep="\n")
        sys.exit(f"The engine's data and log are kept in {folder}.")
    shutil.rmtree(folder)


main()
