"""The REST API, as a program meets it."""

import json
import re
import socket

import jsonschema
import pytest
import schemathesis

from quayline.api.refusals import STATUSES, status_of
from quayline.errors import ContentOffError, EngineFailedError, QuaylineError
from quayline.operations import OPERATIONS
from tests.support import calls
from tests.support.assistant import saved
from tests.support.channels import channel
from tests.support.pages import examples


def client_of(engine, token):
    headers = {"Authorization": f"Bearer {token}"}
    return calls.client(base_url=engine.url, headers=headers)


@pytest.fixture(scope="module")
def api(engine):
    with client_of(engine, engine.token(audience="api")) as client:
        yield client


@pytest.fixture(scope="module")
def document(engine):
    return calls.get(f"{engine.url}/api", follow_redirects=True).json()


def outcome(response):
    return response.status_code, response.json()["code"]


def start_of_request(engine, token, length):
    connection = socket.create_connection(("127.0.0.1", engine.port), timeout=20)
    head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}\r\n"
    connection.sendall(
        f"POST /api/add_zone HTTP/1.1\r\n{head}Expect: 100-continue\r\n\r\n".encode()
    )
    return connection


def test_the_document_is_valid_openapi_and_has_every_operation(document):
    schemathesis.openapi.from_dict(document).validate()
    described = {path: each["post"]["operationId"] for path, each in document["paths"].items()}
    assert described == {f"/api/{name}": name for name in OPERATIONS}
    assert document["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    assert "an administrator" in document["paths"]["/api/add_user"]["post"]["description"]


def test_every_body_is_a_component_whose_name_a_generator_can_use(document):
    """Two classes of one name would each get their module's path in front."""
    schemas = document["components"]["schemas"]
    assert [name for name in schemas if not re.fullmatch("[A-Z][A-Za-z0-9]+", name)] == []
    for path in document["paths"].values():
        for body in (path["post"]["requestBody"], path["post"]["responses"]["200"]):
            [reference] = body["content"]["application/json"]["schema"].values()
            name = reference.removeprefix("#/components/schemas/")
            jsonschema.Draft202012Validator.check_schema(schemas[name])


def test_every_error_that_a_program_can_meet_has_a_declared_status():
    kinds = [QuaylineError]
    for kind in kinds:
        kinds += kind.__subclasses__()
    statuses = {
        kind: status_of(kind.__new__(kind)) for kind in kinds if kind is not ContentOffError
    }
    assert set(statuses.values()) <= set(STATUSES)
    assert [kind for kind, status in statuses.items() if status == 500] == [EngineFailedError]


def test_the_manual_lists_the_same_statuses():
    assert [int(each.id) for each in examples("rest-api", "Status")] == list(STATUSES)


def test_a_refusal_has_its_status_and_code(engine, api):
    feed = saved(engine, document := channel())
    assert api.post("/api/get_object", json={"kind": "channel", "id": feed}).json()["revision"]
    assert outcome(api.post("/api/get_status", json={"chanelId": feed})) == (400, "invalid")
    assert outcome(api.post("/api/get_status", json={"channelId": "no"})) == (404, "not_found")
    assert outcome(api.post("/api/get_stats")) == (404, "not_found")
    assert outcome(api.post("/api/save_object", json={"object": document})) == (
        409,
        "stale_revision",
    )
    with client_of(engine, engine.token("read", audience="api")) as reader:
        assert outcome(reader.post("/api/add_zone", json={"name": "a"})) == (403, "forbidden")


def test_a_document_that_is_too_deep_or_holds_a_nan_is_not_saved(engine, api):
    def saving(**arguments):
        return api.post("/api/save_object", content=json.dumps(arguments)).json().get("message", "")

    def nested(depth):
        return json.loads("[" * depth + "]" * depth)

    assert saving(object=channel(scriptVariables={"a": nested(90)})) == ""
    assert "100 deep" in saving(object=channel(scriptVariables={"a": nested(700)}))
    assert "NaN" in saving(object=channel(scriptVariables={"a": float("nan")}))

    feed = engine.save(channel(scriptVariables={"a": 1}))
    paths = ["/scriptVariables/a" + "/0" * 90 * step for step in range(8)]
    patch = [{"op": "add", "path": each, "value": nested(90)} for each in paths]
    naming = {key: feed[key] for key in ("kind", "id", "revision")}
    assert "100 deep" in saving(**naming, patch=patch)


def test_an_mcp_token_does_not_open_the_api(engine):
    with client_of(engine, engine.token()) as client:
        response = client.post("/api/get_status")
    assert (*outcome(response), response.headers["www-authenticate"]) == (
        401,
        "forbidden",
        "Bearer",
    )


@pytest.mark.parametrize(
    "body",
    [b"{", b"\xff", b"[]", b"null", b"[" * 100_000, b'{"limit": NaN}', b"9" * 10_000],
    ids=len,
)
def test_a_body_that_is_no_json_object_is_invalid(api, body):
    assert outcome(api.post("/api/get_status", content=body)) == (400, "invalid")


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Origin", "https://other.example", 403),
        ("Origin", "null", 403),
        ("Host", "other.example", 421),
        ("Host", "localhost.other.example:80", 421),
    ],
)
def test_a_foreign_origin_or_host_is_refused_before_any_work(engine, api, header, value, status):
    before = engine.audit()
    response = api.post("/api/add_zone", json={"name": "foreign"}, headers={header: value})
    assert outcome(response) == (status, "forbidden")
    assert api.get("/api/openapi.json", headers={header: value}).status_code == status
    assert engine.audit() == before
    assert api.post("/api/get_status", headers={"Origin": engine.url}).status_code == 200


def test_an_oversized_request_is_refused_before_its_body_is_asked_for(engine):
    with start_of_request(engine, engine.token(audience="api"), 144 * 2**20 + 1) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413 ")


def test_a_token_that_is_revoked_while_the_body_is_on_its_way_does_nothing(engine):
    made = engine.call("create_token", user="admin", access="full", audience="api")
    body = json.dumps({"name": "late"}).encode()
    with start_of_request(engine, made["token"], len(body)) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 100 ")
        engine.call("revoke_token", id=made["id"])
        connection.sendall(body)
        assert connection.recv(4096).startswith(b"HTTP/1.1 401 ")
    assert "late" not in engine.call("list_zones")["zones"]
