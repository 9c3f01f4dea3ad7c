"""Schemathesis calls every operation with arguments that fit its schema, and with some that do not.

`QUAYLINE_FUZZ_EXAMPLES=500` makes a longer run.
"""

import json
import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from quayline.operations import OPERATIONS
from quayline.validation import json_schema
from tests.support import calls
from tests.support.assistant import add_by_hand
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.objects import table
from tests.support.peers import Receiver, send
from tests.support.web import Answer, WebServer

EXAMPLES = int(os.environ.get("QUAYLINE_FUZZ_EXAMPLES", "8"))
CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]

# Only these can bring the engine an address, a path or a script to run, so they may only check.
ONLY_CHECK = ("save_object", "apply_documents")
# A setting can shrink a limit until all is refused, or name folders and hosts.
HARMLESS_SETTINGS = ("mcp.maxPageSize", "mcp.returnMessageContent", "mcp.unknown")

# Schemathesis seldom or never makes these.
AWKWARD = ["\ud800", "a\0b", "9" * 5000, 2**63, float("nan"), json.loads("[" * 500 + "]" * 500)]
AWKWARD += [[each] for each in AWKWARD[:2]] + [{"\ud800": "\ud800"}]


class Scene:
    """An engine with something for every operation to work on, and only our own peers."""

    def __init__(self, engine, receiver, web):
        self.engine, self.web = engine, web
        script = "qie.info('seen'); if (message.getValue('MSH-10') != '1') throw Error('no');"
        self.feed = channel(mapping(script), destination(mllp(receiver.port)))
        self.codes = table(["a", "b"], [["1", "2"]])
        self.schema = schemathesis.openapi.from_url(f"{engine.url}/api/openapi.json")
        self.schema.config.generation.update(with_security_parameters=False)
        # The folder owner's token is in no table, so no call can revoke it.
        token = json.loads((engine.data / "engine.json").read_text())["token"]
        self.headers = {"Authorization": f"Bearer {token}"}

    def restock(self):
        """Earlier operations may have stopped, used up or deleted any of it."""
        feed = self.feed["id"]
        self.engine.save(self.codes)
        self.engine.deploy(self.feed)
        self.engine.control(feed, "start")
        if not self.engine.errors(feed):
            send(self.feed, admission("1"), admission("2"))
            eventually(lambda: self.engine.errors(feed))
        self.engine.call("clear_test_session")
        [failed, *_] = self.engine.call("search_messages", channelId=feed, queue="error")["matches"]
        self.real = {
            "sampleId": add_by_hand(self.engine, feed, admission("1")),
            "revision": self.engine.call("get_object", kind="channel", id=feed)["revision"],
            "messageId": failed["messageId"],
        }
        self.real |= {"channelId": feed, "id": feed, "kind": "channel", "nodeId": "out"}
        self.real |= {"user": "admin", "zone": "default", "format": "hl7", "cursor": None}

    def sound_arguments(self, name):
        """Enough to get most operations as far as their work."""
        schema = json_schema(OPERATIONS[name].arguments)
        wanted = {*schema.get("required", ()), "channelId", "sampleId"} & {*schema["properties"]}
        usual = {"content": "YSxiCjEsMgo=", "path": "PID-3", "message": admission("1").decode()}
        usual |= self.real | ({"id": self.codes["id"]} if name == "import_table" else {})
        return {
            key: schema["properties"][key].get("enum", [usual.get(key, "a")])[0] for key in wanted
        }

    def steer(self, name, body, with_real_ids):
        """Random ids would stop nearly every call at not_found."""
        if with_real_ids and name != "validate_expression":
            body.update({key: self.real[key] for key in body.keys() & self.real.keys()})
        if name in ONLY_CHECK:
            body["dryRun"] = True
        if name == "set_setting":
            body["key"] = HARMLESS_SETTINGS[len(str(body)) % len(HARMLESS_SETTINGS)]
        if name == "set_openid_provider":
            body["issuer"] = self.web.url
        if name == "enrol_with_hub":
            body["url"] = self.web.url


@pytest.fixture(scope="module")
def scene(engine):
    with Receiver() as receiver, WebServer() as web:
        endpoints = ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri")
        web.on("/.well-known/openid-configuration", Answer(body=dict.fromkeys(endpoints, web.url)))
        yield Scene(engine, receiver, web)


@pytest.mark.parametrize("name", sorted(OPERATIONS))
def test_no_arguments_cause_a_server_error_or_an_undeclared_answer(scene, name):
    scene.restock()
    operation = scene.schema[f"/api/{name}"]["POST"]
    cases = st.one_of(operation.as_strategy(generation_mode=each) for each in GenerationMode)

    # The engine's state moves on, so a failure cannot be replayed to shrink it.
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(cases, st.sampled_from([True, True, False]))
    def call(case, with_real_ids):
        if isinstance(case.body, dict):
            case.body = dict(case.body)
            scene.steer(name, case.body, with_real_ids)
        response = case.call(headers=scene.headers)
        assert response.status_code < 500, (case.body, response.text)
        assert response.status_code != 401
        case.validate_response(response, checks=CHECKS)

    call()


@pytest.mark.parametrize("name", sorted(OPERATIONS))
def test_no_awkward_value_in_one_argument_causes_a_server_error(scene, name):
    scene.restock()
    failed = []
    with calls.client(headers=scene.headers) as client:
        for key in json_schema(OPERATIONS[name].arguments)["properties"]:
            for value in AWKWARD:
                body = scene.sound_arguments(name) | {key: value}
                scene.steer(name, body, with_real_ids=False)
                response = client.post(f"{scene.engine.url}/api/{name}", content=json.dumps(body))
                if response.status_code >= 500:
                    failed.append((key, ascii(value)[:20], response.status_code))
    assert failed == []
