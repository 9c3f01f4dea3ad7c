"""Set-up links, passwords, authenticator codes and sessions, as a browser meets them."""

import base64
import hmac
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

from tests.support.browser import PASSWORD, Browser, link_for, new_user, user_with_password
from tests.support.engine import Engine, eventually
from tests.support.oauth import OAuthClient, age, http, knock

OTHER = "quite another pass phrase"
WRONG = "The name, password or code is wrong."


def code_at(key, step):
    """RFC 4226, 5.3."""
    mac = hmac.digest(base64.b32decode(key.replace(" ", "")), step.to_bytes(8), "sha1")
    return f"{(int.from_bytes(mac[mac[-1] & 15 :][:4]) & 0x7FFFFFFF) % 10**6:06}"


def enrol(browser):
    key = browser.open("/account/authenticator").page.get_element_by_id("key").text
    step = int(time.time()) // 30
    assert browser.press("Add app", password=PASSWORD, code=code_at(key, step)).path == "/account"
    return key, step


def test_only_the_first_start_prints_a_link_and_there_is_no_default_password(own_engine):
    link = eventually(lambda: re.search(r"http\S+/set-up\S+", own_engine.log))[0]
    browser = Browser(own_engine.url)
    assert [browser.sign_in("admin", each).status for each in ("", "admin")] == [403, 403]
    assert "Signed in as admin" in browser.set_up(link).open("/account").text
    own_engine.stop()
    assert own_engine.cli("user", "link", "admin").startswith("/set-up?code=")
    own_engine.start()
    eventually(lambda: own_engine.log.count("Quayline is running"), 2)
    assert browser.is_signed_in()
    assert own_engine.log.count("/set-up") == 1


def test_a_link_works_once_and_looking_at_it_does_not_count(engine, browser, audited):
    name = new_user(engine)
    link = engine.cli("user", "link", name).strip()
    late = Browser(engine.url).open(link)
    assert browser.set_up(link).is_signed_in()
    assert "has been used" in late.press("Set password", new=OTHER, again=OTHER).text
    assert late.sign_in(name).is_signed_in()
    assert audited("type", "user", "method") == [
        ("SIGN_IN_SET_UP", name, "password"),
        ("SIGN_IN", name, "link"),
        ("SIGN_IN", name, "password"),
    ]


def test_a_link_ends_with_the_next_one_or_after_a_day(engine, browser):
    name = new_user(engine)
    first, second = link_for(engine, name), link_for(engine, name)
    assert [browser.open(each).status for each in (first, second)] == [400, 200]
    age(engine, "set_up_links", "expires_at", 24 * 3600)
    assert browser.open(second).status == 400


def test_a_new_link_recovers_an_account_and_shuts_out_whoever_had_it(engine, browser, user):
    tokens = OAuthClient(engine).connect(user)
    enrol(browser.sign_in(user))
    Browser(engine.url).set_up(link_for(engine, user), OTHER)
    assert not browser.is_signed_in()
    assert knock(engine, tokens) == 401
    assert browser.sign_in(user).status == 403
    assert browser.sign_in(user, OTHER).is_signed_in()


@pytest.mark.parametrize(
    ("new", "again", "told"),
    [
        ("short one", "short one", "12 to 256 characters"),
        ("password1234", "password1234", "too easy"),
        ("a" * 20, "a" * 20, "too easy"),
        (PASSWORD, OTHER, "differ"),
    ],
)
def test_a_poor_password_is_refused_and_the_link_still_works(engine, browser, new, again, told):
    browser.open(link_for(engine, new_user(engine)))
    assert told in browser.press("Set password", new=new, again=again).text
    assert browser.press("Set password", new=PASSWORD, again=PASSWORD).is_signed_in()


def test_a_name_and_password_count_as_people_type_them(engine, browser):
    name = new_user(engine)
    Browser(engine.url).set_up(link_for(engine, name), "cr\u00e8me on the harbour")
    assert browser.sign_in(f" {name.upper()} ", "cre\u0300me on the harbour").is_signed_in()


def test_a_failure_tells_nobody_who_exists_and_records_no_typed_text(browser, user, audited):
    assert WRONG in browser.sign_in(user, OTHER).text
    assert WRONG in browser.sign_in(PASSWORD, OTHER).text
    assert audited("type", "user") == [("SIGN_IN_FAILED", user), ("SIGN_IN_FAILED", "(unknown)")]


def test_no_secret_is_stored_as_it_is(engine, browser):
    link = link_for(engine, name := new_user(engine))
    browser.set_up(link)
    client = OAuthClient(engine, token_endpoint_auth_method="client_secret_post")
    secret = client.registered["client_secret"]
    tokens = client.exchange(code := client.code(name), client_secret=secret).json()
    key = enrol(browser)[0].replace(" ", "")
    secrets = [PASSWORD, key, link.partition("=")[2], *browser.http.cookies.values(), secret, code]
    secrets += [tokens["access_token"], *tokens["refresh_token"].split(".")]
    stored = b"".join(each.read_bytes() for each in engine.data.rglob("*") if each.is_file())
    assert b"$argon2id$" in stored
    assert [each for each in secrets if each.encode() in stored + engine.log.encode()] == []


def test_guesses_stop_at_five_but_cannot_shut_the_user_out(engine, browser, user):
    browser.sign_in(user).press("Sign out")
    strangers = [Browser(engine.url) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda each: each.sign_in(user, OTHER).status, strangers)
    assert sorted(statuses) == [403] * 5 + [429] * 3
    assert "try again in 15 minutes" in strangers[0].sign_in(user.upper()).text
    assert browser.sign_in(user).is_signed_in()
    assert strangers[0].sign_in(user_with_password(engine)).is_signed_in()
    assert strangers[1].set_up(link_for(engine, user)).is_signed_in()


def test_a_code_is_needed_once_enrolled_and_counts_once(engine, browser, user, audited):
    key, step = enrol(browser.sign_in(user))
    other = Browser(engine.url)
    for code in ("", code_at(key, step), code_at(key, step + 5)):
        assert other.sign_in(user, code=code).status == 403
    fresh = code_at(key, step + 1)
    assert other.sign_in(user, code=f"{fresh[:3]} {fresh[3:]}").is_signed_in()
    assert Browser(engine.url).sign_in(user, code=fresh).status == 403
    assert ("TOTP_ADDED", None) in audited("type", "method")
    assert ("SIGN_IN", "password+totp") in audited("type", "method")


def test_adding_or_removing_an_app_takes_the_password_and_a_code(engine, browser, user):
    browser.sign_in(user).open("/account/authenticator")
    key, step = browser.page.get_element_by_id("key").text, int(time.time()) // 30
    assert browser.press("Add app", password=PASSWORD, code="١٢٣").status == 400
    assert browser.press("Add app", password=OTHER, code=code_at(key, step)).status == 403
    assert browser.press("Add app", password=PASSWORD, code=code_at(key, step)).status == 200
    assert (
        browser.open("/account/authenticator").press("Remove app", password=PASSWORD).status == 403
    )
    browser.press("Remove app", password=PASSWORD, code=code_at(key, step + 1))
    assert Browser(engine.url).sign_in(user).is_signed_in()


def test_changing_the_password_signs_out_other_browsers(engine, browser, user):
    other = Browser(engine.url).sign_in(user)
    browser.sign_in(user).open("/account/password")
    assert WRONG in browser.press("Change password", password=OTHER, new=OTHER, again=OTHER).text
    browser.press("Change password", password=PASSWORD, new=OTHER, again=OTHER)
    assert (browser.is_signed_in(), other.is_signed_in()) == (True, False)
    assert [other.sign_in(user, each).status for each in (PASSWORD, OTHER)] == [403, 200]


def test_a_cookie_is_worth_nothing_before_sign_in_or_after_sign_out(engine, browser, user, audited):
    before = dict(browser.open("/sign-in").http.cookies)
    during = dict(browser.sign_in(user).http.cookies)

    def opens(cookies):
        copy = Browser(engine.url)
        copy.http.cookies = cookies
        return copy.is_signed_in()

    assert (opens(before), opens(during)) == (False, True)
    browser.press("Sign out")
    assert not opens(during)
    assert audited("type", "user")[-1] == ("SIGN_OUT", user)


@pytest.mark.parametrize(("column", "seconds"), [("used_at", 1800), ("created_at", 12 * 3600)])
def test_a_session_ends_when_idle_and_when_old(engine, browser, user, column, seconds):
    browser.sign_in(user)
    age(engine, "sessions", column, seconds - 60)
    assert browser.is_signed_in()
    age(engine, "sessions", column, seconds)
    assert not browser.is_signed_in()


def test_a_removed_user_is_signed_out_even_if_the_name_comes_back(engine, browser, user):
    browser.sign_in(user)
    engine.call("remove_user", name=user)
    new_user(engine, user)
    assert not browser.is_signed_in()
    assert browser.sign_in(user).status == 403


def test_a_form_counts_only_from_our_own_page(engine, browser, user):
    theirs = Browser(engine.url).open("/sign-in").page.forms[0].fields["csrf"]
    browser.sign_in(user)
    for forged in ({"csrf": ""}, {"csrf": theirs}, {"headers": {"Origin": "http://127.0.0.1:1"}}):
        assert browser.open("/account").press("Sign out", **forged).status == 403
    assert browser.is_signed_in()
    typed = {"name": user, "password": PASSWORD, "csrf": theirs}
    assert Browser().http.post(f"{engine.url}/sign-in", data=typed).status_code == 403


def test_signing_in_leads_to_no_other_site(engine, browser, user):
    for wanted in ("https://a.example/", "//a.example", "/\\a.example", "/\t/a.example"):
        browser.open("/sign-in").press("Sign in", name=user, password=PASSWORD, next=wanted)
        assert browser.response.url.copy_with(fragment=None) == f"{engine.url}/"


def test_a_page_keeps_typed_text_as_text_and_cannot_be_framed(browser):
    typed = '"><script>alert(1)</script>'
    assert browser.sign_in(typed).page.forms[0].fields["name"] == typed
    assert not browser.page.xpath("//script")
    policy = browser.response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy


def test_a_large_form_and_a_foreign_host_are_refused(engine, browser):
    assert "larger than 16,384 bytes" in browser.sign_in("x" * 20_000).text
    for path in ("/sign-in", "/.well-known/oauth-authorization-server"):
        assert http.get(engine.url + path, headers={"Host": "a.example"}).status_code == 421


def test_nobody_signs_in_unrecorded(engine, user):
    with closing(apsw.Connection(str(engine.data / "audit.db"))) as audit:
        audit.execute("BEGIN IMMEDIATE")
        refused = Browser(engine.url).sign_in(user)
    assert refused.status == 503
    assert not refused.is_signed_in()


def test_behind_a_proxy_cookies_are_secure_and_addresses_public(tmp_path):
    public = "https://quayline.example"
    engine = Engine(tmp_path)
    engine.launch(options=["--public-url", public])
    try:
        eventually(engine.health, seconds=60)
        cookie = http.get(f"{engine.url}/sign-in").headers["Set-Cookie"]
        resource = http.get(f"{engine.url}/.well-known/oauth-protected-resource/mcp").json()
    finally:
        engine.stop()
    assert cookie.startswith("__Host-")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
    assert (resource["resource"], resource["authorization_servers"]) == (f"{public}/mcp", [public])
