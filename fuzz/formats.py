"""Coverage-guided fuzzing of one format's parser, splitter, paths and edits.

python -m fuzz.formats NAME [SEED_FOLDER...] -max_total_time=600
"""

import contextlib
import importlib
import sys

import atheris

from fuzz.running import run

with atheris.instrument_imports(include=["quayline"]):
    from quayline.errors import QuaylineError
    from tests.support.formats import configured

    NAME = sys.argv.pop(1)
    CASE = importlib.import_module(f"tests.formats.cases.{NAME}").CASE
    READER = configured(NAME, CASE.options)
    SPLITTER = configured(NAME, CASE.options | CASE.batch_options)

AS_PATH = b"\xfe"


def try_message(data: bytes) -> None:
    with contextlib.suppress(QuaylineError):
        list(SPLITTER.split([data[: len(data) // 2], data[len(data) // 2 :]]))
    try:
        message = READER.parse(data)
    except QuaylineError as error:
        READER.acknowledge(data, error)
        return
    READER.acknowledge(data, None)
    written = message.to_bytes()
    assert READER.parse(written).to_bytes() == written
    for path in CASE.values:
        with contextlib.suppress(QuaylineError):
            message.get_all_values(path)
    for path, value in CASE.creatable.items():
        with contextlib.suppress(QuaylineError):
            message.set_value(path, value)
            message.to_bytes()


def try_path(path: str) -> None:
    message = READER.parse(CASE.message)
    with contextlib.suppress(QuaylineError):
        message.get_all_values(path)
        message.copy().remove(path, every=True)
    with contextlib.suppress(QuaylineError):
        message.set_value(path, "1")
        message.to_bytes()


def try_input(data: bytes) -> None:
    if data.startswith(AS_PATH):
        try_path(data[1:].decode(errors="replace"))
    else:
        try_message(data)


if __name__ == "__main__":
    paths = [*CASE.values, *CASE.editable, *CASE.malformed_paths]
    run(try_input, [CASE.message, CASE.batch or b"", *(AS_PATH + each.encode() for each in paths)])
