"""What holds for every tool, and who may come in."""

import json
import re

import jsonschema
import pytest

from tests.support import calls
from tests.support.assistant import Assistant, saved, setting
from tests.support.channels import channel

CHANGING = {"save_object", "control_channel", "push_sample", "delete_sample"}
CHANGING |= {"test_step", "clear_test_session"}
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "plain", "version": "1"},
    },
}


def post(engine, token, path="/mcp", body=HELLO, **headers):
    headers |= {"Accept": "application/json, text/event-stream"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return calls.post(engine.url + path, json=body, headers=headers)


def test_all_tools_together_take_under_40000_characters(assistant):
    tools = assistant.tools()
    assert all(tool.description for tool in tools)
    texts = (tool.name + tool.description + json.dumps(tool.input_schema) for tool in tools)
    assert sum(map(len, texts)) < 40_000


def test_every_tool_has_closed_schemas_with_camel_case_names(assistant):
    for tool in assistant.tools():
        for schema in (tool.input_schema, tool.output_schema):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["additionalProperties"] is False
            for part in (schema, *schema.get("$defs", {}).values()):
                assert all(
                    re.fullmatch("[a-z][a-zA-Z]*", key) for key in part.get("properties", ())
                )


def test_a_result_fits_its_schema_and_its_text_says_the_same(engine, assistant):
    engine.deploy(channel())
    schemas = {tool.name: tool.output_schema for tool in assistant.tools()}
    result = assistant.attempt("get_status")
    jsonschema.validate(result.structured_content, schemas["get_status"])
    assert json.loads(result.content[0].text) == result.structured_content


def test_annotations_are_true(assistant):
    hints = {tool.name: tool.annotations for tool in assistant.tools()}
    assert {name for name, each in hints.items() if not each.read_only_hint} >= CHANGING
    assert all(hints[name].read_only_hint for name in hints if name.startswith(("get_", "list_")))
    assert hints["delete_sample"].destructive_hint
    assert hints["save_object"].destructive_hint
    assert not hints["push_sample"].destructive_hint
    assert hints["test_step"].open_world_hint


def test_push_sample_warns_against_real_data(assistant):
    [tool] = [each for each in assistant.tools() if each.name == "push_sample"]
    assert "never send a real patient's data" in tool.description


def test_a_misspelled_argument_is_refused_with_the_right_one(assistant):
    assert 'did you mean "channelId"' in assistant.refusal("get_status", channel_id="x")


@pytest.mark.parametrize(
    "name", ["set_setting", "create_token", "list_audit", "add_sample", "export_documents"]
)
def test_what_is_for_people_is_no_tool_even_for_an_administrator(assistant, name):
    assert assistant.refusal(name).startswith("not_found: ")


def test_only_a_live_mcp_token_opens_mcp(engine):
    made = engine.call("create_token", user="admin", access="read")
    owner = json.loads((engine.data / "engine.json").read_text())["token"]
    assert post(engine, made["token"]).status_code == 200
    engine.call("revoke_token", id=made["id"])
    for token in (None, "made-up", made["token"], engine.token(audience="api"), owner):
        response = post(engine, token)
        assert response.status_code == 401
        assert response.headers["WWW-Authenticate"].startswith("Bearer")


def test_an_mcp_token_opens_nothing_else(engine):
    assert post(engine, engine.token(), "/api/list_objects", {}).status_code == 401
    assert post(engine, engine.token(audience="api"), "/api/list_objects", {}).status_code == 200


def test_one_token_cannot_use_the_session_of_another(engine):
    session = {"Mcp-Session-Id": post(engine, token := engine.token()).headers["Mcp-Session-Id"]}
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    assert post(engine, token, body=ping, **session).is_success
    assert post(engine, engine.token(), body=ping, **session).is_client_error


def test_a_foreign_origin_or_host_is_refused(engine):
    token = engine.token()
    assert post(engine, token, Origin=engine.url).status_code == 200
    assert post(engine, token, Origin="https://elsewhere.example").status_code == 403
    assert post(engine, token, Host="elsewhere.example").status_code == 421


def test_turning_mcp_off_holds_from_the_next_response(engine):
    token = engine.token()
    with setting(engine, "mcp.enabled", False):
        response = post(engine, token)
    assert response.status_code == 403
    assert "mcp.enabled" in response.text
    assert post(engine, token).status_code == 200


def test_the_size_limit_is_a_setting_and_holds_for_any_request(engine, assistant):
    token, large = engine.token(), {"kind": "regex", "expression": "a", "text": "b" * 3000}
    with setting(engine, "mcp.maxRequestBytes", 2048):
        assert "2,048 bytes" in assistant.refusal("validate_expression", **large)
        assert post(engine, token, body=HELLO | large).status_code == 413
        assert post(engine, token, body="x" * 20_000_000).status_code == 413
    assert assistant.call("validate_expression", **large)["valid"]


@pytest.mark.parametrize("parameters", [{"name": ["SECRET"]}, {"name": "a", "arguments": "SECRET"}])
def test_a_malformed_call_is_not_echoed(engine, parameters):
    session = {"Mcp-Session-Id": post(engine, token := engine.token()).headers["Mcp-Session-Id"]}
    call = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": parameters}
    answer = post(engine, token, body=call, **session).text
    assert '"error"' in answer
    assert "SECRET" not in answer + engine.log


def test_a_clients_name_cannot_forge_a_line_of_the_audit_log(engine):
    with Assistant(engine, name="one\ntwo\x1b" + "x" * 500) as assistant:
        assistant.call("get_status", channelId=saved(engine, channel()))
    assert re.fullmatch("onetwox{1,64}", engine.audit()[-1]["client"])
