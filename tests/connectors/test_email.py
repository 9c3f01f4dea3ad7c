import email
import email.policy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.connections.base import AwayError, RefusedError
from quayline.connections.tls import ListenerTls
from quayline.connectors.base import Delivered, Rejected
from quayline.connectors.email.composing import Attachment, Letter
from quayline.connectors.email.mailboxes import Mailbox
from quayline.connectors.email.smtp import SmtpSettings
from quayline.errors import InvalidError
from quayline.validation import validate
from tests.support.certificates import Authority
from tests.support.channels import channel, destination
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission
from tests.support.mail import MailServer
from tests.support.peers import send
from tests.support.sending import SERVICES, destination_settings, opened, send_one

pytestmark = pytest.mark.anyio
AUTHORITY = Authority()


@pytest.fixture
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture
def server():
    with MailServer() as serving:
        yield serving


def to(server, **keys):
    addresses = {"from": "Quayline <engine@example.org>", "to": ["lab@example.org"]}
    return {"type": "email", "port": server.port, **addresses, **keys}


def context():
    return validate(ListenerTls, AUTHORITY.issue().settings).context()


async def failure_of(keys):
    with pytest.raises(AwayError) as raised:
        await destination_settings(keys).test(SERVICES, write=False)
    assert raised.value.remedy
    return raised.value


def test_a_channel_fills_in_the_tags_and_attaches_the_message_unchanged(engine, server):
    engine.save({"kind": "variable", "id": "team", "type": "text", "value": "a@x.org; B <b@x.org>"})
    keys = {
        "subject": "For {PID-5.1}",
        "body": "Id {MSH-10}\n.\nEnd",
        "attachment": "{PID-5.1}.hl7",
    }
    feed = channel(destination(to(server, to=["{v:team}", "ward-{PID-3.1}@x.org"], **keys)))
    engine.deploy(feed)
    send(feed, message := admission("m1", "Müller/Ng"))
    (mail,) = eventually(lambda: server.mails)
    assert server.envelopes[0].rcpt_tos == ["a@x.org", "b@x.org", "ward-7@x.org"]
    assert mail["Subject"] == "For Müller/Ng"
    assert mail.get_body().get_content().splitlines() == ["Id m1", ".", "End"]
    (part,) = mail.iter_attachments()
    assert (part.get_filename(), part.get_content()) == ("Müller_Ng.hl7", message)


async def test_by_default_text_is_the_body_and_other_data_is_attached(server):
    async with opened(to(server)) as send:
        assert await send(b"one\rtwo", "text") == Delivered(b"250 queued")
        await send(b"\x00\xff", "binary")
    assert server.mails[0].get_content().splitlines() == ["one", "two"]
    assert next(server.mails[1].iter_attachments()).get_content() == b"\x00\xff"


@pytest.mark.parametrize(
    "value",
    [
        "a@x.org,b@x.org",
        "a@x.org;b@x.org",
        "a@x.org\r\nBcc: b@x.org",
        "A <b@x.org>",
        "b%y.org@x.org",
    ],
)
@pytest.mark.parametrize("tag", ["{id}", "{s[raw]:id}"])
async def test_a_value_cannot_add_a_recipient(server, tag, value):
    with pytest.raises(InvalidError, match="one address"):
        await send_one(to(server, to=[tag]), b"x", "text", {"id": value})
    assert not server.envelopes


_PIECES = ["\r", "\n", "\r\n\r\n", "Bcc: b@x.org", "=?utf-8?q?=0D=0A?=", "é", '"', ";", "x" * 90]


@given(st.lists(st.sampled_from([*_PIECES, "\x85", "\u2028", "\x00", " ", "--=1"])).map("".join))
def test_no_text_leaves_its_header_or_part(text):
    box = Mailbox("", "a@x.org")
    data = Letter(box, [box], text, text, "1", 0, Attachment(f"a{text}", b"data")).to_bytes()
    mail = email.message_from_bytes(data, policy=email.policy.default)
    usual = "Content-Type MIME-Version From To Subject Date Message-ID Auto-Submitted"
    assert mail.keys() == usual.split()
    _, attached = mail.iter_parts()
    assert attached.get_content() == b"data"
    assert not {"\r", "\n"} & {*mail["Subject"], *attached.get_filename()}
    assert max(map(len, data.splitlines())) <= 998  # RFC 5322, 2.1.1


async def test_4xx_is_an_outage_5xx_a_rejection_and_a_repeat_keeps_its_id(server):
    server.data_replies = ["451 Okafor is greylisted", "554 Okafor looks like spam"]
    async with opened(to(server)) as send:
        with pytest.raises(AwayError, match="451") as raised:
            await send(b"x")
        assert "Okafor" not in str(raised.value)
        assert await send(b"x") == Rejected(b"554 Okafor looks like spam", error_code="554")
        await send(b"x")
        await send(b"x")
    assert server.mails[0]["Message-ID"] == server.mails[1]["Message-ID"]


async def test_a_message_goes_to_all_or_none_but_an_alert_to_whoever_can_be_reached(server):
    server.recipient_replies = {"gone@x.org": "550 no such user"}
    both = ["gone@x.org", "lab@x.org"]
    assert (await send_one(to(server, to=both), b"x")).error_code == "550"
    assert not server.envelopes
    smtp = validate(SmtpSettings, {"port": server.port, "from": "engine@x.org"})
    with pytest.raises(RefusedError, match="550"):
        await smtp.send_text(both, "Queue is deep", "Have a look.")
    assert [each.rcpt_tos for each in server.envelopes] == [["lab@x.org"]]
    assert server.mails[0]["Subject"] == "Queue is deep"


@pytest.mark.parametrize(
    ("keys", "reached"),
    [
        ({"host": "smtp.example.org"}, ("startTls", 587)),
        ({"host": "smtp.example.org", "port": 25}, ("startTls", 25)),
        ({"host": "smtp.example.org", "port": 465}, ("tls", 465)),
        ({"host": "smtp.example.org", "security": "none"}, ("none", 25)),
        ({}, ("none", 25)),
    ],
)
def test_another_machine_needs_tls_unless_the_user_says_otherwise(keys, reached):
    smtp = validate(SmtpSettings, {"from": "a@x.org", **keys})
    assert (smtp.security_in_force, smtp.port_in_force) == reached


@pytest.mark.parametrize(("security", "option"), [("startTls", "start_tls"), ("tls", "tls")])
async def test_the_servers_certificate_is_verified(security, option):
    with MailServer(**{option: context()}) as server:
        failure = await failure_of(to(server, security=security))
        assert (failure.stage, failure.cause) == ("tls", "the server's certificate is not trusted")
        await send_one(to(server, security=security, tls={"ca": AUTHORITY.certificate}), b"x")
        assert len(server.envelopes) == 1


async def test_a_server_without_starttls_gets_nothing(server):
    failure = await failure_of(to(server, security="startTls"))
    assert (failure.stage, failure.cause) == ("tls", "the mail server does not offer STARTTLS")


async def test_a_wrong_or_missing_password_holds_the_queue():
    with MailServer(start_tls=context(), signs_in=True) as server:
        keys = to(server, tls={"ca": AUTHORITY.certificate})
        with pytest.raises(AwayError, match="sign in"):
            await send_one(keys, b"x")
        keys["username"] = server.username
        assert (await failure_of(keys)).stage == "settings"
        assert (await failure_of(keys | {"password": "wrong"})).stage == "signIn"
        assert isinstance(await send_one(keys | {"password": server.password}, b"x"), Delivered)


async def test_a_refused_connection_says_so(server):
    failure = await failure_of(to(server, port=free_port()))
    assert (failure.stage, failure.cause) == ("connect", "cannot connect: connection refused")
