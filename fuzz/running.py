"""Starts libFuzzer on a target. Any exception is a crash, and ten seconds on one input a hang."""

import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import atheris


def run(target: Callable[[bytes], None], seeds: Iterable[bytes]) -> None:
    # libFuzzer writes its finds to the first folder, so that one is scratch.
    scratch = Path(tempfile.mkdtemp(prefix="quayline-fuzz-"))
    for number, seed in enumerate(seeds):
        (scratch / f"seed-{number}").write_bytes(seed)
    defaults = ["-timeout=10", "-max_len=4096", f"-artifact_prefix={scratch}/"]
    atheris.Setup([sys.argv[0], str(scratch), *defaults, *sys.argv[1:]], target)
    atheris.Fuzz()
