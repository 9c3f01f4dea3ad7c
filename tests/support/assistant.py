"""The official MCP client over HTTP, with every byte that the server sends recorded."""

import base64
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress

from anyio.from_thread import start_blocking_portal
from mcp import Client, types
from mcp.client.oauth import BearerAuth

SWITCH = "mcp.returnMessageContent"


@contextmanager
def setting(engine, key, value):
    """Changes a setting of a shared engine for a while."""
    before = engine.call("list_settings")["settings"][key]
    engine.set(key, value)
    try:
        yield
    finally:
        engine.set(key, before)


def saved(engine, document):
    engine.save(document)
    return document["id"]


def add_by_hand(engine, channel_id, data, format_name=None):
    """Adds a sample of origin console."""
    content = base64.b64encode(data).decode()
    added = engine.call("add_sample", channelId=channel_id, content=content, format=format_name)
    return added["sampleId"]


def traces(marker, data):
    """The spellings of a marker that the bytes hold: plain, hexadecimal, UTF-16 or Base64."""
    plain = marker.encode()
    shifted = [base64.b64encode(bytes(shift) + plain)[4:-4] for shift in range(3)]
    escaped = "".join(f"\\u{ord(each):04x}" for each in marker).encode()
    spellings = [plain, plain.hex().encode(), marker.encode("utf-16-le"), escaped, *shifted]
    lowered = bytes(data).lower()
    return [each for each in spellings if each.lower() in lowered]


class Wiretap:
    def __init__(self, port):
        self.from_server = bytearray()
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/mcp"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(self._target)
                for pipe in ((client, server, bytearray()), (server, client, self.from_server)):
                    threading.Thread(target=self._copy, args=pipe, daemon=True).start()

    @staticmethod
    def _copy(source, sink, record):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                record += data
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
        source.close()


class Assistant:
    """`person` is what the person answers to a question: True, False, or a function of its text."""

    def __init__(self, engine, token=None, person=True, mode="auto", name="test-assistant"):
        self.person = person
        self.questions = []
        self._stack = ExitStack()
        self._addressed = {"engineId": engine.id_at_hub} if engine.hub else {}
        self.wiretap = Wiretap((engine.hub or engine).port)
        self._stack.callback(self.wiretap.close)
        self._client = Client(
            self.wiretap.url,
            auth=BearerAuth(token or engine.token()),
            mode=mode,
            elicitation_callback=None if person is None else self._ask_person,
            client_info=types.Implementation(name=name, version="1"),
        )

    def __enter__(self):
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._stack.enter_context(self._portal.wrap_async_context_manager(self._client))
        return self

    def __exit__(self, *_):
        self._stack.close()

    async def _ask_person(self, context, params):
        self.questions.append(params.message)
        if self.person(params.message) if callable(self.person) else self.person:
            return types.ElicitResult(action="accept", content={"confirm": True})
        return types.ElicitResult(action="decline")

    def ask(self, method, *arguments):
        if method in ("call_tool", "get_prompt") and self._addressed:
            arguments = (arguments[0], arguments[1] | self._addressed)
        return self._portal.call(getattr(self._client, method), *arguments)

    def instructions(self):
        return self._client.instructions

    def tools(self):
        """Those of the engine, also through a Hub."""
        listed = self.ask("list_tools").tools
        return [each for each in listed if not (self._addressed and each.name == "list_engines")]

    def attempt(self, tool, /, **arguments):
        return self.ask("call_tool", tool, arguments)

    def call(self, tool, /, **arguments):
        result = self.attempt(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self.attempt(tool, **arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text

    def revision(self, channel_id):
        return self.call("get_object", kind="channel", id=channel_id)["revision"]

    def push(self, channel_id, body, format_name="hl7"):
        text = body.decode() if isinstance(body, bytes) else body
        sample = {"description": "invented", "format": format_name, "body": text}
        revision = self.revision(channel_id)
        return self.call("push_sample", channelId=channel_id, revision=revision, **sample)[
            "sampleId"
        ]

    def run(self, channel_id, sample_id):
        """Every step of a test run, taking the first way at each split."""
        steps = [self.call("test_step", channelId=channel_id, sampleId=sample_id)]
        while not steps[-1]["ended"]:
            if steps[-1]["status"] == "running":
                steps[-1] = self.call("get_test_result")
            else:
                steps.append(self.call("test_step", next=steps[-1]["nextNodes"][0]))
        return steps
