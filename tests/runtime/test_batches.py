"""When a destination's batch leaves, and with which messages."""

import re
import threading
import time

from tests.support.channels import channel, destination, mapping
from tests.support.disks import disk_full
from tests.support.engine import eventually
from tests.support.folders import files_in
from tests.support.hl7 import admission
from tests.support.objects import service
from tests.support.peers import send
from tests.support.web import Answer


def to_files(path, **batch):
    return destination({"type": "file", "path": str(path)} | ({"batch": batch} if batch else {}))


def batches_in(folder):
    texts = ((folder / name).read_text() for name in files_in(folder))
    return sorted("".join(re.findall(r"\|(\w+)\|P\|", text)) for text in texts)


def waiting(engine, document):
    return engine.status(document["id"])["queues"]["outbound"]


def is_retrying(engine, document):
    return engine.status(document["id"])["destinations"][0]["state"] == "retrying"


def test_a_batch_whose_time_passed_while_the_channel_was_stopped_leaves_at_the_start(
    engine, tmp_path
):
    document = channel(to_files(tmp_path, count=100))
    engine.deploy(document)
    send(document, *map(admission, "12"))
    eventually(lambda: waiting(engine, document), 2)
    engine.control(document["id"], "stop")
    due = time.localtime(time.time() + 1)
    cron = f"{due.tm_sec} {due.tm_min} {due.tm_hour} * * ?"
    engine.deploy(document | {"nodes": [to_files(tmp_path, cron=cron)]})
    time.sleep(1)
    engine.control(document["id"], "start")
    eventually(lambda: batches_in(tmp_path), ["12"])


def test_a_message_that_cannot_be_written_fails_alone_and_doubles_no_other(engine, tmp_path):
    document = channel(to_files(f"{tmp_path}/{{PID-5.1}}.hl7", count=4))
    engine.deploy(document)
    send(document, *map(admission, "1234", ["a", "too long" * 40, "b", "b"]))
    eventually(lambda: batches_in(tmp_path) and waiting(engine, document) == 0)
    failed = [each for (each,) in engine.stored(document["id"], "SELECT message_id FROM errors")]
    assert (batches_in(tmp_path), failed) == (["1", "34"], [2])


def test_a_batch_that_was_begun_leaves_no_trace_once_its_messages_went_one_by_one(engine, tmp_path):
    gone = tmp_path / "gone"
    document = channel(to_files(gone, count=2))
    engine.deploy(document)
    gone.rmdir()
    send(document, *map(admission, "12"))
    eventually(lambda: is_retrying(engine, document))
    engine.deploy(document | {"nodes": [to_files(tmp_path)]})
    eventually(lambda: waiting(engine, document), 0)
    engine.deploy(document | {"nodes": [to_files(tmp_path, count=3)]})
    send(document, *map(admission, "345"))
    eventually(lambda: batches_in(tmp_path), ["1", "2", "345"])


def test_a_batch_that_is_tried_again_has_the_same_messages(engine, tmp_path):
    folder = tmp_path / "out"
    document = channel(mapping("throw 1"), to_files(folder, count=2))
    engine.deploy(document)
    send(document, admission("1", patient="8"))
    eventually(lambda: engine.errors(document["id"]))
    engine.deploy(document | {"nodes": [mapping(""), document["nodes"][1]]})
    folder.rmdir()
    send(document, *map(admission, "23"))
    eventually(lambda: is_retrying(engine, document))
    engine.call("resolve_errors", channelId=document["id"], action="resubmit", all=True)
    eventually(lambda: waiting(engine, document), 3)
    folder.mkdir()
    eventually(lambda: batches_in(folder), ["23"])


def test_a_batch_is_not_written_again_while_its_mark_cannot_be_stored(engine, tmp_path, web):
    is_full = threading.Event()
    web.on("/", lambda _: is_full.wait(120) and Answer())
    gate = engine.save(service(web.url, timeoutSeconds=120))["id"]
    slow = {"responseScript": f"qie.callRESTWebService('{gate}', '', 'GET')"}
    document = channel(to_files(tmp_path, count=2) | slow)
    engine.deploy(document)
    send(document, *map(admission, "12"))
    eventually(lambda: web.seen)
    [name] = files_in(tmp_path)
    with disk_full(engine):
        (tmp_path / name).unlink()  # as the receiving system does
        is_full.set()
        eventually(lambda: is_retrying(engine, document))
    eventually(lambda: waiting(engine, document), 0)
    assert files_in(tmp_path) == []


def test_a_backfill_fills_a_batch_that_is_larger_than_its_rate(engine, tmp_path):
    document = channel(destination(name="old"))
    engine.deploy(document)
    send(document, *map(admission, "abcdefghijkl"))
    eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 12)
    document["nodes"].append(to_files(tmp_path, count=12))
    document["source"]["next"].append("out")
    engine.deploy(document)
    engine.call("start_backfill", channelId=document["id"], destinations=["out"], all=True)
    eventually(lambda: batches_in(tmp_path), ["abcdefghijkl"])


def test_holding_a_key_holds_the_whole_batch_and_a_resume_sends_it_in_order(engine, tmp_path):
    folder = tmp_path / "out"
    node = to_files(folder, count=2) | {"retry": {"onReject": "holdKey", "maxAttempts": 1}}
    document = channel(node, orderKey="PID-3.1")
    engine.deploy(document)
    folder.rmdir()
    send(document, *map(admission, "12"))
    eventually(lambda: engine.status(document["id"])["destinations"][0]["state"], "held")
    folder.mkdir()
    engine.control(document["id"], "resume", "out")
    eventually(lambda: batches_in(folder), ["12"])
