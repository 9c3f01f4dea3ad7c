"""Signing in at a real OpenID provider, and at one that answers wrongly on cue."""

import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.browser import Browser, link_for, new_user
from tests.support.engine import RefusedError, free_port
from tests.support.node import node
from tests.support.oauth import OAuthClient, knock
from tests.support.web import Answer

SECRET = "a secret: with + and %"
BUTTON = "Continue with single sign-on"


@pytest.fixture(scope="module")
def issuer(engine):
    port, callback = free_port(), engine.call("get_openid_provider")["redirectUri"]
    with node("openid-provider.mjs", port, callback, SECRET) as process:
        assert "listening\n" in process.stdout
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def arrive(engine, issuer):
    """Gives a new browser that has been to the provider as `login`."""
    engine.call("set_openid_provider", issuer=issuer, clientId="quayline", clientSecret=SECRET)

    def arrive(login, start="/sign-in"):
        browser = Browser(engine.url, issuer).open(start).press(BUTTON)
        return browser.press("Sign-in", login=login, password="any").press("Continue")

    return arrive


def test_a_link_ties_an_identity_to_a_user_who_can_then_connect_a_client(engine, arrive, audited):
    name, client = new_user(engine), OAuthClient(engine)
    assert arrive("first").status == 403
    assert f"Signed in as {name}" in arrive("first", link_for(engine, name)).open("/account").text
    code = arrive("first", client.request()).press("Allow").sent_to.params["code"]
    assert knock(engine, client.exchange(code).json()) == 200
    assert audited("type", "user", "method")[:3] == [
        ("SIGN_IN_FAILED", "(unknown)", "openid"),
        ("SIGN_IN_SET_UP", name, "openid"),
        ("SIGN_IN", name, "openid"),
    ]
    assert "Another user" in arrive("first", link_for(engine, new_user(engine))).text


def test_only_a_verified_address_claims_a_user_and_only_once(engine, arrive):
    name = new_user(engine, "lab@hospital.example")
    assert not arrive(f"second {name}").is_signed_in()
    assert f"Signed in as {name}" in arrive(f"third {name.upper()} verified").open("/account").text
    assert not arrive(f"fourth {name} verified").is_signed_in()


def test_no_claim_takes_over_a_user_with_a_password_or_a_plain_name(engine, browser, arrive):
    name = new_user(engine, "ward@hospital.example")
    browser.set_up(link_for(engine, name))
    for login in (f"fifth {name} verified", "admin admin verified", "admin"):
        assert not arrive(login).is_signed_in()


def test_the_command_checks_the_issuer_and_never_shows_the_secret(engine, browser, issuer):
    options = ("--issuer", issuer, "--client-id", "quayline", "--label", "<Hospital>")
    shown = engine.cli("openid", "set", *options, input=f"{SECRET}\n")
    assert f"{engine.url}/sign-in/openid/callback" in shown
    assert "Continue with <Hospital>" in browser.open("/sign-in").text
    assert SECRET not in shown + json.dumps([engine.audit(), engine.call("list_settings")])
    with pytest.raises(RefusedError, match="another issuer"):
        engine.call("set_openid_provider", issuer=f"{issuer}/", clientId="quayline")
    with pytest.raises(RefusedError, match="must start with https"):
        engine.call("set_openid_provider", issuer=issuer.replace("http", "ftp"), clientId="q")
    engine.call("remove_openid_provider")
    assert "Continue with" not in browser.open("/sign-in").text


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ({}, 200),
        ({"aud": "another-client"}, 403),
        ({"iss": "https://other.example"}, 403),
        ({"nonce": "another"}, 403),
        ({"exp": 1}, 403),
        ({"key": ec.generate_private_key(ec.SECP256R1())}, 403),
        ({"key": None, "algorithm": "none"}, 403),
        ({"state": "another"}, 403),
    ],
)
def test_only_a_sound_answer_signs_in(engine, browser, web, fault, status):
    key = ec.generate_private_key(ec.SECP256R1())
    paths = {"authorization_endpoint": "/ask", "token_endpoint": "/token", "jwks_uri": "/keys"}
    found = {"issuer": web.url} | {name: web.url + path for name, path in paths.items()}
    web.on("/.well-known/openid-configuration", Answer(body=found))
    public = jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True)
    web.on("/keys", Answer(body={"keys": [public]}))
    engine.call("set_openid_provider", issuer=web.url, clientId="quayline")
    asked = browser.open(link_for(engine, new_user(engine))).press(BUTTON).sent_to.params
    now = int(time.time())
    sound = {"iss": web.url, "sub": "s", "aud": "quayline", "iat": now, "exp": now + 60}
    claims = sound | {"nonce": asked["nonce"], "state": asked["state"]} | fault
    signing = claims.pop("key", key), claims.pop("algorithm", "ES256")
    web.on("/token", Answer(body={"id_token": jwt.encode(claims, *signing)}))
    assert browser.open(f"{asked['redirect_uri']}?code=c&state={claims['state']}").status == status
    assert browser.is_signed_in() == (status == 200)
