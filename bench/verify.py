"""Times `quayline verify` on the examples, and on ten times as many channels and samples.

python -m bench.verify [--runs 7]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from quayline.demo.examples import EXAMPLES
from quayline.documents.yaml_files import read_documents, write_document
from tests.support.engine import quayline

MOST_SECONDS = 2


def seconds_for(folder: Path) -> float:
    began = time.perf_counter()
    done = quayline("verify", folder, "--strict")
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - began


def write_tenfold(folder: Path) -> None:
    for file in EXAMPLES.glob("*/*.yaml"):
        for document in read_documents(file.read_bytes()):
            copies = range(10) if document["kind"] == "channel" else [None]
            for number in copies:
                name = document["id"] if number is None else f"{document['id']}-{number}"
                text = write_document(document | {"id": name})
                (folder / f"{name}.{document['kind']}.yaml").write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    runs = range(parser.parse_args().runs)
    usual = median(seconds_for(EXAMPLES) for _ in runs)
    with tempfile.TemporaryDirectory() as folder:
        write_tenfold(Path(folder))
        tenfold = median(seconds_for(Path(folder)) for _ in runs)
    verdict = "met" if usual < MOST_SECONDS else "MISSED"
    print(f"the examples: {usual:.2f} s (goal: under {MOST_SECONDS} s, {verdict})")
    print(f"ten times as many: {tenfold:.2f} s")


if __name__ == "__main__":
    main()
