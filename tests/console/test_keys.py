"""What lets a browser call the API. None of this needs a built console."""

import pytest

from tests.support import calls
from tests.support.browser import PASSWORD, Browser, link_for, new_user, user_with_password
from tests.support.oauth import age


def key_of(browser):
    return {"X-Quayline-Key": browser.response.url.fragment.removeprefix("key=")}


@pytest.fixture
def signed_in(engine):
    return Browser(engine.url).set_up(link_for(engine, new_user(engine)))


def status(engine, http, headers):
    return http.post(f"{engine.url}/api/get_status", headers=headers).status_code


def test_a_call_needs_both_the_cookie_and_its_own_key(engine, signed_in):
    other = Browser(engine.url).set_up(link_for(engine, new_user(engine)))
    assert status(engine, signed_in.http, key_of(signed_in)) == 200
    assert status(engine, signed_in.http, {}) == 401
    assert status(engine, signed_in.http, key_of(other)) == 401
    assert status(engine, Browser().http, key_of(signed_in)) == 401
    assert signed_in.http.get(f"{engine.url}/session").json() is None


def test_a_page_on_another_port_or_site_is_refused_even_with_both(engine, signed_in):
    def from_origin(origin):
        return status(engine, signed_in.http, key_of(signed_in) | {"Origin": origin})

    assert from_origin(engine.url) == 200
    assert from_origin(f"http://127.0.0.1:{engine.port + 1}") == 401
    assert from_origin("https://a.example") == 403


def test_the_cookie_alone_leads_to_no_key(engine, signed_in):
    [key] = key_of(signed_in).values()
    for path in ("/", "/session", "/sign-in", "/sign-in?next=/", "/account"):
        answer = signed_in.http.get(engine.url + path)
        assert key not in f"{answer.headers} {answer.text}"


def test_a_sign_in_for_another_page_does_not_carry_the_key_there(engine):
    typed = {"name": user_with_password(engine), "password": PASSWORD}
    browser = Browser(engine.url).open("/account").press("Sign in", **typed)
    assert str(browser.response.url) == f"{engine.url}/account"


def test_polling_does_not_keep_a_session_alive_but_use_does(engine, signed_in):
    key, session = key_of(signed_in), f"{engine.url}/session"
    age(engine, "sessions", "used_at", 1000)
    assert signed_in.http.post(session, headers=key).json()["secondsLeft"] > 1500
    age(engine, "sessions", "used_at", 1000)
    assert status(engine, signed_in.http, key) == 200
    assert signed_in.http.get(session, headers=key).json()["secondsLeft"] < 801
    age(engine, "sessions", "used_at", 1000)
    assert status(engine, signed_in.http, key) == 401
    assert signed_in.http.post(session, headers=key).json() is None


def test_only_a_browser_gets_the_console_for_an_unknown_address(engine):
    for path in ("/.well-known/nothing", "/channels/a/edit"):
        assert calls.get(engine.url + path).status_code == 404
