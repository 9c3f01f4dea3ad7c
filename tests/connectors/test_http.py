import gzip
import json
import socket
import ssl
import time
from contextlib import ExitStack, suppress

import httpx2
import pytest
import uvloop
from lxml import etree

from quayline.connections.base import AwayError
from quayline.connections.tls import ClientTls
from quayline.connectors.http.settings import HttpSourceSettings
from quayline.errors import InvalidError
from quayline.validation import validate
from tests.support import calls
from tests.support.certificates import Authority
from tests.support.channels import channel, destination, mapping, mllp, port_of
from tests.support.disks import disk_full
from tests.support.engine import RefusedError, eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import code_of, send
from tests.support.web import Answer
from tests.support.wire import Wire

LIMIT = 8_000_000
SOAP_1_1 = "http://schemas.xmlsoap.org/soap/envelope/"
SOAP_1_2 = "http://www.w3.org/2003/05/soap-envelope"
_CLIENT = calls.client()


@pytest.fixture(scope="module", autouse=True)
def limits(engine):
    engine.set("limits.messageBytes", LIMIT)
    engine.set("limits.connectionsPerListener", 20)


class Listener:
    def __init__(self, engine, *nodes, format_name="hl7", reply="auto", **keys):
        source = {"type": "http", "port": free_port(), **keys}
        self.document = channel(*nodes, source=source, format=format_name)
        self.document["source"]["reply"] = reply
        self.id, self.port, self.engine = self.document["id"], port_of(self.document), engine
        engine.deploy(self.document)

    def call(self, body=None, path="/", method="POST", **options):
        return _CLIENT.request(
            method, f"http://127.0.0.1:{self.port}{path}", content=body, **options
        )

    def connect(self, data=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), 30)
        connection.sendall(data)
        return connection

    @property
    def received(self):
        return self.engine.status(self.id)["received"]

    @property
    def metadata(self):
        rows = self.engine.stored(self.id, "SELECT metadata FROM messages")
        return [json.loads(text) for (text,) in rows]


def answering(script):
    return mapping(script, then=())


def head(length, more=""):
    return f"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n".encode()


def test_a_call_is_stored_and_answered_with_the_formats_acknowledgement(engine, receiver):
    listener = Listener(engine, destination(mllp(receiver.port)), path="orders/")
    good, bad = listener.call(admission("a"), "/orders"), listener.call(b"nonsense", "/orders/7")
    assert (good.status_code, code_of(good.content)) == (200, "AA")
    assert good.headers["Content-Type"] == "x-application/hl7-v2+er7"
    assert (bad.status_code, code_of(bad.content)) == (400, "AR")
    assert listener.call(admission("b"), "/orders-old").status_code == 404
    assert listener.call(b"", "/orders").status_code == 400
    refused = listener.call(admission("c"), "/orders", "PUT")
    assert (refused.status_code, refused.headers["Allow"]) == (405, "POST")
    zipped = gzip.compress(admission("d"))
    assert listener.call(zipped, "/orders", headers={"Content-Encoding": "gzip"}).is_success
    receiver.gets("a", "d")
    assert sum(engine.errors(listener.id).values()) == 1


@pytest.mark.parametrize(
    ("auth", "right", "wrong"),
    [
        (
            {"type": "basic", "username": "Aladdin", "password": "open sesame"},
            {"Authorization": "basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="},  # RFC 7617
            {"Authorization": "Basic QWxhZGRpbjo="},
        ),
        (
            {"type": "bearer", "token": "sesame"},
            {"Authorization": "Bearer sesame"},
            {"Authorization": "Basic sesame"},
        ),
        (
            {"type": "apiKey", "header": "X-Door", "key": "sesame"},
            {"x-door": "sesame"},
            {"X-Door": b"s\xe9same"},
        ),
    ],
)
def test_only_the_right_credentials_get_in_and_none_is_kept(engine, auth, right, wrong):
    listener = Listener(engine, auth=auth)
    for headers in ({}, wrong):
        refused = listener.call(admission(1), "/any", headers=headers)
        assert refused.status_code == 401
        assert "realm=" in refused.headers["WWW-Authenticate"]
    headers = right | {"Cookie": "id=sesame", "X-Ward": "4B"}
    assert listener.call(admission(2), "/?a=1&access_token=sesame", headers=headers).is_success
    (metadata,) = listener.metadata
    assert (metadata["HTTP_HEADER_X-WARD"], metadata["HTTP_QUERY"]) == ("4B", "a=1")
    assert "sesame" not in str(metadata)
    assert "QWxh" not in str(metadata)


@pytest.mark.parametrize("auth", [{"type": "bearer"}, {"type": "apiKey", "key": " "}])
def test_a_listener_without_its_secret_does_not_open(engine, auth):
    with pytest.raises(RefusedError, match=r"auth\.(token|key)"):
        Listener(engine, auth=auth)


def test_beyond_loopback_a_listener_needs_tls_and_authentication_or_a_deliberate_setting():
    keys = {"type": "http", "host": "0.0.0.0", "port": 1}
    tls, auth = Authority().issue().settings, {"type": "bearer", "token": "t"}
    for more, lacks in (({"tls": tls}, "authentication"), ({"auth": auth}, "TLS")):
        with pytest.raises(InvalidError, match=f"without {lacks};"):
            validate(HttpSourceSettings, keys | more)
        allowed = validate(HttpSourceSettings, keys | more | {"allowUnprotected": True})
        assert allowed.addresses() == [f"listens for HTTP on 0.0.0.0:1 without {lacks}"]
    assert validate(HttpSourceSettings, keys | {"tls": tls, "auth": auth}).expiry_dates()


def test_a_web_page_cannot_post_to_a_listener(engine):
    listener = Listener(engine)
    for headers in ({"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "page.test"}):
        assert listener.call(admission(1), headers=headers).status_code == 403
    assert listener.received == 0


def test_with_an_authority_only_its_clients_get_in(engine):
    authority = Authority()
    listener = Listener(engine, tls=authority.issue().settings | {"ca": authority.certificate})

    def call(identity):
        context = validate(ClientTls, {"ca": authority.certificate, **identity}).context()
        with calls.client(verify=context) as client:
            return client.post(f"https://127.0.0.1:{listener.port}", content=admission(1))

    for identity in ({}, Authority("Another").issue().settings):
        with pytest.raises((httpx2.TransportError, ssl.SSLError)):
            call(identity)
    assert call(authority.issue("lab").settings).is_success
    assert listener.received == 1


def test_too_large_a_body_is_refused_before_it_is_sent_or_as_soon_as_it_shows(engine):
    listener = Listener(engine, format_name="binary")
    with listener.connect(head(LIMIT + 1, "Expect: 100-continue\r\n")) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert listener.call(iter([bytes(LIMIT), b"x"])).status_code == 413
    bomb = gzip.compress(bytes(LIMIT + 1))
    assert listener.call(bomb, headers={"Content-Encoding": "gzip"}).status_code == 413
    with listener.connect(head(1, "Expect: 100-continue\r\n")) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"x")
        assert connection.recv(100).startswith(b"HTTP/1.1 200")
    assert listener.received == 1


def test_slow_and_broken_callers_are_dropped_and_nothing_of_theirs_is_kept_or_logged(engine):
    listener = Listener(engine, format_name="binary", timeoutSeconds=1)
    listener.connect(head(100) + b"cut short").close()
    with (
        listener.connect() as silent,
        listener.connect(b"POST / HTTP/1.1\r\nHo") as in_headers,
        listener.connect(b"POST / HTTP/1.1\r\nOkafor Robin\r\n\r\n") as malformed,
        listener.connect(head(1000)) as trickling,
    ):
        with suppress(OSError):
            for _ in range(8):
                time.sleep(0.2)
                trickling.sendall(b"x")
        assert trickling.recv(100).startswith(b"HTTP/1.1 408")
        assert b" 400 " in malformed.recv(100)
        assert silent.recv(100) == in_headers.recv(100) == b""
    assert listener.received == 0
    assert "Okafor" not in engine.log
    assert "Traceback" not in engine.log


def test_with_a_full_disk_the_caller_is_told_to_come_back(engine):
    listener = Listener(engine)
    assert listener.call(admission(1)).is_success
    with disk_full(engine):
        refused = listener.call(admission(2))
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    eventually(lambda: listener.call(admission(2)).is_success)
    assert listener.received == 2


def test_connections_past_the_limit_are_refused(engine):
    listener = Listener(engine)
    with ExitStack() as held:
        for _ in range(20):
            held.enter_context(listener.connect())
        with listener.connect() as one_more, suppress(ConnectionResetError):
            assert one_more.recv(1) == b""
    eventually(lambda: "limits.connectionsPerListener" in engine.log)


def test_a_get_is_a_query_that_the_pipeline_answers(engine):
    asked = "{s-metadata:HTTP_METHOD} {s-metadata:HTTP_PATH} {s-metadata:HTTP_QUERY_family}"
    fill = {"type": "set", "path": "/asked", "value": asked}
    node = mapping(fill, "qie.postMessageResponse(message, 203)", then=())
    listener = Listener(engine, node, format_name="json", reply="pipeline", methods=["GET"])
    answer = listener.call(None, "/Patient?family=M%C3%BCller+Ng", "GET")
    assert (answer.status_code, answer.headers["Content-Type"]) == (203, "application/json")
    assert answer.json() == {"asked": "GET /Patient Müller Ng"}


@pytest.mark.parametrize("name", ["hl7", "xml", "text", "binary"])
def test_a_get_works_in_other_formats_too(engine, name):
    node = answering("qie.postMessageResponse({found: 1})")
    listener = Listener(engine, node, format_name=name, reply="pipeline", methods=["GET"])
    answer = listener.call(None, "/", "GET")
    assert (answer.json(), answer.headers["Content-Type"]) == ({"found": 1}, "application/json")


def test_a_csv_channel_cannot_take_a_get(engine):
    with pytest.raises(RefusedError, match="use json"):
        Listener(engine, format_name="csv", methods=["GET"])


def envelope(namespace, content):
    body = f"<e:Body>{content}</e:Body>"
    return f'<?xml version="1.0"?><e:Envelope xmlns:e="{namespace}">{body}</e:Envelope>'


def body_of(answer, namespace):
    return etree.fromstring(answer.content).find(f"{{{namespace}}}Body")


@pytest.mark.parametrize(
    ("namespace", "media_type", "callers_fault", "our_fault"),
    [
        (SOAP_1_1, "text/xml", (500, "soap:Client"), "soap:Server"),
        (SOAP_1_2, "application/soap+xml", (400, "soap:Sender"), "soap:Receiver"),
    ],
)
def test_a_soap_caller_gets_an_envelope_or_a_fault_of_its_own_version(
    engine, namespace, media_type, callers_fault, our_fault
):
    script = f"""
        const asked = source.getValue('//ask');
        if (asked == 'fail') throw new Error('Okafor');
        const answers = {{
            xml: '<?xml version="1.0"?><found>é</found>',
            text: 'MSA|AA\\r<&',
            own: '{envelope(namespace, "<e:Fault/>")}',
        }};
        if (asked in answers) qie.postMessageResponse(answers[asked]);
    """
    keys = {"format_name": "xml", "reply": "pipeline", "wsdl": "<definitions/>"}
    listener = Listener(engine, answering(script), **keys)

    def ask(what):
        answer = listener.call(envelope(namespace, f"<ask>{what}</ask>"))
        assert answer.headers["Content-Type"] == f"{media_type}; charset=utf-8"
        assert "Okafor" not in answer.text
        return answer.status_code, [*body_of(answer, namespace).itertext()]

    assert ask("nothing") == (200, [])
    assert ask("xml") == (200, ["é"])
    assert ask("text") == (200, ["MSA|AA\r<&"])
    assert ask("own") == (500, [])
    assert ask("fail") == (500, [our_fault, "The message is stored, but could not be processed."])
    assert ask("<") == (callers_fault[0], [callers_fault[1], "The message cannot be read."])
    assert listener.call(None, "/?WSDL", "GET").text == "<definitions/>"


def test_the_test_tells_our_own_listener_from_another_programs_port(engine):
    def run(port):
        settings = validate(HttpSourceSettings, {"type": "http", "port": port})
        uvloop.run(settings.test(type("Services", (), {"data_folder": engine.data}), write=False))

    listener = Listener(engine)
    run(listener.port)
    engine.control(listener.id, "stop")
    run(listener.port)
    with socket.create_server(("127.0.0.1", listener.port)):
        with pytest.raises(AwayError, match="already in use"):
            run(listener.port)
        with pytest.raises(RefusedError, match="already in use"):
            engine.control(listener.id, "start")


def calling(engine, url, timeout=30, **keys):
    name = f"service-{free_port()}"
    settings = {"type": "webService", "url": url, "timeoutSeconds": timeout}
    engine.save({"kind": "connection", "id": name, **settings})
    feed = channel(destination({"type": "http", "connection": name, **keys}))
    engine.deploy(feed)
    return feed


def outbox(engine, feed):
    return engine.status(feed["id"])["destinations"][0]


def test_outages_hold_the_queue_and_rejections_do_not(engine, web):
    fault = Answer(500, envelope(SOAP_1_1, "<e:Fault/>"))
    web.on("/in/a%2Fb", Answer(401), Answer(503), Answer(400), fault, Answer(204))
    feed = calling(engine, web.url, path="in/{PID-5.1}", headers={"X-Id": "{MSH-10}"})
    send(feed, *(admission(number, "a/b") for number in (1, 2, 3)))
    eventually(lambda: outbox(engine, feed)["delivered"], 1)
    assert [each.headers["X-Id"] for each in web.seen] == ["1", "1", "1", "2", "3"]
    assert web.seen[-1].body == admission(3, "a/b")
    assert engine.errors(feed["id"]) == {("rejected", "out"): 2}


def test_retry_after_is_honoured(engine, web):
    times = []

    def answer(seen):
        times.append(time.monotonic())
        return Answer(429, headers={"Retry-After": "3"}) if len(times) == 1 else Answer()

    web.on("/", answer)
    send(calling(engine, web.url), admission(1))
    eventually(lambda: len(times), 2)
    assert times[1] - times[0] >= 3


def test_retry_after_holds_every_lane(engine, web):
    times = []

    def answer(seen):
        times.append(now := time.monotonic())
        if now is times[0]:
            return Answer(429, headers={"Retry-After": "3"})
        time.sleep(0.3 * (now - times[0] < 3))
        return Answer()

    web.on("/", answer)
    feed = calling(engine, web.url) | {"orderKey": "PID-3.1", "lanes": 4}
    engine.deploy(feed)
    engine.control(feed["id"], "pause", "out")
    send(feed, *(admission(each, patient=each) for each in range(40)))
    eventually(lambda: engine.status(feed["id"])["queues"]["outbound"], 40)
    engine.control(feed["id"], "resume", "out")
    eventually(lambda: outbox(engine, feed)["delivered"], 40)
    # A stalled engine may read another lane's answer before the refusal, and send one more.
    assert sum(each - times[0] < 3 for each in times) <= 7


def test_a_stalled_tunnel_times_out_in_mid_write_and_the_message_stays_queued(engine, web):
    """Field fault http-sender-hangs. The socket accepts, but never reads."""
    message = admission(1) + b"NTE|1||" + b"x" * (LIMIT - 1000) + b"\r"
    web.on("/", Answer())
    wire = Wire(web.port)
    wire.close()
    feed = calling(engine, f"http://127.0.0.1:{wire.port}", timeout=2)
    with socket.create_server(("127.0.0.1", wire.port)):
        send(feed, message)
        eventually(lambda: "timed out" in outbox(engine, feed).get("reason", ""))
        assert outbox(engine, feed)["waiting"] == 1
    wire.mend()
    eventually(lambda: outbox(engine, feed)["delivered"], 1)
    wire.close()
    assert web.seen[-1].body == message
