"""A client that names itself by the address of a document, served here on loopback."""

import ssl

import pytest

from tests.support.assistant import setting
from tests.support.oauth import CALLBACK, OAuthClient, knock
from tests.support.web import Answer, WebServer


@pytest.fixture
def site(authority, tmp_path):
    identity, context = authority.issue("localhost"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (tmp_path / "site.pem").write_text(identity.certificate + identity.key)
    context.load_cert_chain(tmp_path / "site.pem")
    with WebServer(context) as serving:
        serving.id = f"https://localhost:{serving.port}/client.json"
        serving.document = {
            "client_id": serving.id,
            "client_name": "Documented client",
            "redirect_uris": [CALLBACK],
        }
        serving.on("/client.json", Answer(body=serving.document))
        yield serving


@pytest.fixture
def allowed(engine):
    with setting(engine, "oauth.internalHosts", "127.0.0.1, LocalHost"):
        yield


@pytest.mark.usefixtures("allowed")
def test_it_connects_without_registering(engine, browser, site, user):
    client = OAuthClient(engine, site.id)
    assert "described at localhost" in browser.consent_page(client.request(), user).text
    assert knock(engine, client.refresh(client.connect(user)).json()) == 200
    assert [each.headers["Host"] for each in site.seen] == [f"localhost:{site.port}"]
    with setting(engine, "oauth.clientDocuments", False):
        assert browser.open(client.request()).status == 403


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "127.1", "2130706433", "0x7f000001"])
def test_the_engine_does_not_connect_to_an_internal_address(engine, browser, web, host):
    client = OAuthClient(engine, f"https://{host}:{web.port}/client.json")
    assert "no public address" in browser.open(client.request()).text
    assert web.connections == []


@pytest.mark.usefixtures("allowed")
@pytest.mark.parametrize(
    "address",
    [
        "http://localhost:{}/client.json",
        "https://localhost:{}",
        "https://name@localhost:{}/client.json",
        "https://localhost:{}/a/../client.json",
        "https://localhost:{}/client.json#part",
    ],
)
def test_only_a_plain_https_address_is_fetched(engine, browser, web, address):
    client = OAuthClient(engine, address.format(web.port))
    assert "not a plain https address" in browser.open(client.request()).text
    assert web.connections == []


@pytest.mark.usefixtures("allowed")
def test_a_redirect_is_not_followed_and_the_certificate_must_fit(engine, browser, site, web):
    site.on("/client.json", Answer(302, headers={"Location": web.url}))
    assert "status 302" in browser.open(OAuthClient(engine, site.id).request()).text
    assert web.connections == []
    misnamed = OAuthClient(engine, site.id.replace("localhost", "127.0.0.1"))
    assert "not trusted" in browser.open(misnamed.request()).text


@pytest.mark.usefixtures("allowed")
@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"client_id": "https://other.example/client.json"}, "another client_id"),
        ({"client_secret": "shared"}, "token_endpoint_auth_method"),
        ({"redirect_uris": ["javascript:alert(1)"]}, "redirect_uri"),
        ({"redirect_uris": 7}, "not valid client metadata"),
        ({"padding": "p" * 20_000}, "more than 16,384 bytes"),
    ],
)
def test_a_wrong_document_is_refused(engine, browser, site, change, told):
    site.document |= change
    assert told in browser.open(OAuthClient(engine, site.id).request()).text
