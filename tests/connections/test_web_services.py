"""Calls to a real HTTP server: where they may go, and what its answers mean."""

import asyncio
import gzip
import itertools
import logging
import socket
import time
from contextlib import suppress
from email.utils import formatdate
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.connections import network
from quayline.connections.base import AwayError, RefusedError, Request
from quayline.connections.web_service import confinement
from quayline.errors import InvalidError, LimitError
from tests.support.engine import free_port
from tests.support.web import HANG, HANG_UP, Answer, WebServer

pytestmark = pytest.mark.anyio

SOAP_11 = "http://schemas.xmlsoap.org/soap/envelope/"
SOAP_12 = "http://www.w3.org/2003/05/soap-envelope"


def envelope(body, namespace=SOAP_11):
    header = "<s:Header><a><b/></a></s:Header>"
    return f'<s:Envelope xmlns:s="{namespace}">{header}<s:Body>{body}</s:Body></s:Envelope>'


@pytest.fixture
def service(open_client, web):
    return open_client({"url": f"{web.url}/api"}, limit=100_000)


async def test_a_call_carries_its_parts_and_brings_back_the_answer(open_client, web, caplog):
    caplog.set_level(logging.INFO)
    headers = {"Content-Type": "text/plain; charset=latin-1", "Set-Cookie": "a=b"}
    web.on("/api/a%2Fb/Zo%C3%AB%20x", Answer(201, b"Zo\xeb", headers))
    service = open_client({"url": f"{web.url}/api/?v=1", "headers": {"X-A": "fixed", "X-B": "b"}})
    request = Request(
        method="put",
        path="/a%2Fb/Zoë x?c=d",
        parameters=[("name", "a&b=c #ë")],
        headers={"x-a": "own"},
        body=b"\x00\xff",
    )
    for _ in range(2):
        response = await service.send(request)
    assert (response.status, response.text, response.headers["set-cookie"]) == (201, "Zoë", "a=b")
    seen = web.seen[1]
    assert seen.target.partition("?")[2] == "v=1&c=d&name=a%26b%3Dc%20%23%C3%AB"
    assert (seen.method, seen.body) == ("PUT", b"\x00\xff")
    assert [seen.headers.get_all(name) for name in ("x-a", "x-b", "cookie")] == [
        ["own"],
        ["b"],
        None,
    ]
    assert len(web.connections) == 1
    assert not caplog.records


async def test_a_whole_url_under_the_connections_own_may_be_called(service, web):
    assert (await service.send(Request(path=f"{web.url}/api/Patient?page=2"))).status == 404
    assert web.seen[0].target == "/api/Patient?page=2"


async def test_a_path_cannot_leave_the_connections_url(service, web):
    with WebServer() as other:
        host = f"127.0.0.1:{other.port}"
        climbs = [
            "..",
            "/../x",
            "a/../../x",
            "%2e%2E/x",
            "..%2fx",
            "..\\x",
            "..;/x",
            "%252e%252e/x",
        ]
        absolute = [f"//{host}/api", f"{other.url}/api", f"{web.url}/api2", f"{web.url}@{host}/api"]
        for path in climbs + absolute:
            with pytest.raises(InvalidError, match="leaves the connection's URL"):
                await service.send(Request(path=path))
    assert web.seen == other.seen == []


@given(st.lists(st.sampled_from([*"/\\.?#@:;a \t\n", "..", "%2e", "%2f", "http://", "h", "/api"])))
def test_any_path_is_refused_or_stays_under_the_url(parts):
    with suppress(InvalidError):
        url = urlsplit(confinement.target("http://h/api", Request(path="".join(parts))))
        resolved = urljoin("http://h", unquote(url.path).replace("\\", "/").replace("?", "_"))
        assert url.hostname == "h"
        assert f"{resolved}/".startswith("http://h/api/")


@pytest.mark.parametrize(
    "parts",
    [
        {"headers": {"A": "b\r\nC: d"}},
        {"headers": {"A": "b\x00"}},
        {"headers": {"A: b\r\nC": "d"}},
        {"headers": {"HOST": "other"}},
        {"headers": {"Transfer-Encoding": "chunked"}},
        {"method": "GET / HTTP/1.1\r\nA:"},
        {"method": "trace"},
        {"path": "a" * 100_000},
        {"timeout_seconds": -1},
    ],
)
async def test_a_forged_or_unfit_request_is_not_sent(service, web, parts):
    with pytest.raises(InvalidError):
        await service.send(Request(**parts))
    assert web.seen == []


async def test_proxies_from_the_environment_are_not_used(open_client, web, monkeypatch):
    with WebServer() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        await open_client({"url": web.url}).test()
    assert (len(web.seen), proxy.seen) == (1, [])


@pytest.mark.parametrize(
    ("method", "status", "then"),
    [("GET", 302, ("GET", b"x")), ("POST", 307, ("POST", b"x")), ("POST", 303, ("GET", b""))],
)
async def test_a_redirect_under_the_url_is_followed(service, web, method, status, then):
    web.on("/api/old", Answer(status, headers={"Location": "new?a=1#top"}))
    web.on("/api/new", Answer(body="here"))
    assert (await service.send(Request(method=method, path="old", body=b"x"))).text == "here"
    assert (web.seen[1].target, web.seen[1].method, web.seen[1].body) == ("/api/new?a=1", *then)


async def test_other_redirects_are_refused(service, web):
    with WebServer() as other:
        for status, location, words in [
            (307, f"{other.url}/api", "away from"),
            (307, f"//127.0.0.1:{other.port}/api", "away from"),
            (307, "/admin", "away from"),
            (307, "%2e%2e/admin", "away from"),
            (307, "http://[", "away from"),
            (307, "old", "too often"),
            (302, "new", "drops the request's body"),
        ]:
            web.on("/api/old", Answer(status, headers={"Location": location}))
            with pytest.raises(RefusedError, match=words):
                await service.send(Request(method="POST", path="old", body=b"x"))
    assert ({each.target for each in web.seen}, other.seen) == ({"/api/old"}, [])


@pytest.mark.parametrize("status", [401, 403, 408, 429, 500, 502, 503, 504])
async def test_a_status_worth_a_retry_is_an_outage(service, web, status):
    web.on("/api/4711", Answer(status, "Doe", {"Retry-After": "120"}))
    with pytest.raises(AwayError) as caught:
        await service.send(Request(path="4711"))
    assert caught.value.cause == f"the web service answered with HTTP {status}"
    assert caught.value.stage == ("signIn" if status in (401, 403) else "request")
    assert caught.value.retry_after == 120


async def test_retry_after_may_be_a_date_or_nonsense(service, web):
    later = formatdate(time.time() + 3600, usegmt=True)
    for value, seconds in [(later, pytest.approx(3600, abs=60)), ("soon", None), ("-1", None)]:
        web.on("/api", Answer(429, headers={"Retry-After": value}))
        with pytest.raises(AwayError) as caught:
            await service.send(Request())
        assert caught.value.retry_after == seconds


async def test_any_other_status_comes_back(service, web):
    web.on("/api", Answer(422, "Doe is unknown", {"Content-Type": "text/plain; charset=rot13"}))
    response = await service.send(Request())
    with pytest.raises(RefusedError) as caught:
        response.require_success()
    assert (caught.value.http_status, caught.value.text) == (422, "Doe is unknown")


@pytest.mark.parametrize(("status", "namespace"), [(500, SOAP_11), (200, SOAP_11), (400, SOAP_12)])
@pytest.mark.parametrize("wrapping", ["{}", '\n<?xml version="1.0"?>{}', "--b\r\n\r\n{}\r\n--b--"])
async def test_a_soap_fault_is_a_refusal(service, web, status, namespace, wrapping):
    kind = "multipart/related; boundary=b" if "--b" in wrapping else "text/xml"
    fault = wrapping.format(envelope("<s:Fault>Doe is unknown</s:Fault>", namespace))
    web.on("/api", Answer(status, fault, {"Content-Type": kind}))
    with pytest.raises(RefusedError, match="SOAP fault") as caught:
        await service.send(Request(method="POST"))
    assert (caught.value.http_status, caught.value.text) == (status, fault)
    assert "Doe" not in str(caught.value)


async def test_the_word_fault_elsewhere_is_no_fault(service, web):
    for body in (envelope("<Fault/>"), envelope("<a><s:Fault/></a>"), "<Fault/>"):
        web.on("/api", Answer(200, body))
        assert (await service.send(Request())).text == body


async def test_a_response_past_the_limit_is_refused(service, web):
    zipped = {"Content-Encoding": "gzip"}
    for answer in (
        Answer(body=b"x" * 100_001),
        Answer(body=itertools.repeat(b"x" * 10_000)),
        Answer(body=gzip.compress(bytes(10_000_000)), headers=zipped),
    ):
        web.on("/api", answer)
        with pytest.raises(LimitError, match="100,000 bytes"):
            await service.send(Request())
    web.on("/api", Answer(body=gzip.compress(b"x" * 100_000), headers=zipped))
    assert (await service.send(Request())).body == b"x" * 100_000
    web.on("/api", Answer(503, b"x" * 100_001))
    with pytest.raises(AwayError):
        await service.send(Request())


def drip():
    while True:
        time.sleep(0.02)
        yield b"x"


@pytest.mark.parametrize(
    "answer",
    [HANG, HANG_UP, Answer(body=drip()), Answer(body=iter([b"x"]), headers={"Content-Length": 9})],
    ids=["silent", "closes", "drips", "cut short"],
)
async def test_an_answer_that_never_ends_is_an_outage(service, web, answer):
    web.on("/api", answer, Answer(body="back"))
    with pytest.raises(AwayError) as caught:
        await service.send(Request(timeout_seconds=1.5))
    assert caught.value.stage == "request"
    assert (await service.send(Request())).text == "back"


async def test_time_outs_do_not_use_up_the_pool(service, web):
    web.on("/api/slow", HANG)
    calls = (service.send(Request(path="slow", timeout_seconds=0.01 * n)) for n in range(1, 80))
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert {type(each) for each in outcomes} == {AwayError}
    assert (await service.send(Request())).status == 404


@pytest.mark.parametrize(("scheme", "stage"), [("http", "request"), ("https", "tls")])
async def test_a_peer_that_never_reads_times_out(open_client, scheme, stage):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(AwayError, match="timed out") as caught:
            await open_client({"url": url}, timeoutSeconds=1).send(
                Request(method="POST", body=bytes(30_000_000))
            )
    assert caught.value.stage == stage


async def test_calls_carry_on_after_the_server_returns(open_client):
    port = free_port()
    service = open_client({"url": f"http://127.0.0.1:{port}/4711"})
    for _ in range(2):
        with pytest.raises(AwayError) as caught:
            await service.test()
        assert caught.value.stage == "connect"
        assert caught.value.cause == "cannot connect: connection refused"
        with WebServer(port=port):
            await service.test()
        await asyncio.sleep(0.05)


def test_an_unknown_host_fails_at_resolving():
    with pytest.raises(socket.gaierror) as caught:
        socket.getaddrinfo("no-such-host", 80, flags=socket.AI_NUMERICHOST)  # asks no DNS server
    assert network.explain(caught.value, "connect").stage == "resolve"


async def test_closing_lets_a_call_under_way_finish(service, web):
    web.on("/api", lambda seen: time.sleep(0.2) or Answer(body="done"))
    call = asyncio.create_task(service.send(Request()))
    await asyncio.sleep(0.1)
    await service.close()
    assert (await call).text == "done"
