"""What strangers can use up is bounded, and nothing that they send breaks a route."""

from contextlib import suppress
from urllib.parse import urlencode

from hypothesis import given, settings
from hypothesis import strategies as st

from quayline.access.allowances import Allowance, TooOftenError
from quayline.storage.configuration import Configuration
from quayline.storage.oauth import StoredCode
from tests.support.browser import Browser
from tests.support.oauth import OAuthClient, http
from tests.support.stores import data_folder


@given(st.lists(st.tuples(st.integers(0, 400), st.sampled_from("ab")), max_size=60))
def test_tries_are_bounded_and_no_refusal_outlasts_a_quarter_of_an_hour(attempts):
    now, granted = 0, {"a": [], "b": []}
    allowance = Allowance(3, clock=lambda: now)
    for pause, key in attempts:
        now += pause
        with suppress(TooOftenError):
            allowance.spend(key)
            granted[key].append(now)
        recent = [each for each in granted[key] if each > now - 900]
        assert 1 <= len(recent) <= 6  # the end of one window, and the start of the next
        assert recent[-1] == now or len(recent) >= 3


def test_a_flood_of_registrations_pushes_out_no_approved_client(tmp_path):
    rows = Configuration(data_folder(tmp_path)).accounts.oauth
    rows.put_client("approved", b"", most_unapproved=3)
    rows.add_code("digest", "approved", StoredCode("admin", "{}", 0))
    for name in "abcde":
        rows.put_client(name, b"", most_unapproved=3)
    assert [each for each in ("approved", *"abcde") if rows.client(each)] == ["approved", *"cde"]


def test_no_odd_value_is_a_server_error(engine):
    client, browser = OAuthClient(engine), Browser(engine.url).open("/sign-in")
    csrf = browser.page.forms[0].fields["csrf"]
    odd = st.binary(max_size=40) | st.sampled_from(["", "\0", "a://[", "x:y", "http://[::1]:0/"])
    keys = ["code", "request", "next", "state", "scope", "resource", "redirect_uri", "token"]

    @settings(max_examples=25)
    @given(st.dictionaries(st.sampled_from([*keys, "refresh_token", "client_id"]), odd))
    def send(values):
        usual = {"csrf": csrf, "client_id": client.id, "grant_type": "refresh_token"}
        encoded = urlencode(usual | values)
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        for path in ("/set-up", "/consent", "/sign-out", "/token", "/revoke"):
            sent = browser.http.post(engine.url + path, content=encoded, headers=form)
            assert sent.status_code < 500
        asked = http.get(f"{client.request()}&{encoded}")
        assert asked.status_code < 500
        assert "server_error" not in asked.text

    send()
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    assert http.post(f"{engine.url}/token", content=b"junk", headers=multipart).status_code == 400
