"""A busy zone of an engine, with a marker of its own in each place that can hold content."""

import base64
import hashlib
import sqlite3
from contextlib import ExitStack, closing

from tests.support import calls
from tests.support.assistant import Assistant, add_by_hand, traces
from tests.support.channels import channel, destination, mapping, mllp, port_of
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission, control_id_of
from tests.support.objects import password, published, service, table, tag, text
from tests.support.peers import Receiver, ack, send
from tests.support.web import Answer, WebServer

_PLACES = """
    body patient sent unparsed beforeEdit edit spawned fileName fileBody pathValue query header
    declaredValue oldDeclaredValue scriptVariable oldScriptVariable cacheKey cacheValue
    namespace sharedKey sharedValue text oldText table password sample
    log thrown errorName flagged scheduledError databaseError lookupAnswer lookupRefusal
    httpRefusal ackText nackText testAnswer alertAnswer searched
"""
MARKERS = {each: "Zq" + hashlib.sha256(each.encode()).hexdigest()[:16] for each in _PLACES.split()}
MARKERS["nackCode"] = "739146825013"  # ERR-3 is a number

FINE, THROWS, FLAGS, QUERIES, CALLS, REJECTED, UNPARSED, EDITED, SPAWNS = "123456789"
SPAWNED = "10"

_MAPPING = """
    const id = message.getValue('MSH-10');
    if (id === 'fine') {
        qie.info(planted('log'));
        channelCache.setValue(planted('cacheKey'), planted('cacheValue'));
        qie.setSharedCache(planted('sharedKey'), planted('sharedValue'), 900, planted('namespace'));
        message.setValue('MSH-5', planted('sent'));
    }
    if (id === 'throws') {
        throw Object.assign(new Error(planted('thrown')), {name: planted('errorName')});
    }
    if (id === 'flags') message.error(planted('flagged'));
    if (id === 'queries') {
        qie.doQuery('DATABASE', "SELECT json_extract('{}', ?)", [planted('databaseError')]);
    }
    if (id === 'spawns') {
        const child = qie.parseHL7String(message.toString());
        child.setValue('MSH-10', 'child');
        child.setValue('PID-5.1', planted('spawned'));
        qie.spawnNewMessage(child);
    }
"""


def found_in(data):
    """The places whose markers the bytes hold, in any spelling."""
    return {place for place, marker in MARKERS.items() if traces(marker, data)}


def _answer(message, _):
    control_id = control_id_of(message)
    if control_id == "rejected":
        return ack(control_id, "AE", "ERR|||{nackCode}^{nackText}\r".format(**MARKERS))
    return ack(f"{control_id}|{MARKERS['ackText']}")


class Clinic:
    """`feed`, `files` and `orders` are its channels. The other attributes are ids too."""

    def __init__(self, engine, zone):
        self.engine, self.zone, self.documents = engine, zone, {}
        self._folder = engine.folder / zone
        self._stack = ExitStack()

    def __enter__(self):
        with ExitStack() as stack:
            self.web = stack.enter_context(WebServer())
            self._receiver = stack.enter_context(Receiver(_answer))
            self._folder.mkdir()
            self._save_library()
            self._run_feed()
            self._run_files()
            self._run_orders()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def save(self, document):
        self.documents[document["id"]] = document | {"zone": self.zone}
        self.engine.save(self.documents[document["id"]])
        return document["id"]

    def revisions(self, kind, object_id):
        """Newest first."""
        listing = self.engine.call("list_revisions", kind=kind, id=object_id, limit=1000)
        return [each["revision"] for each in listing["revisions"]]

    def revision(self, kind, object_id):
        return self.engine.call("get_object", kind=kind, id=object_id)["revision"]

    def _save_library(self):
        # Anyone may read a script, so these get their markers from a table, spelled backwards.
        rows = [[place, marker[::-1]] for place, marker in MARKERS.items()]
        self.table = self.save(table(["place", "marker"], [*rows, ["own", MARKERS["table"]]]))
        backwards = f"qie.doTableLookup(place, '', '{self.table}', 'place', 'marker')"
        planted = f"function planted(place) {{ return [...{backwards}].reverse().join(''); }}"
        self.save(published(planted))
        self.text = self.save(text(MARKERS["text"]))
        self.changed_text = self.save(text(MARKERS["oldText"]))
        self.save(self.documents[self.changed_text] | {"value": "nothing"})
        self.password = self.save(password(MARKERS["password"]))

        with closing(sqlite3.connect(self._folder / "clinic.db")) as database:
            database.execute("CREATE TABLE people (name)")
        settings = {"type": "database", "url": f"sqlite:///{self._folder}/clinic.db"}
        self.database = self.save({"kind": "connection", "id": f"{self.zone}-db"} | settings)
        self.web.on("/", Answer(500, MARKERS["testAnswer"]))
        self.web.on("/known", Answer(200, MARKERS["lookupAnswer"]))
        self.web.on("/unknown", Answer(400, MARKERS["lookupRefusal"]))
        self.web.on("/results", Answer(422, MARKERS["httpRefusal"]))
        self.web.on("/notices", Answer(400, MARKERS["alertAnswer"]))
        auth = {"type": "bearer", "token": MARKERS["password"]}
        self.service = self.save(service(self.web.url, auth=auth))
        webhook = {"connection": self.service, "path": "notices"}
        self.alert = self.save({"kind": "alert", "id": f"{self.zone}-alert", "webhook": webhook})

    def _run_feed(self):
        def lookup(control_id, path):
            when = {"rules": [{"path": "MSH-10", "equals": control_id}]}
            return {"type": "webService", "connection": self.service, "path": path, "when": when}

        def values(declared, variable):
            cache = [{"key": "ward", "type": "string", "value": MARKERS[declared]}]
            return {"cache": cache, "scriptVariables": {"watched": MARKERS[variable]}}

        functions = [
            _MAPPING.replace("DATABASE", self.database),
            lookup("fine", "known") | {"cacheKey": "answer"},
            "message.setValue('PID-4', messageCache.getValue('answer') ?? '');",
            lookup("calls", "unknown"),
        ]
        failing = {"id": "last", "when": "afterStop", "script": "throw planted('scheduledError');"}
        nodes = mapping(*functions), destination(mllp(self._receiver.port))
        document = channel(*nodes, scheduledScripts=[failing])
        self.save(document | values("oldDeclaredValue", "oldScriptVariable"))
        self.feed = self.save(document | values("declaredValue", "scriptVariable"))
        self.engine.control(self.feed, "deploy")

        def patient(control_id, place="body"):
            return admission(control_id, MARKERS[place], patient=MARKERS["patient"])

        send(document, *map(patient, ["fine", "throws", "flags", "queries", "calls", "rejected"]))
        send(document, MARKERS["unparsed"].encode(), MARKERS["beforeEdit"].encode())
        send(document, patient("spawns"))
        self._reaches(self.feed, inbound=0, outbound=0, error=7)
        edit = base64.b64encode(patient("mended", "edit")).decode()
        self.engine.call("resubmit_edited", channelId=self.feed, messageId=EDITED, content=edit)
        self._reaches(self.feed, inbound=0, outbound=0, error=6)
        self.engine.control(self.feed, "stop")
        self.engine.control(self.feed, "start")

        self.samples = {"real": add_by_hand(self.engine, self.feed, patient("1", "sample"))}
        with Assistant(self.engine) as assistant:
            for control_id in ("fine", "throws", "spawns"):
                self.samples[control_id] = assistant.push(self.feed, admission(control_id))

    def _run_files(self):
        """One destination rejects the file. Another is stuck, on a path that names the patient."""
        inbox, outbox = self._folder / "in", self._folder / "out"
        for folder in (inbox, outbox):
            folder.mkdir()
        (outbox / MARKERS["pathValue"]).write_text("a file, where a folder is needed")
        result = admission("1", MARKERS["fileBody"], patient=MARKERS["pathValue"])
        (inbox / f"{MARKERS['fileName']}.hl7").write_bytes(result)
        secret_folder = f"{self._folder}/{tag({'id': self.text})}"
        nodes = [
            destination({"type": "http", "connection": self.service, "path": "results"}, "posted"),
            destination({"type": "file", "path": f"{outbox}/{{PID-3.1}}/last.hl7"}, "stuck"),
            destination({"type": "file", "path": secret_folder}, "filed"),
        ]
        source = {"type": "file", "path": str(inbox), "settleSeconds": 0}
        self.files = self.save(channel(*nodes, source=source, first=[each["id"] for each in nodes]))
        self.engine.control(self.files, "deploy")
        self._reaches(self.files, inbound=0, outbound=1, error=1)
        eventually(lambda: self.engine.status(self.files)["destinations"][1].get("reason"))

    def _run_orders(self):
        document = channel(source={"type": "http", "port": free_port()})
        self.orders = self.save(document)
        self.engine.control(self.orders, "deploy")
        renaming = mapping("message.setValue('PID-5.1', planted('sent'))")
        source = document["source"] | {"next": ["map"]}
        self.save(document | {"source": source, "nodes": [renaming, destination()]})
        calls.post(
            f"http://127.0.0.1:{port_of(document)}/?family={MARKERS['query']}",
            content=admission("1"),
            headers={"X-Patient": MARKERS["header"]},
        ).raise_for_status()

    def _reaches(self, channel_id, **queues):
        eventually(lambda: self.engine.status(channel_id)["queues"], queues)
