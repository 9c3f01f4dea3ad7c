"""Databases, web services and files."""

import json
from typing import Annotated

from quayline.connections.base import Request, Response
from quayline.connections.database.placeholders import from_script
from quayline.connectors.requests import MEDIA_TYPES
from quayline.declarations import Checked
from quayline.errors import InvalidError
from quayline.expressions.escaping import for_url
from quayline.formats import Message
from quayline.scripting.bodies import EncodingOrBytes, decoded, encoded, text_or_bytes
from quayline.scripting.call import Body, Call, parsed
from quayline.scripting.declare import script_function
from quayline.scripting.types import JsonText, Record

WebService = Annotated[str, "A web service connection's id", Checked("webService")]
Timeout = Annotated[float | None, "By default the connection's"]
FilePath = Annotated[str, "A file inside a folder of the setting scripts.folders"]

_SOAP_1_1 = "http://schemas.xmlsoap.org/soap/envelope/"
_SOAP_1_2 = "http://www.w3.org/2003/05/soap-envelope"
_WRITE_MODES = ("create", "replace", "append")


@script_function(
    "qie",
    "Query a database",
    example="""
        const sql = 'SELECT ward FROM patients WHERE mrn = ?';
        return qie.doQuery('patient-index', sql, [message.getValue('PID-3.1')])[0].ward;
    """,
    result="4W",
)
def do_query(
    call: Call,
    connection: Annotated[str, "A database connection's id", Checked("database")],
    sql: Annotated[str, "One statement, with ? or :name for each value. Never join values in"],
    parameters: Annotated[JsonText | None, "An array for ?, or an object for :name"] = None,
) -> list[Record]:
    """Runs SQL, and gives its rows as objects. A refusal throws an error that has sqlState. If the
    database is away, the message waits and is tried again."""
    query = from_script(sql, json.loads(parameters or "[]"))
    rows = call.effects.world.query(connection, query).rows
    return [{name: _exact(value) for name, value in row.items()} for row in rows]


def _exact(value: object) -> object:
    """JavaScript would round a long id."""
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


@script_function(
    "qie",
    "Call a REST service",
    name="callRESTWebService",
    example="""
        const id = message.getValue('PID-3.1');
        const text = qie.callRESTWebService('fhir', 'Patient/{id}', 'GET', null, null, { id });
        return JSON.parse(text).gender;
    """,
    result="female",
)
def call_rest_web_service(
    call: Call,
    connection: WebService,
    path: Annotated[str, "Goes after the connection's URL"] = "",
    method: Annotated[str, "Such as GET or POST"] = "GET",
    body: Annotated[Body | None, "A message, text or bytes; an object goes as JSON"] = None,
    content_type: Annotated[str | None, "By default a message's own, else JSON's"] = None,
    parameters: Annotated[
        Record | None,
        "Each fills its {name} in the path, or else joins the query; `headers` holds headers",
    ] = None,
    timeout_ms: Timeout = None,
    full_response: Annotated[bool, "Give status, headers and body, even for a refusal"] = False,
) -> str | Record:
    """Gives the response's text. A refusal throws an error that has httpStatus. If the service is
    away, the message waits and is tried again."""
    values = dict(parameters or {})
    headers = values.pop("headers") if isinstance(values.get("headers"), dict) else {}
    headers = {name.lower(): _plain(value) for name, value in headers.items()}
    for name in [name for name in values if f"{{{name}}}" in path]:
        value = for_url(_plain(values.pop(name)), path.partition(f"{{{name}}}")[0])
        path = path.replace(f"{{{name}}}", value)
    if body:
        usual = MEDIA_TYPES.get(body.format.name if isinstance(body, Message) else "json")
        headers.setdefault("content-type", content_type or usual or "application/octet-stream")
    request = Request(
        method=method.upper(),
        path=path,
        parameters=[(name, _plain(each)) for name in values for each in _listed(values[name])],
        headers=headers,
        body=encoded(body) if body else None,
        timeout_seconds=timeout_ms / 1000 if timeout_ms else None,
    )
    response = call.effects.world.call(connection, request)
    if full_response:
        return {
            "status": response.status,
            "headers": dict(response.headers),
            "body": text_of(response),
        }
    response.require_success()
    return text_of(response)


@script_function(
    "qie",
    "Call a SOAP service",
    name="callSOAPWebService",
    example="""
        const request = qie.evaluateTemplate('<findWard><mrn>{PID-3.1}</mrn></findWard>');
        return qie.callSOAPWebService('bed-board', 'urn:findWard', request).getValue('//ward');
    """,
    result="4W",
)
def call_soap_web_service(
    call: Call,
    connection: WebService,
    action: Annotated[str, "The SOAP action"],
    body: Annotated[Body, "A SOAP 1.1 or 1.2 envelope, or XML to put in a 1.1 one"],
    path: Annotated[str, "Goes after the connection's URL"] = "",
    timeout_ms: Timeout = None,
) -> Message:
    """Gives the response's envelope as an XML message. A fault throws an error. If the service is
    away, the message waits and is tried again."""
    xml = call.effects.plan.format_named("xml")
    message = body if isinstance(body, Message) else parsed(xml, body)
    version = message.get_value("namespace-uri(/*)")
    if version not in (_SOAP_1_1, _SOAP_1_2):
        inner = f"<soap:Body>{message.get_node('/*')}</soap:Body>"
        message = parsed(xml, f'<soap:Envelope xmlns:soap="{_SOAP_1_1}">{inner}</soap:Envelope>')
    quoted = json.dumps(action)
    headers = {"content-type": "text/xml; charset=utf-8", "soapaction": quoted}
    if version == _SOAP_1_2:
        headers = {"content-type": f"application/soap+xml; charset=utf-8; action={quoted}"}
    request = Request(
        method="POST",
        path=path,
        headers=headers,
        body=message.to_bytes("utf-8"),
        timeout_seconds=timeout_ms / 1000 if timeout_ms else None,
    )
    response = call.effects.world.call(connection, request)
    response.require_success()
    return parsed(xml, text_of(response) if response.charset else response.body or "<empty/>")


def _plain(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_of(response: Response) -> str:
    return decoded(response.body, response.charset or "utf-8")


@script_function(
    "qie",
    "Read a file",
    example="return qie.readFile('/srv/feeds/motd.txt').trim();",
    result="Welcome",
)
def read_file(
    call: Call,
    path: FilePath,
    encoding: EncodingOrBytes = "utf-8",
) -> str | bytes:
    """Gives a whole file, up to the limit on a message's size."""
    data = call.effects.world.read_file(path)
    return text_or_bytes(data, encoding)


@script_function(
    "qie",
    "Write a file",
    example="""
        qie.writeFile('/srv/feeds/seen.txt', message.getValue('MSH-10'), 'append');
        return qie.readFile('/srv/feeds/seen.txt');
    """,
    result="1",
)
def write_file(
    call: Call,
    path: FilePath,
    content: Annotated[Body, "A message, bytes, or text to write as UTF-8"],
    mode: Annotated[str, "create, which fails if the file exists; replace; or append"] = "create",
) -> None:
    """Writes and syncs a file at once. After a crash it may be written again; for a name made from
    a message's values, a file destination is safer."""
    if mode not in _WRITE_MODES:
        raise InvalidError(
            "unknown mode", remedy=f"use one of: {', '.join(_WRITE_MODES)}", data=mode
        )
    call.effects.world.write_file(path, encoded(content), mode)
