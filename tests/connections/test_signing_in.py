"""Each kind of auth and of TLS, against a real HTTP server."""

import asyncio
import base64
import gzip
import itertools
import json
import time

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from quayline.connections.base import AwayError, RefusedError, Request
from quayline.connections.tls import ListenerTls
from quayline.errors import InvalidError
from quayline.validation import validate
from tests.support.certificates import Authority, key_text
from tests.support.web import Answer, WebServer

pytestmark = pytest.mark.anyio

AUTHORITY = Authority()
# The example in RFC 7617.
BASIC = {"type": "basic", "username": "Aladdin", "password": "open sesame"}
BASIC_HEADER = "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="


@pytest.fixture
def oauth(web):
    """Settings for a service whose token server issues access-1, access-2 and so on."""
    numbers = itertools.count(1)
    web.on("/token", lambda _: Answer(body={"access_token": f"access-{next(numbers)}"}))
    web.on("/api", Answer())
    auth = {"type": "oauth2", "tokenUrl": f"{web.url}/token", "clientId": "my id"}
    return {"url": f"{web.url}/api", "auth": auth | {"clientSecret": "a+b/secret"}}


def tokens_seen(web):
    return [each.headers["authorization"].removeprefix("Bearer ") for each in web.seen_at("/api")]


async def away(call):
    with pytest.raises(AwayError) as caught:
        await call
    assert caught.value.remedy
    return caught.value.stage, caught.value.cause


@pytest.mark.parametrize(
    ("auth", "header", "value"),
    [
        (BASIC, "Authorization", BASIC_HEADER),
        ({"type": "bearer", "token": "abc.def.ghi\n"}, "Authorization", "Bearer abc.def.ghi"),
        ({"type": "apiKey", "header": "X-Key", "key": "abc.def.ghi"}, "X-Key", "abc.def.ghi"),
    ],
)
async def test_a_secret_is_sent_but_never_comes_back(open_client, web, auth, header, value):
    def echo(seen):
        said = seen.headers[header]
        headers = {"X-Echo": said, "Content-Encoding": "gzip"}
        return Answer(body=gzip.compress(said.encode()), headers=headers)

    web.on("/", echo)
    service = open_client({"url": web.url, "auth": auth})
    response = await service.send(Request())
    assert web.seen[0].headers[header] == value
    assert response.text.split()[-1].rstrip("=") == "<withheld>"
    assert response.headers["x-echo"] == response.text
    with pytest.raises(InvalidError, match="auth sets this header"):
        await service.send(Request(headers={header: "mine"}))


async def test_a_secret_is_withheld_from_a_refusal_however_it_is_escaped(open_client, web):
    said = r'a"b/c&d ë, a\"b\/c&d \u00eb, a&quot;b/c&amp;d ë, a%22b%2Fc%26d+%C3%AB'
    web.on("/", Answer(302, said, {"Location": "/"}))
    with pytest.raises(RefusedError) as caught:
        await open_client({"url": web.url, "auth": BASIC | {"password": 'a"b/c&d ë'}}).test()
    assert caught.value.text == ", ".join(["<withheld>"] * 4)


async def test_a_short_password_does_not_spoil_longer_values(open_client, web):
    web.on("/", Answer(body="91234 12345 (1234)"))
    service = open_client({"url": web.url, "auth": BASIC | {"password": "1234"}})
    assert (await service.send(Request())).text == "91234 12345 (<withheld>)"


async def test_a_missing_secret_is_named_and_nothing_is_sent(open_client, web):
    client = {"tokenUrl": web.url, "clientId": "a"}
    for key, auth in {
        "password": {"type": "basic", "username": "a"},
        "token": {"type": "bearer"},
        "key": {"type": "apiKey"},
        "clientSecret": {"type": "oauth2", **client},
        "privateKey": {"type": "smart", "keyId": "a", **client},
    }.items():
        service = open_client({"url": web.url, "auth": auth})
        assert await away(service.send(Request())) == ("settings", f"no {key} is saved")
    assert web.seen == []


async def test_one_token_serves_many_calls(open_client, web, oauth):
    oauth["auth"]["scope"] = "read write"
    web.on("/api", lambda seen: Answer(body=seen.headers["authorization"]))
    service = open_client(oauth)
    responses = await asyncio.gather(*(service.send(Request()) for _ in range(10)))
    assert {each.text for each in responses} == {"Bearer <withheld>"}
    assert tokens_seen(web) == ["access-1"] * 10
    [asked] = web.seen_at("/token")
    assert asked.form == {"grant_type": "client_credentials", "scope": "read write"}
    assert base64.b64decode(asked.headers["authorization"][6:]) == b"my+id:a%2Bb%2Fsecret"


async def test_the_client_secret_may_go_in_the_body(open_client, web, oauth):
    oauth["auth"]["secretIn"] = "body"
    await open_client(oauth).test()
    asked = web.seen[0]
    assert (asked.form["client_id"], asked.form["client_secret"]) == ("my id", "a+b/secret")
    assert "authorization" not in asked.headers


async def test_an_expired_token_is_not_used_again(open_client, web, oauth):
    lives = [{"access_token": "brief", "expires_in": 0}, {"access_token": "b", "expires_in": "99"}]
    web.on("/token", *(Answer(body=each) for each in lives), Answer(500))
    service = open_client(oauth)
    for _ in range(3):
        await service.send(Request())
    assert tokens_seen(web) == ["brief", "b", "b"]


async def test_a_401_earns_one_fresh_token(open_client, web, oauth):
    web.on("/api", Answer(401), Answer(), Answer(401))
    service = open_client(oauth)
    assert (await service.send(Request())).status == 200
    assert (await away(service.send(Request())))[0] == "signIn"
    assert tokens_seen(web) == ["access-1", "access-2", "access-2", "access-3"]


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        (Answer(400, {"error": "invalid_client"}), "HTTP 400, invalid_client"),
        (Answer(400, {"error": "a+b/secret"}), "HTTP 400"),
        (Answer(200, "<html>"), "HTTP 200"),
        (Answer(200, {"access_token": "a\r\nB: c"}), "HTTP 200"),
        (Answer(307, headers={"Location": "/api"}), "HTTP 307"),
    ],
)
async def test_getting_no_token_is_an_outage(open_client, web, oauth, answer, detail):
    web.on("/token", answer)
    cause = f"the token server gave no token ({detail})"
    assert await away(open_client(oauth).test()) == ("signIn", cause)
    assert web.seen_at("/api") == []


@pytest.mark.parametrize("algorithm", ["RS384", "ES384"])
async def test_smart_signs_an_assertion_that_the_public_key_verifies(
    open_client, web, oauth, algorithm
):
    is_rsa = algorithm == "RS384"
    key = (
        rsa.generate_private_key(65537, 2048) if is_rsa else ec.generate_private_key(ec.SECP384R1())
    )
    url = f"{web.url}/token"
    auth = {
        "type": "smart",
        "tokenUrl": url,
        "clientId": "me",
        "keyId": "k1",
        "scope": "system/*.rs",
    }
    await open_client(oauth, auth=auth | {"privateKey": key_text(key)}).test()
    form = web.seen[0].form
    assertion = form.pop("client_assertion")
    assert form == {
        "grant_type": "client_credentials",
        "scope": "system/*.rs",
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
    }
    header, claims, signature = (base64.urlsafe_b64decode(f"{p}==") for p in assertion.split("."))
    signed = assertion.rpartition(".")[0].encode()
    if is_rsa:
        key.public_key().verify(signature, signed, padding.PKCS1v15(), hashes.SHA384())
    else:
        pair = int.from_bytes(signature[:48]), int.from_bytes(signature[48:])
        key.public_key().verify(
            utils.encode_dss_signature(*pair), signed, ec.ECDSA(hashes.SHA384())
        )
    assert json.loads(header) == {"alg": algorithm, "kid": "k1", "typ": "JWT"}
    claims = json.loads(claims)
    assert 0 < claims.pop("exp") - time.time() <= 300
    assert claims.pop("jti")
    assert claims == {"iss": "me", "sub": "me", "aud": url}
    assert tokens_seen(web) == ["access-1"]


def https(identity, **more):
    return WebServer(validate(ListenerTls, identity.settings | more).context())


@pytest.mark.parametrize(
    ("identity", "tls", "fault"),
    [
        (AUTHORITY.issue(), None, "is not trusted"),
        (Authority("Other").issue(), {"ca": AUTHORITY.certificate}, "is not trusted"),
        (AUTHORITY.issue(days=-1), {"ca": AUTHORITY.certificate}, "has expired"),
        (AUTHORITY.issue("other.test"), {"ca": AUTHORITY.certificate}, "is for another host"),
    ],
)
async def test_a_bad_certificate_is_refused_unless_asked(open_client, identity, tls, fault):
    with https(identity) as web:
        failure = await away(open_client({"url": web.url, "tls": tls}).test())
        assert (failure, web.seen) == (("tls", f"the server's certificate {fault}"), [])
        await open_client({"url": web.url, "tls": {"verify": False}}).test()


async def test_the_peers_own_certificate_may_be_the_one_trusted(open_client):
    identity = AUTHORITY.issue()
    with https(identity) as web:
        await open_client({"url": web.url, "tls": {"ca": identity.certificate}}).test()
    assert len(web.seen) == 1


async def test_a_listener_with_a_ca_lets_in_only_its_clients(open_client):
    clients = Authority("Clients")
    with https(AUTHORITY.issue(), ca=clients.certificate) as web:

        def attempt(tls):
            return open_client({"url": web.url, "tls": {"ca": AUTHORITY.certificate} | tls}).test()

        for stranger in ({}, AUTHORITY.issue("client").settings):
            await away(attempt(stranger))
        assert web.seen == []
        await attempt(clients.issue("client", password="pw").settings | {"keyPassword": "pw"})
        assert len(web.seen) == 1


async def test_https_to_a_plain_port_fails_at_tls(open_client):
    async def answer(reader, writer):
        await reader.read(1)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as plain:
        service = open_client({"url": f"https://127.0.0.1:{plain.sockets[0].getsockname()[1]}"})
        assert await away(service.test()) == ("tls", "the TLS handshake failed")
