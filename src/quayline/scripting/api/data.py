"""Variables, tables and the shared cache."""

import json
from typing import Annotated

from quayline.declarations import Checked
from quayline.documents.variable import TableVariable
from quayline.errors import InvalidError
from quayline.scripting.api.caches import Key, Value
from quayline.scripting.call import Call
from quayline.scripting.declare import script_function
from quayline.scripting.effects import check_cache_key
from quayline.scripting.types import JsonText
from quayline.scripting.world import SharedKey

Namespace = Annotated[str, "Keeps this key apart from others of the same name"]
Reach = Annotated[str, "zone, or global to share with every zone"]


@script_function(
    "qie", "Read a variable", example="return qie.getVariable('facility');", result="NORTH"
)
def get_variable(
    call: Call, name: Annotated[str, "A text or table variable's id", Checked("variable")]
) -> JsonText:
    """A text variable's text, or a table's rows as objects. A password cannot be read."""
    variable = call.effects.world.variable(name)
    if isinstance(variable, TableVariable):
        rows = [dict(zip(variable.columns, row, strict=True)) for row in variable.rows or ()]
        return JsonText(json.dumps(rows))
    return JsonText(json.dumps(variable.text))


@script_function(
    "qie",
    "Look a value up in a table",
    example="return qie.doTableLookup('F', 'unknown', 'sex-codes', 'hl7', 'fhir');",
    result="female",
)
def do_table_lookup(
    call: Call,
    value: Annotated[str, "The value to find"],
    not_found: Annotated[str | None, "What to give if no row has it"],
    table: Annotated[str, "A table variable's id", Checked("table")],
    from_column: Annotated[str | None, "The column to search; by default the first"] = None,
    to_column: Annotated[str | None, "The column to give; by default the second"] = None,
) -> str | None:
    """Translates a value by the first row that has it exactly, however long the table is."""
    found = table_named(call.effects.world.variable(table)).look_up(value, from_column, to_column)
    return not_found if found is None else found


def table_named(variable: object) -> TableVariable:
    if not isinstance(variable, TableVariable):
        raise InvalidError("this variable is no table", remedy="read it with qie.getVariable")
    return variable


def _shared_key(key: str, namespace: str, scope: str) -> SharedKey:
    check_cache_key(key)
    check_cache_key(namespace)
    if scope.lower() not in ("zone", "global"):
        raise InvalidError("unknown scope", remedy="use zone or global", data=scope)
    return SharedKey(scope.lower(), namespace, key)


@script_function(
    "qie",
    "Read the shared cache",
    example="return qie.getSharedCache('4W-412', 'beds') ?? 'free';",
    result="free",
)
def get_shared_cache(
    call: Call, key: Key, namespace: Namespace = "default", scope: Reach = "zone"
) -> JsonText | None:
    """What a channel has kept there, or null if there is nothing or it has expired."""
    value = call.effects.world.shared_cache(_shared_key(key, namespace, scope))
    return None if value is None else JsonText(value)


@script_function(
    "qie",
    "Write the shared cache",
    example="""
        qie.setSharedCache('4W-413', 'taken', 3600, 'beds');
        return qie.evaluateTemplate('{sc:beds/4W-413}');
    """,
    result="taken",
)
def set_shared_cache(
    call: Call,
    key: Key,
    value: Value,
    ttl_seconds: Annotated[float | None, "How long to keep it; null or 0 for no end"] = None,
    namespace: Namespace = "default",
    scope: Reach = "zone",
) -> None:
    """Keeps a value that other channels see at once. It stays even if this message then fails."""
    if ttl_seconds is not None and ttl_seconds < 0:
        raise InvalidError("ttlSeconds is below zero", remedy="give null to keep it for good")
    call.effects.plan.limits.check_size(len(value or ""))
    shared = _shared_key(key, namespace, scope)
    call.effects.world.set_shared_cache(shared, value, ttl_seconds or None)
