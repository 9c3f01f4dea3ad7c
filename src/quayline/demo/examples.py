"""Finds the examples, and points their local variables at free ports and a scratch folder."""

import socket
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import apsw

from quayline.documents.base import Json
from quayline.documents.yaml_files import read_documents

_HERE = Path(__file__).parent
# A wheel holds the examples here. A checkout has them at its top.
EXAMPLES = (
    _HERE / "example_files" if (_HERE / "example_files").is_dir() else _HERE.parents[2] / "examples"
)


@dataclass(frozen=True)
class Prepared:
    documents: list[Json]
    values: dict[str, str]
    """Of the local variables, by id."""


def prepare_examples(scratch: Path) -> Prepared:
    prepared = Prepared([], {})
    for file in sorted(EXAMPLES.glob("*/*.yaml")):
        for document in read_documents(file.read_bytes()):
            if document.get("local"):
                value = _value_for(document["id"], file.parent, scratch)
                document["value"] = prepared.values[document["id"]] = value
            prepared.documents.append(document)
    return prepared


def _value_for(variable: str, example: Path, scratch: Path) -> str:
    """The last word of a variable's id tells what it names."""
    name, _, kind = variable.rpartition("-")
    if kind == "port":
        return str(_reserved_port())
    if kind == "database":
        file = scratch / f"{name}.db"
        with closing(apsw.Connection(str(file))) as database:
            database.pragma("journal_mode", "wal")  # a commit then takes one sync
            database.execute((example / "schema.sql").read_text("utf-8"))
        return f"sqlite://{quote(str(file))}"
    return str(scratch / name)


def _reserved_port() -> int:
    """A connection that has just closed keeps the system from giving its port to anyone else."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return int(listener.getsockname()[1])
