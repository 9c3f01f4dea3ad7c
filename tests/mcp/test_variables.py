"""Variables, connections and passwords, as an assistant sees and saves them."""

import pytest

from tests.support.assistant import SWITCH, Assistant, setting, traces
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import free_port
from tests.support.objects import password, published, service, table, tag, text

MARKER = "Zqmarker77"
LOGIN = {"type": "basic", "username": "engine", "password": MARKER}
HERE, ELSEWHERE = "http://127.0.0.1:1/here", "http://127.0.0.1:2/elsewhere"


def read(assistant, document):
    return assistant.call("get_object", kind=document["kind"], id=document["id"])


def patching(assistant, document, *steps):
    naming = {"kind": document["kind"], "id": document["id"]}
    return naming | {"revision": read(assistant, document)["revision"], "patch": list(steps)}


def replace(path, value):
    return {"op": "replace", "path": path, "value": value}


def test_a_variable_is_content_unless_an_assistant_made_it_or_a_person_cleared_it(
    engine, assistant
):
    hidden, rows, cleared = (
        text(MARKER),
        table(["a"], [[MARKER]]),
        text("x", holdsNoPatientData=True),
    )
    engine.save(hidden, rows, cleared, secret := password(MARKER, holdsNoPatientData=True))
    assistant.call("save_object", object=(own := text("mine")))
    shown = [read(assistant, each)["object"] for each in (hidden, rows, cleared, own, secret)]
    values = [each.get("value", each.get("rows")) for each in shown]
    assert values == ["<withheld>", "<withheld>", "x", "mine", "<withheld>"]
    assert traces(MARKER, assistant.wiretap.from_server) == []
    with setting(engine, SWITCH, True):
        assert read(assistant, hidden)["object"]["value"] == MARKER
        assert "CONTENT_READ" in [each["type"] for each in engine.audit()[-2:]]
        assert read(assistant, secret)["object"]["value"] == "<withheld>"
    engine.call("set_variable", id=own["id"], value=MARKER)
    assert read(assistant, own)["object"]["value"] == "<withheld>"


@pytest.mark.parametrize("spelling", [True, "yes", 1])
def test_an_assistant_cannot_declare_a_variable_free_of_patient_data(engine, assistant, spelling):
    engine.save(hidden := text(MARKER))
    step = {"op": "add", "path": "/holdsNoPatientData", "value": spelling}
    assert assistant.refusal("save_object", **patching(assistant, hidden, step)).startswith(
        "forbidden"
    )


def test_saving_a_placeholder_keeps_the_value_and_does_not_reveal_it(engine, assistant):
    feed = channel(cache=[{"key": "k", "value": MARKER}], scriptVariables={"last": MARKER})
    engine.save(hidden := text(MARKER), feed)
    for document in (hidden, feed):
        fetched = read(assistant, document)
        assistant.call("save_object", **fetched)
        assert read(assistant, document)["object"] == fetched["object"]
    copied = {"op": "copy", "from": "/scriptVariables/last", "path": "/description"}
    assistant.call("save_object", **patching(assistant, feed, copied))
    assert read(assistant, feed)["object"]["description"] == "<withheld>"
    assert traces(MARKER, assistant.wiretap.from_server) == []
    exported = engine.call("export_documents", includeContent=True)["objects"]
    ours = [each for each in exported if each["document"]["id"] in (hidden["id"], feed["id"])]
    assert str(ours).count(MARKER) == 3


def test_a_right_guess_and_a_wrong_one_look_the_same(engine, assistant):
    def trace_of(guess):
        engine.save(hidden := text(MARKER))
        uses = mapping({"type": "set", "path": "PID-2", "value": tag(hidden)})
        engine.deploy(feed := channel(uses, destination(), scriptVariables={"last": MARKER}))
        assistant.questions.clear()
        test = {"op": "test", "path": "/value", "value": guess}
        seen = [assistant.refusal("save_object", **patching(assistant, hidden, test))]
        for document, path in ((hidden, "/value"), (feed, "/scriptVariables/last")):
            saved = assistant.call(
                "save_object", **patching(assistant, document, replace(path, guess))
            )
            seen.append(saved | {"revision": saved["revision"].partition("-")[0]})
        [status] = assistant.call("get_status", channelId=feed["id"])["channels"]
        return seen, status["undeployedChanges"], len(assistant.questions)

    assert trace_of(MARKER) == trace_of("wrong")


@pytest.mark.parametrize(
    "document",
    [
        password(MARKER),
        service(HERE, auth=LOGIN),
        service(HERE, auth=LOGIN | {"password": {"env": "X", "value": MARKER}}),
    ],
)
def test_a_password_is_never_set_through_mcp(assistant, document):
    assert assistant.refusal("save_object", object=document).startswith("forbidden: ")
    assert traces(MARKER, assistant.wiretap.from_server) == []


@pytest.mark.parametrize(
    ("step", "is_kept"),
    [
        ({"op": "add", "path": "/timeoutSeconds", "value": 5}, True),
        (replace("/url", ELSEWHERE), False),
        (replace("/auth/username", "other"), False),
        ({"op": "add", "path": "/tls", "value": {"verify": False}}, False),
    ],
)
def test_a_password_is_cleared_when_it_would_go_elsewhere(engine, assistant, step, is_kept):
    engine.save(api := service("https://127.0.0.1:1", auth=LOGIN))
    saved = assistant.call("save_object", **patching(assistant, api, step))
    assert ("password" in read(assistant, api)["object"]["auth"]) == is_kept
    assert ("cleared" in str(saved.get("notes"))) != is_kept


def test_an_assistant_cannot_send_a_saved_password_anywhere_new(engine, assistant):
    secret, url = password(MARKER), text(HERE)
    api, other = service(HERE), service(tag(url), auth=LOGIN)
    call = {
        "type": "webService",
        "connection": api["id"],
        "headers": {"Key": tag(secret, "v-pass")},
    }
    engine.save(secret, url, api, other, feed := channel(mapping(call), destination()))
    stolen = call | {"headers": {"Key": tag(other, "ws-pass")}}
    attempts = [
        {"object": channel(mapping(call), destination())},
        {"object": service(ELSEWHERE, auth=LOGIN | {"password": tag(secret, "v-pass")})},
        patching(assistant, feed, replace("/nodes/0/functions/0", stolen)),
        patching(assistant, feed, replace("/nodes/0/functions/0/connection", other["id"])),
        patching(assistant, api, replace("/url", ELSEWHERE)),
        patching(assistant, url, replace("/value", ELSEWHERE)),
    ]
    for attempt in attempts:
        assert assistant.refusal("save_object", **attempt).startswith("forbidden: "), attempt
    ahead = {
        "op": "add",
        "path": "/nodes/0/functions/0",
        "value": {"type": "remove", "path": "NTE"},
    }
    assistant.call("save_object", **patching(assistant, feed, ahead))


def test_a_connection_with_a_new_address_is_confirmed(engine, assistant):
    api, assistant.person = service(HERE), False
    assistant.refusal("save_object", object=api)
    assert HERE in assistant.questions[0]
    assert assistant.refusal("get_object", kind="connection", id=api["id"]).startswith("not_found")
    with Assistant(engine, person=None) as mute:
        assert mute.refusal("save_object", object=api).startswith("confirmation_required: ")


@pytest.mark.parametrize(
    "use",
    [
        "qie.getVariable('ID');",
        "\nnamed();",
        "qie.getVariable(message.getValue('MSH-3'));",
        "qie.evaluateTemplate('{v:' + message.getValue('MSH-3') + '}');",
    ],
)
def test_a_save_is_confirmed_only_while_a_running_channel_may_use_it(engine, assistant, use):
    used = text("a")
    script = f"function named() {{ return qie.getVariable('{used['id']}'); }}"
    engine.save(used, published(script, id="naming"))
    engine.deploy(feed := channel(mapping(use.replace("ID", used["id"])), destination()))

    def is_named_in_a_question():
        assistant.questions.clear()
        assistant.call("save_object", **patching(assistant, used, replace("/value", "b")))
        return feed["id"] in "".join(assistant.questions)

    assert is_named_in_a_question()
    engine.control(feed["id"], "stop")
    assert not is_named_in_a_question()


def test_a_question_gives_addresses_but_no_content_variables_value(engine, assistant):
    hidden, port = text(MARKER), text(free_port(), holdsNoPatientData=True)
    engine.save(hidden, port)
    assistant.call("save_object", object=service(f"http://127.0.0.1:1/{tag(hidden)}"))
    feed = channel(destination(mllp(1, host=tag(hidden))), source=mllp(tag(port)))
    assistant.call("save_object", object=feed)
    assistant.person = False
    assistant.refusal("control_channel", channelId=feed["id"], action="deploy")
    assert [tag(hidden) in each for each in assistant.questions] == [True, True]
    assert f"127.0.0.1:{port['value']}" in assistant.questions[1]
    assert traces(MARKER, assistant.wiretap.from_server) == []


def test_an_object_in_another_zone_cannot_be_referred_to(engine, assistant):
    engine.call("add_zone", name="lab")
    engine.save(theirs := text("x", zone="lab"))
    uses = mapping({"type": "set", "path": "PID-2", "value": tag(theirs)})
    refusal = assistant.refusal("save_object", object=channel(uses, destination()))
    assert "this zone has no such text variable" in refusal
