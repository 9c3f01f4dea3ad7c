"""Alerts in a running engine: whom they tell, what they see, and who may change that."""

import json

import pytest

from tests.support import calls
from tests.support.assistant import Assistant
from tests.support.certificates import Authority
from tests.support.channels import channel, destination, mapping
from tests.support.engine import RefusedError, eventually, free_port
from tests.support.hl7 import admission
from tests.support.mail import MailServer
from tests.support.peers import send
from tests.support.web import Answer


@pytest.fixture(scope="module")
def mail():
    with MailServer() as serving:
        yield serving


@pytest.fixture(scope="module")
def lab_token(engine):
    """Of a user who edits the zone lab. Each zone has a channel with an error."""
    engine.call("add_zone", name="lab")
    engine.call("add_user", name="lee", grants={"lab": "edit"})
    for name, zone in (("results", "lab"), ("billing", "default")):
        failing = mapping("throw new Error(message.getNode('PID-5'))")
        document = channel(failing, destination(), id=name, zone=zone)
        engine.deploy(document)
        send(document, admission("1", family="Zebulon"))
    eventually(lambda: len(engine.call("get_status")["alerts"]), 2)
    return engine.token(user="lee", audience="api")


def alert(name, mail, email=None, **keys):
    settings = {"port": mail.port, "from": "engine@example.org", "to": [f"{name}@example.org"]}
    return {"kind": "alert", "id": name, "email": settings | (email or {}), **keys}


def call_as(engine, token, operation, **arguments):
    headers = {"Authorization": f"Bearer {token}"}
    url = f"{engine.url}/api/{operation}"
    response = calls.post(url, json=arguments, headers=headers)
    return response.raise_for_status().json()


def first_mail(engine, mail, name):
    def look():
        engine.call("get_status")
        return [each for each in mail.mails if each["to"] == f"{name}@example.org"]

    return eventually(look)[0].get_content()


def test_an_alert_sees_only_its_zone_unless_an_administrator_saved_it(engine, mail, lab_token):
    call_as(engine, lab_token, "save_object", object=alert("narrow", mail, zone="lab"))
    engine.save(alert("wide", mail, zone="lab"))
    narrow, wide = (first_mail(engine, mail, name) for name in ("narrow", "wide"))
    assert ("channel results" in narrow, "billing" in narrow) == (True, False)
    assert ("channel results" in wide, "channel billing" in wide) == (True, True)
    assert "Zebulon" not in narrow + wide


def test_an_administrators_alert_is_narrowed_by_anothers_connection(engine, web, lab_token):
    web.on("/hooks/T0KEN", Answer())
    chat = {"kind": "connection", "id": "chat", "zone": "lab", "type": "webService", "url": web.url}
    call_as(engine, lab_token, "save_object", object=chat)
    hook = {"connection": "chat", "path": "hooks/", "secretPath": "T0KEN"}
    engine.save({"kind": "alert", "id": "chatty", "zone": "lab", "webhook": hook})
    eventually(lambda: engine.call("get_status") and web.seen_at("/hooks/T0KEN"))
    assert [each["id"] for each in json.loads(web.seen[0].body)["events"]] == ["results"]
    assert "T0KEN" not in str(engine.call("get_object", kind="alert", id="chatty"))
    with Assistant(engine) as assistant:
        revision = assistant.call("get_object", kind="connection", id="chat")["revision"]
        moved = chat | {"url": f"{web.url}/elsewhere"}
        refusal = assistant.refusal("save_object", object=moved, revision=revision)
    assert "where a saved password is sent" in refusal


def test_the_status_shows_the_alerts_of_the_callers_zones(engine, lab_token):
    shown = call_as(engine, lab_token, "get_status")["alerts"]
    assert [(each["condition"], each["id"]) for each in shown] == [("errors", "results")]
    assert (
        "channel billing: 1 in the error queue (1 from map: a script threw an error)"
        in engine.cli("status")
    )


def test_an_alert_is_hidden_as_soon_as_its_channel_is_saved_in_another_zone(engine, lab_token):
    document = engine.call("get_object", kind="channel", id="results")["object"]
    assert call_as(engine, lab_token, "get_status")["alerts"]
    engine.save(document | {"zone": "default"})
    try:
        assert call_as(engine, lab_token, "get_status")["alerts"] == []
    finally:
        engine.save(document)
    eventually(lambda: call_as(engine, lab_token, "get_status")["alerts"])


def test_a_connections_certificate_is_watched_without_any_alert(engine):
    tls = Authority().issue(days=10).settings
    url = f"https://127.0.0.1:{free_port()}"
    engine.save({"kind": "connection", "id": "hie", "type": "webService", "url": url, "tls": tls})
    expected = "connection hie: a certificate of tls.certificate expires"
    eventually(lambda: expected in str(engine.call("get_status")["alerts"]))


def test_an_assistant_needs_a_yes_for_a_recipient_and_cannot_move_the_password(engine, mail):
    quiet = {"errors": None, "certificateDays": None, "diskFreePercent": None}
    engine.save(alert("guarded", mail, {"username": "u", "password": "s3cret-word"}, when=quiet))

    def change(path, value):
        revision = assistant.call("get_object", kind="alert", id="guarded")["revision"]
        patch = [{"op": "add", "path": path, "value": value}]
        return {"kind": "alert", "id": "guarded", "patch": patch, "revision": revision}

    with Assistant(engine, person=False) as assistant:
        refusal = assistant.refusal("save_object", **change("/email/to/-", "new@example.org"))
        assert refusal.startswith("confirmation_required")
        assert "mails new@example.org through 127.0.0.1" in assistant.questions[0]
        assert "notes" not in assistant.call("save_object", **change("/remindMinutes", 60))
        refusal = assistant.refusal("save_object", **change("/email/password", "other"))
        assert refusal.startswith("forbidden")
        assistant.person = True
        [note] = assistant.call("save_object", **change("/email/port", free_port()))["notes"]
        assert note.startswith("email.password is cleared")
        assert b"s3cret-word" not in assistant.wiretap.from_server


def test_a_test_notice_tells_which_recipient_cannot_be_reached(engine, mail):
    mail.recipient_replies["gone@example.org"] = "550 no such user"
    engine.save({"kind": "variable", "id": "pager", "type": "text", "value": "pager@example.org"})
    engine.deploy(channel(id="calm"))
    to = {"to": ["{v:pager}", "gone@example.org"]}
    engine.save(alert("tried", mail, to, channels=["calm"]))
    reached, gone = engine.cli("alert", "test", "tried", succeeds=False).splitlines()
    assert reached == "pager@example.org: sent"
    assert gone.startswith("gone@example.org: ")
    assert "This is a test" in first_mail(engine, mail, "pager")


def test_a_wrong_alert_gets_all_its_problems(engine, mail):
    idle = {"minutes": 5, "days": ["mon-fri"], "from": "7am"}
    wrong = alert("wrong", mail, {"to": ["nobody"]}, when={"idle": idle}, channels=["nowhere"])
    with pytest.raises(RefusedError, match="4 problems"):
        engine.save(wrong)
    with pytest.raises(RefusedError, match="would tell nobody"):
        engine.save({"kind": "alert", "id": "mute"})
