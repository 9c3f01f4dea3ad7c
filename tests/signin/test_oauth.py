"""OAuth for /mcp, step by step."""

import re

import pytest

from tests.support.assistant import SWITCH, setting
from tests.support.browser import Browser, user_with_password
from tests.support.oauth import CALLBACK, OAuthClient, age, http, knock, register


@pytest.fixture
def client(engine):
    return OAuthClient(engine)


def listed(engine, user):
    return [each for each in engine.call("list_tokens")["tokens"] if each["user"] == user]


def error_of(response):
    return response.status_code, response.json()["error"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_client_finds_everything_from_the_first_refusal(engine, host):
    address, headers = f"http://{host}:{engine.port}", {"Host": f"{host}:{engine.port}"}

    def get(url):
        assert url.startswith(address)
        return http.get(url.replace(address, engine.url), headers=headers)

    challenge = get(f"{address}/mcp").headers["WWW-Authenticate"]
    resource = get(re.search(r'resource_metadata="(.+?)"', challenge)[1]).json()
    assert (resource["resource"], resource["authorization_servers"]) == (
        f"{address}/mcp",
        [address],
    )
    server = get(f"{address}/.well-known/oauth-authorization-server").json()
    assert (server["issuer"], server["token_endpoint"]) == (address, f"{address}/token")
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["client_id_metadata_document_supported"] is True


def test_the_person_is_told_what_they_approve(engine, browser, user):
    name = "<b>Helper</b> & co"
    client = OAuthClient(engine, client_name=f"{name}\x1b\u202e")
    browser.consent_page(client.request(), user)
    for told in (f"itself {name} asks", user, "client.example", "infer or send", "switch is off"):
        assert told in browser.text
    assert browser.page.forms[0].fields["access"] == "read"
    with setting(engine, SWITCH, True):
        assert "can read patient data" in browser.consent_page(client.request(), user).text


def test_the_token_has_the_level_that_the_person_chose(engine, client, user, audited):
    sent_to = Browser(engine.url).approve(client.request(scope="openid full"), user, "manage")
    assert (sent_to.params["state"], sent_to.params["iss"]) == ("a b&c", engine.url)
    tokens = client.exchange(sent_to.params["code"]).json()
    assert (tokens["scope"], tokens["expires_in"]) == ("read manage", 3600)
    assert [(each["client"], each["access"]) for each in listed(engine, user)] == [
        ("Test client", "manage")
    ]
    assert error_of(client.refresh(tokens, scope="full")) == (400, "invalid_scope")
    narrowed = client.refresh(tokens, scope="read").json()
    assert narrowed["scope"] == "read"
    assert client.refresh(narrowed).json()["scope"] == "read manage"
    assert audited("type", "user", "access")[-2:] == [
        ("CLIENT_APPROVED", user, "manage"),
        ("CLIENT_CONNECTED", user, "manage"),
    ]


def test_a_client_gets_no_more_than_it_asked_for(browser, client, user):
    browser.consent_page(client.request(scope="read"), user)
    assert browser.page.xpath("//input[@name='access']/@value") == ["read"]
    assert browser.press("Allow", access="full").status == 400


def test_a_denial_or_a_forged_approval_gives_no_code(browser, client, user):
    page = browser.consent_page(client.request(), user).response.url
    assert browser.press("Allow", csrf="").status == 403
    assert browser.open(str(page)).press("Allow", request="altered").status == 400
    answer = browser.open(str(page)).press("Deny").sent_to.params
    assert (answer["error"], "code" in answer) == ("access_denied", False)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"client_id": "unknown"}, "does not know the client"),
        ({"redirect_uri": "https://other.example/callback"}, "redirect_uri"),
        ({"redirect_uri": f"{CALLBACK}/more"}, "redirect_uri"),
        ({"code_challenge": None}, "code_challenge"),
        ({"code_challenge": ""}, "code_challenge"),
        ({"code_challenge_method": "plain"}, "S256"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"state": "s" * 1001}, "1,000"),
    ],
)
def test_a_wrong_request_is_explained_and_leads_nowhere(browser, client, change, told):
    assert told in browser.open(client.request(**change)).text
    assert (browser.status, browser.path) == (400, "/authorize")


def test_a_local_client_may_use_any_port_and_is_not_handed_the_session(engine, browser, user):
    client = OAuthClient(engine, redirect_uris=["http://127.0.0.1/back"])
    refused = browser.open(client.request(redirect_uri="http://127.0.0.1:2/back", resource="x:y"))
    assert refused.sent_to.params["error"] == "invalid_target"
    assert browser.open(client.request(redirect_uri="http://127.0.0.1:2/other")).status == 400
    browser.consent_page(client.request(redirect_uri="http://127.0.0.1:2/back"), user)
    cookies = dict(browser.http.cookies)
    assert browser.press("Allow").sent_to.port == 2
    browser.http.cookies = cookies
    assert not browser.is_signed_in()


def test_a_cookie_that_reached_another_local_port_approves_no_client(engine, browser, client, user):
    page = browser.consent_page(client.request(), user).response.url.copy_remove_param("key")
    other = Browser(engine.url)
    other.http.cookies = dict(browser.http.cookies)
    assert other.is_signed_in()
    approval = {"csrf": other.page.forms[0].fields["csrf"], "decision": "allow", "access": "read"}
    assert other.open(client.request()).path == "/sign-in"
    for key in ({}, {"key": approval["csrf"]}):
        answer = other.http.post(page, data=approval | key)
        assert answer.next_request.url.path == "/sign-in"
    assert "code" in browser.press("Allow").sent_to.params


def test_a_code_needs_its_verifier_client_address_and_resource(engine, client, user):
    code = client.code(user)
    assert error_of(client.exchange(code, code_verifier="v" * 43)) == (400, "invalid_grant")
    assert error_of(OAuthClient(engine).exchange(code)) == (400, "invalid_grant")
    assert error_of(client.exchange(code, redirect_uri=f"{CALLBACK}2")) == (400, "invalid_request")
    assert error_of(client.exchange(code, resource="https://a.example")) == (400, "invalid_target")
    age(engine, "oauth_codes", "expires_at", 300)
    assert error_of(client.exchange(code)) == (400, "invalid_grant")


def test_a_client_with_a_secret_must_give_it(engine, user):
    client = OAuthClient(engine, token_endpoint_auth_method="client_secret_post")
    code = client.code(user)
    assert error_of(client.exchange(code, client_secret="wrong")) == (401, "invalid_client")
    assert client.exchange(code, client_secret=client.registered["client_secret"]).is_success


def test_a_code_used_twice_ends_its_token(engine, client, user):
    code = client.code(user)
    tokens = client.exchange(code).json()
    assert knock(engine, tokens) == 200
    assert error_of(client.exchange(code)) == (400, "invalid_grant")
    assert knock(engine, tokens) == 401


def test_a_refresh_replaces_both_tokens_and_a_reuse_ends_them(engine, client, user, audited):
    first = client.connect(user)
    (before,) = listed(engine, user)
    assert error_of(OAuthClient(engine).refresh(first)) == (400, "invalid_grant")
    latest = client.refresh(client.refresh(first).json()).json()
    assert (knock(engine, first), knock(engine, latest)) == (401, 200)
    assert [each["id"] for each in listed(engine, user)] == [before["id"]]
    assert error_of(client.refresh(first)) == (400, "invalid_grant")
    assert knock(engine, latest) == 401
    assert error_of(client.refresh(latest)) == (400, "invalid_grant")
    assert audited("type", "reason")[-1] == ("CLIENT_DISCONNECTED", "refresh_token_reused")


def test_tokens_expire(engine, client, user):
    tokens = client.connect(user)
    age(engine, "oauth_approvals", "access_expires_at", 3600)
    assert knock(engine, tokens) == 401
    tokens = client.refresh(tokens).json()
    assert knock(engine, tokens) == 200
    age(engine, "oauth_approvals", "expires_at", 30 * 24 * 3600 + 1)
    assert error_of(client.refresh(tokens)) == (400, "invalid_grant")
    assert listed(engine, user) == []


def test_a_token_opens_only_the_resource_that_it_is_for(engine, client, user):
    tokens = client.connect(user)
    entries = len(engine.audit())
    assert knock(engine, tokens, Host="localhost:1") == 401
    assert knock(engine, tokens, Origin="https://a.example") == 403
    assert knock(engine, {"access_token": tokens["refresh_token"]}) == 401
    bearer = {"Authorization": f"Bearer {tokens['access_token']}"}
    assert http.post(f"{engine.url}/api/list_objects", headers=bearer).status_code == 401
    assert http.get(f"{engine.url}/account", headers=bearer).is_redirect
    assert len(engine.audit()) == entries


@pytest.mark.parametrize("by", ["access_token", "refresh_token", "administrator", "person"])
def test_a_revocation_ends_both_tokens(engine, browser, client, user, by):
    tokens = client.connect(user)
    if by == "administrator":
        (row,) = [each for each in engine.cli("token", "list").splitlines() if f"{user} " in each]
        assert "Test client" in row
        engine.call("revoke_token", id=row.split()[0])
    elif by == "person":
        browser.sign_in(user).press("Disconnect")
    else:
        assert client.post("/revoke", token=tokens[by]).status_code == 200
    assert knock(engine, tokens) == 401
    assert error_of(client.refresh(tokens)) == (400, "invalid_grant")


def test_nobody_disconnects_the_client_of_another(engine, browser, client, user):
    tokens = client.connect(user)
    client.connect(other := user_with_password(engine))
    assert (
        browser.sign_in(other).press("Disconnect", id=listed(engine, user)[0]["id"]).status == 404
    )
    OAuthClient(engine).post("/revoke", token=tokens["access_token"])
    assert knock(engine, tokens) == 200


@pytest.mark.parametrize(
    ("uris", "status"),
    [
        (["cursor://vendor.app/callback", "http://localhost:3/", "http://[::1]:3/"], 201),
        (["JavaScript:alert(1)"], 400),
        (["http://client.example/callback"], 400),
        (["http://localhost@client.example/"], 400),
        ([f"{CALLBACK}#part"], 400),
        ([CALLBACK + "k" * 300], 400),
        ([CALLBACK] * 11, 400),
        (None, 400),
        ([CALLBACK] * 1000, 413),
    ],
)
def test_registration_takes_only_safe_redirects(engine, uris, status):
    assert register(engine, redirect_uris=uris).status_code == status


def test_one_address_registers_only_so_often(engine):
    forwarded = {"X-Forwarded-For": "192.0.2.7"}  # as a proxy on this machine reports a caller
    answers = [http.post(f"{engine.url}/register", headers=forwarded) for _ in range(101)]
    assert [each.status_code for each in answers] == [400] * 100 + [429]
    assert register(engine).status_code == 201


def test_with_mcp_off_a_client_can_only_give_up_its_token(engine, client, user):
    code, tokens = client.code(user), client.connect(user)
    with setting(engine, "mcp.enabled", False):
        client.post("/revoke", token=tokens["refresh_token"])
        assert listed(engine, user) == []
        assert (register(engine).status_code, client.exchange(code).status_code) == (403, 403)
