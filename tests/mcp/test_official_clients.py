"""Each official client signs in through OAuth, gets a deploy confirmed and runs a sample."""

import json

import anyio
import pytest
from mcp import Client, types
from mcp.client.oauth import BrowserAuth

from tests.support.assistant import saved
from tests.support.browser import Browser, user_with_password
from tests.support.channels import channel, destination, mapping
from tests.support.node import node
from tests.support.oauth import age, http

ADMISSION = "MSH|^~\\&|A|B|C|D|20260101||ADT^A01|1|P|2.5\rPID|1||1||Invented^Name\r"


@pytest.fixture
def work(engine, assistant):
    channel_id = saved(engine, channel(mapping("message.setValue('PID-8', 'U')"), destination()))
    return user_with_password(engine), channel_id, assistant.push(channel_id, ADMISSION)


def assert_done(engine, user, channel_id, questions, end_reason):
    assert [channel_id in each for each in questions] == [True]
    assert engine.status(channel_id)["state"] == "started"
    assert end_reason == "destination"
    (connected,) = [each for each in engine.call("list_tokens")["tokens"] if each["user"] == user]
    calls = [each for each in engine.audit() if each["user"] == user and "tool" in each]
    assert {each["token"] for each in calls} == {connected["id"]}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_python_client(engine, work, mode):
    user, channel_id, sample_id = work
    questions, opened = [], []

    def at_the_browser(url):
        opened.append(url)
        request = http.get(url).headers["location"]
        http.get(Browser(engine.url).approve(request, user))

    async def say_yes(context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"confirm": True})

    async def assist():
        auth = BrowserAuth(
            "Python client", open_url=lambda url: anyio.to_thread.run_sync(at_the_browser, url)
        )
        options = {"auth": auth, "mode": mode, "elicitation_callback": say_yes}
        async with Client(f"{engine.url}/mcp", **options) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content[0].text
                return result.structured_content

            await call("control_channel", channelId=channel_id, action="deploy")
            step = await call("test_step", channelId=channel_id, sampleId=sample_id)
            age(engine, "oauth_approvals", "access_expires_at", 3600)  # so it must refresh
            while not step["ended"]:
                step = await call("get_test_result" if step["status"] == "running" else "test_step")
            return step["endReason"]

    assert_done(engine, user, channel_id, questions, anyio.run(assist))
    assert len(opened) == 1


@pytest.mark.parametrize(("mode", "year"), [("auto", "2026"), ("legacy", "2025")])
def test_the_typescript_client(engine, work, mode, year):
    user, channel_id, sample_id = work
    with node("client.mjs", f"{engine.url}/mcp", mode, channel_id, sample_id) as client:
        sent_back_to = Browser(engine.url).approve(client.stdout.readline().strip(), user)
        print(sent_back_to, file=client.stdin, flush=True)
        told = json.loads(client.stdout.readline())
    assert told["protocol"].startswith(year)
    assert_done(engine, user, channel_id, told["questions"], told["endReason"])
