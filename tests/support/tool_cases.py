"""Calls of every tool on a `Clinic`, with what the manual promises of each.

These expectations are written by hand. Reading them from the declarations would prove nothing.
"""

from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tests.support import clinic as planted
from tests.support.assistant import add_by_hand
from tests.support.channels import channel
from tests.support.clinic import MARKERS
from tests.support.hl7 import admission
from tests.support.objects import text

ALWAYS, WHILE_ON, NEVER = "always", "while on", "never"
ARGUMENT = "Zq7c1e94b02d6fa358"
"""Stands for a patient's name that an assistant has put where it does not belong."""


@dataclass(frozen=True)
class Case:
    tool: str
    needs: str
    """The access, and the right in the zone or `administrator`, if any."""
    audited_first: str
    arguments: Callable = lambda _: {}
    """From a clinic. It makes anew whatever the call uses up."""
    shows: str = ""
    """The places whose markers come back while the switch is on: these, and no others."""
    reads: str = ""
    """The `kind` of its CONTENT_READ while the switch is on."""
    is_refused_while_off: bool = False
    is_confirmed: bool = False
    run: tuple[str, int] | None = None
    """A test run must be open: of this sample, and after so many steps."""

    def __str__(self):
        return f"{self.tool}-{[each for each in CASES if each.tool == self.tool].index(self)}"

    def open_run(self, clinic, assistant):
        if self.tool == "test_step" or self.run:
            assistant.call("clear_test_session")
        if self.run:
            sample, steps = self.run
            assistant.call("test_step", channelId=clinic.feed, sampleId=clinic.samples[sample])
            for _ in range(steps - 1):
                assistant.call("test_step")


def outcome_of(result):
    return result.content[0].text.partition(":")[0] if result.is_error else "ok"


def spoiled_calls(clinic, assistant):
    """For each tool: a sound call with an unknown argument, and with each argument made wrong."""
    first_cases = {case.tool: case for case in reversed(CASES)}
    for tool in assistant.tools():
        case = first_cases[tool.name]
        case.open_run(clinic, assistant)
        sound = case.arguments(clinic)
        yield tool.name, sound | {ARGUMENT: ARGUMENT}
        for name in tool.input_schema["properties"]:
            for value in (ARGUMENT, [{ARGUMENT: ARGUMENT}], *[10**30] * (name == "part")):
                yield tool.name, sound | {name: value}
    yield ARGUMENT, {}


@contextmanager
def audit_refusing(engine, entry_type=""):
    """Meanwhile, no entry of this type can be written."""
    is_refused = f"entry LIKE '%{entry_type}%'"
    if engine.database:
        do = f"ALTER TABLE audit ADD CONSTRAINT failing CHECK (NOT {is_refused}) NOT VALID"
        undo = "ALTER TABLE audit DROP CONSTRAINT failing"
    else:
        do = f"""CREATE TRIGGER failing BEFORE INSERT ON audit WHEN new.{is_refused}
            BEGIN SELECT raise(ABORT, 'failing'); END"""
        undo = "DROP TRIGGER failing"
    with closing(engine.store.open("audit")) as database:
        database.run(do)
        try:
            yield
        finally:
            database.run(undo)


def _given(**arguments):
    return lambda _: arguments


def _on(channel_name="feed", **arguments):
    return lambda clinic: {"channelId": getattr(clinic, channel_name), **arguments}


def _object(kind, name):
    return lambda clinic: {"kind": kind, "id": getattr(clinic, name)}


def _sample(name):
    return lambda clinic: {"channelId": clinic.feed, "sampleId": clinic.samples[name]}


def _connection(target, name):
    return lambda clinic: {"target": target, "connectionId": getattr(clinic, name)}


def _patch(clinic):
    patch = [{"op": "add", "path": "/description", "value": "Admissions"}]
    revision = clinic.revision("channel", clinic.feed)
    return {"kind": "channel", "id": clinic.feed, "patch": patch, "revision": revision}


def _restore(clinic):
    newest, *_, oldest = clinic.revisions("variable", clinic.changed_text)
    return {"kind": "variable", "id": clinic.changed_text, "restore": oldest, "revision": newest}


def _spare_object(clinic):
    return {"kind": "variable", "id": clinic.save(text(MARKERS["text"]))}


def _new_sample(clinic):
    sample = {"description": "Invented", "format": "hl7", "body": admission("1").decode()}
    revision = clinic.revision("channel", clinic.orders)
    return {"channelId": clinic.orders, "revision": revision, **sample}


def _spare_sample(clinic):
    sample_id = add_by_hand(clinic.engine, clinic.orders, admission("1", MARKERS["sample"]))
    revision = clinic.revision("channel", clinic.orders)
    return {"channelId": clinic.orders, "sampleId": sample_id, "revision": revision}


def _reading(tool, arguments, shows, reads, **keys):
    return Case(tool, "read view", WHILE_ON, arguments, shows, reads, **keys)


def _search(shows="", **search):
    reads = "search" if shows else ""
    return _reading("search_messages", _on(**search), shows, reads, is_refused_while_off=True)


def _error(message_id, shows, channel_name="feed"):
    return _reading("get_message_error", _on(channel_name, messageId=message_id), shows, "error")


def _content(message_id, which, shows, channel_name="feed", **more):
    arguments = _on(channel_name, messageId=message_id, which=which, **more)
    keys = {"shows": shows, "reads": which, "is_refused_while_off": True}
    return Case("get_message_content", "read view", ALWAYS, arguments, **keys)


def _step(arguments=lambda _: {}, **keys):
    return Case("test_step", "full edit", ALWAYS, arguments, reads="testStep", **keys)


def _probe(arguments, **keys):
    return Case("test_connection", "manage manage", ALWAYS, arguments, **keys)


def _resolve(arguments, **keys):
    return Case("resolve_errors", "manage manage", ALWAYS, arguments, **keys)


_SEARCHED = MARKERS["searched"]
_OBJECTS = [
    Case("list_objects", "read", NEVER),
    Case("get_schema", "read", NEVER, _given(kind="channel")),
    *(
        Case(tool, "read view", NEVER, _object(kind, name))
        for tool in ("get_object", "list_revisions")
        for kind, name in [
            ("channel", "feed"),
            ("variable", "password"),
            ("connection", "service"),
            ("alert", "alert"),
        ]
    ),
    Case("get_object", "read view", NEVER, _object("variable", "text"), "text", "variable"),
    Case("get_object", "read view", NEVER, _object("variable", "table"), "table", "variable"),
    Case("list_revisions", "read view", NEVER, _object("variable", "changed_text")),
    Case("save_object", "full edit", ALWAYS, _patch),
    Case("save_object", "full edit", ALWAYS, lambda it: {"object": channel(zone=it.zone)}),
    Case("restore_revision", "full edit", ALWAYS, _restore),
    Case("delete_object", "full edit", ALWAYS, _spare_object, is_confirmed=True),
    Case("get_status", "read view", NEVER, _on()),
    Case("get_status", "read", NEVER),
    Case("control_channel", "manage manage", ALWAYS, _on("files", action="retry", nodeId="stuck")),
    Case("control_channel", "full edit", ALWAYS, _on("files", action="deploy"), is_confirmed=True),
]
_MESSAGES = [
    _reading("read_channel_log", _on(), "log scheduledError", "channelLog"),
    Case("read_engine_log", "read administrator", WHILE_ON, reads="engineLog"),
    _reading("read_channel_cache", _on(), "declaredValue cacheKey cacheValue", "channelCache"),
    Case(
        "read_shared_cache",
        "read",
        WHILE_ON,
        shows="namespace sharedKey sharedValue",
        reads="sharedCache",
    ),
    _reading("search_messages", _on(), "body patient unparsed edit spawned", "search"),
    _search("body patient", errorText=MARKERS["thrown"]),
    _search("edit patient", nodeConditions=[{"path": "PID-5.1", "equals": MARKERS["edit"]}]),
    *(_search(**{name: _SEARCHED}) for name in ("patient", "value", "text")),
    *(
        _reading("get_message_history", _on(name, messageId="1"), shows, "metadata")
        for name, shows in [("files", "fileName"), ("orders", "query header")]
    ),
    _error(planted.THROWS, "thrown errorName"),
    _error(planted.FLAGS, "flagged"),
    _error(planted.QUERIES, "databaseError"),
    _error(planted.CALLS, "lookupRefusal"),
    _error(planted.REJECTED, "nackText nackCode"),
    _error(planted.UNPARSED, "unparsed"),
    _error("1", "httpRefusal", "files"),
    _content(planted.FINE, "message", "body patient sent lookupAnswer"),
    _content(planted.FINE, "response", "ackText"),
    _content(planted.EDITED, "source", "beforeEdit"),
    _content(planted.EDITED, "message", "edit patient"),
    _content(planted.SPAWNED, "message", "spawned patient"),
    _content("1", "source", "fileBody pathValue", "files", encoding="base64"),
    _resolve(_on(action="resubmit", errorKind="flagged"), is_confirmed=True),
    _resolve(_on(action="discard", errorText=_SEARCHED, dryRun=True), is_refused_while_off=True),
]
_SAMPLES = [
    Case("list_samples", "read view", NEVER, _on()),
    Case("get_sample", "read view", ALWAYS, _sample("fine"), reads="sample"),
    Case("get_sample", "read view", ALWAYS, _sample("real"), "sample patient", "sample", True),
    Case("push_sample", "full edit", ALWAYS, _new_sample),
    Case("delete_sample", "full edit", ALWAYS, _spare_sample, is_confirmed=True),
    _step(_sample("real"), shows="sample patient", is_refused_while_off=True),
    _step(run=("fine", 1), shows="log sent lookupAnswer"),
    _step(run=("spawns", 1), shows="spawned"),
    Case(
        "get_test_result",
        "full edit",
        WHILE_ON,
        shows="thrown errorName",
        reads="testStep",
        run=("throws", 2),
    ),
    Case(
        "verify_channel",
        "full edit",
        ALWAYS,
        _on(),
        shows="sample patient log thrown errorName spawned",
        reads="verification",
    ),
    Case("clear_test_session", "full", ALWAYS, run=("fine", 1)),
    Case("replay_channel", "full edit", ALWAYS, _on("orders"), "sent", "replay", True),
]
_CONNECTION_TESTS = [
    _probe(_connection("database", "database")),
    _probe(_connection("web_service", "service")),
    _probe(_on("files", target="channel_source_archive", writeTestFile=True)),
    _probe(
        _on("files", target="channel_destination", nodeId="filed"),
        shows="text",
        reads="resolvedPath",
        is_refused_while_off=True,
    ),
]
_CHECKS_AND_HELP = [
    Case("validate_expression", "read", NEVER, _given(kind="cron", expression="0 0 2 * * ?")),
    Case("validate_node_path", "read", NEVER, _given(format="json", message="{}", path="/a")),
    Case("check_script_syntax", "full", NEVER, _given(script="return 1;")),
    Case("generate_sample", "read", NEVER, _given(messageType="ADT^A01")),
    Case("describe_hl7", "read", NEVER, _given(path="PID-5")),
    Case("get_code_wizard_reference", "read", NEVER, _given(query="getNode")),
    Case("search_help", "read", NEVER, _given(query=_SEARCHED)),
]
CASES = [*_OBJECTS, *_MESSAGES, *_SAMPLES, *_CONNECTION_TESTS, *_CHECKS_AND_HELP]
