"""Finds names in a sample's checks that stand for nothing, and so could never make it fail."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from quayline.documents.connection import Connection, DatabaseConnection
from quayline.documents.expectations import Expect
from quayline.documents.library import ChannelName
from quayline.documents.sample import Checks
from quayline.documents.stubs import Stubs
from quayline.errors import InvalidError, suggest
from quayline.proof.cases import Stage
from quayline.proof.results import Mismatch


def misnamed(stage: Stage, checks: Checks) -> Iterator[Mismatch]:
    library, zone = stage.library, stage.plan.channel.zone
    expect, stubs = checks.expect or Expect(destinations={}), checks.stubs or Stubs()

    def check_answers(name: str) -> None:
        answers = stubs.connections[name]
        if isinstance(library.find(Connection, name, zone), DatabaseConnection):
            if any(each.body is not None or each.headers or each.status != 200 for each in answers):
                raise InvalidError("this is a database", remedy="answer with rows or sqlState")
        elif any(each.rows or each.sql_state for each in answers):
            raise InvalidError("this is a web service", remedy="answer with status or body")

    def check_script_variable(name: str) -> None:
        if name not in (known := stage.script_variable_names):
            remedy = suggest(name, known)
            raise InvalidError("the channel has no such script variable", remedy=remedy)

    sections: list[tuple[str, Mapping[str, Any], Callable[[str], object]]] = [
        ("expect.connections", expect.connections, partial(library.find, Connection, zone=zone)),
        ("expect.channels", expect.channels, partial(library.find, ChannelName, zone=zone)),
        ("stubs.connections", stubs.connections, check_answers),
        ("stubs.variables", stubs.variables, partial(library.readable, zone=zone)),
        ("stubs.scriptVariables", stubs.script_variables, check_script_variable),
    ]
    for place, names, check in sections:
        for name in names:
            try:
                check(name)
            except InvalidError as error:
                text = f"{name}: {error.cause}; {error.remedy}"
                yield Mismatch(place=f"{place}.{name}", text=text)
