"""Preprocessors, replies, response scripts, scheduled scripts and hand-overs, live."""

import threading

import pytest

from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.objects import service
from tests.support.peers import Sender, ack, code_of, send
from tests.support.web import Answer

ANSWER = "`MSH|^~\\\\&\\rMSA|AA|${source.getValue('MSH-10')}|own\\r`"


def with_source(document, **keys):
    return document | {"source": document["source"] | keys}


@pytest.fixture
def live(engine, receiver):
    def deploy(*functions, source=None, out=None, **keys):
        nodes = mapping(*functions), destination(mllp(receiver.port), **out or {})
        document = with_source(channel(*nodes, **keys), **source or {})
        engine.deploy(document)
        return document

    return deploy


def cache_of(engine, document):
    return dict(engine.stored(document["id"], "SELECT key, value FROM cache"))


def test_a_preprocessor_mends_bytes_and_the_original_is_kept(engine, live, receiver):
    mend = "messageCache.setValue('size', bytesIn.length); bytesOut = bytesIn.slice(4);"
    show = {"type": "set", "path": "ZZ1-1", "value": "{mc:size}"}
    document = live(show, source={"preprocessor": mend})
    frame = b"junk" + admission("1")
    assert send(document, frame) == ["AA"]
    eventually(lambda: receiver.messages, [admission("1") + b"ZZ1|%d\r" % len(frame)])
    assert (frame,) in engine.stored(document["id"], "SELECT body FROM messages")


def test_a_preprocessor_that_throws_rejects_only_that_message(engine, live, receiver):
    picky = "if (bytesIn.length > 200) throw new Error('Okafor'); bytesOut = bytesIn;"
    document = live(source={"preprocessor": picky})
    with Sender(document) as sender:
        rejection = sender.send(admission("1", "x" * 200))
        assert code_of(sender.send(admission("2"))) == "AA"
    assert code_of(rejection) != "AA"
    assert b"Okafor" not in rejection
    receiver.gets("2")
    assert engine.errors(document["id"]) == {("script", "source"): 1}


@pytest.mark.parametrize("key", ["preprocessor", "replyScript"])
def test_a_message_that_a_source_script_discards_is_acknowledged_and_goes_no_further(
    engine, live, receiver, key
):
    script = "if (channelCache.increment('n') == 1) message.discard();"
    source = {key: script + "else bytesOut = bytesIn;" * (key == "preprocessor")}
    document = live(source=source | {"reply": "script" if key == "replyScript" else "auto"})
    assert send(document, admission("1"), admission("2")) == ["AA", "AA"]
    receiver.gets("2")
    assert engine.status(document["id"])["discarded"] == 1


def test_an_outage_in_a_preprocessor_refuses_the_message(engine, live, web):
    web.on("/", Answer(503), Answer())
    engine.save(connection := service(web.url))
    script = f"qie.callRESTWebService('{connection['id']}', '', 'GET'); bytesOut = bytesIn;"
    document = live(source={"preprocessor": script})
    assert [code == "AA" for code in send(document, admission("1"), admission("1"))] == [
        False,
        True,
    ]
    assert engine.status(document["id"])["received"] == 1


def test_a_preprocessor_sees_a_whole_file(engine, receiver, tmp_path):
    (tmp_path / "batch.hl7").write_bytes(b"junk" + admission("1") + admission("2"))
    files = {"type": "file", "path": f"{tmp_path}/*.hl7", "pollSeconds": 0.1, "after": "delete"}
    document = channel(destination(mllp(receiver.port)), source=files)
    engine.deploy(with_source(document, preprocessor="bytesOut = bytesIn.slice(4);"))
    receiver.gets("1", "2")


def test_with_reply_none_the_sender_gets_nothing(live, receiver):
    with Sender(live(source={"reply": "none"})) as sender:
        sender.post(admission("1"))
        receiver.gets("1")
        sender.socket.shutdown(1)
        assert list(sender.replies) == []


def test_a_reply_script_answers_or_leaves_the_usual_ack_or_rejects(engine, live, receiver):
    script = f"""
        const id = source.getValue('MSH-10');
        if (id == 'own') return {ANSWER};
        if (id == 'bad') message.error('no');"""
    document = live(source={"reply": "script", "replyScript": script})
    with Sender(document) as sender:
        own, bad, usual = (sender.send(admission(each)) for each in ("own", "bad", "usual"))
    assert own == b"MSH|^~\\&\rMSA|AA|own|own\r"
    assert (code_of(bad) != "AA", code_of(usual)) == (True, "AA")
    receiver.gets("own", "usual")
    assert engine.errors(document["id"]) == {("flagged", "source"): 1}


def test_with_reply_pipeline_the_answer_follows_what_the_nodes_did(live, receiver):
    script = f"""
        const id = source.getValue('MSH-10');
        if (id == 'own') qie.postMessageResponse({ANSWER});
        if (id == 'bad') throw new Error('Okafor');"""
    document = live(script, source={"reply": "pipeline"})
    with Sender(document) as sender:
        own, usual, bad = map(sender.send, map(admission, ["own", "usual", "bad"]))
    assert own.endswith(b"MSA|AA|own|own\r")
    assert [code_of(each) == "AA" for each in (usual, bad)] == [True, False]
    assert b"Okafor" not in bad
    receiver.gets("own", "usual")


def test_with_reply_pipeline_a_slow_message_is_refused_in_time_and_still_goes_on(
    engine, live, receiver, web
):
    is_answered = threading.Event()
    web.on("/", lambda _: is_answered.wait(120) and Answer())
    lookup = {"type": "webService", "connection": engine.save(service(web.url))["id"]}
    with Sender(live(lookup, source={"reply": "pipeline", "replyTimeoutSeconds": 0.2})) as sender:
        reply = sender.send(admission("slow"))
    is_answered.set()
    assert (code_of(reply) != "AA", b"in time" in reply) == (True, True)
    receiver.gets("slow")


def test_a_spawned_messages_response_script_can_answer_the_sender(live, receiver):
    receiver.answer = lambda message, _: ack(control_id_of(message), more="ZZ1|from the lab\r")
    document = live(
        {"type": "split", "path": "OBX"},
        source={"reply": "pipeline"},
        out={"responseScript": "qie.postMessageResponse(response);"},
    )
    with Sender(document) as sender:
        assert sender.send(admission("1")).endswith(b"ZZ1|from the lab\r")


def test_a_response_script_can_resend_fail_or_forgive(engine, live, receiver):
    receiver.answer = lambda m, _: ack(control_id_of(m), "AE" if b"|known|" in m else "AA")
    script = """
        const id = response.getValue('MSA-2');
        if (id == 'busy' && channelCache.increment('tries') < 3) qie.throwSendError('busy');
        if (id == 'wrong') message.error('not what we meant');
        if (id == 'known') message.discard();
        const family = message.getValue('PID-5.1');
        channelCache.setValue('last', [messageCache.getValue('kept'), family]);"""
    rename = "messageCache.setValue('kept', 1); message.setValue('PID-5.1', 'Lind');"
    document = live(rename, out={"responseScript": script})
    send(document, *map(admission, ["busy", "wrong", "known", "last"]))
    receiver.gets("busy", "busy", "busy", "wrong", "known", "last")
    assert engine.errors(document["id"]) == {("flagged", "out"): 1}
    eventually(lambda: cache_of(engine, document), {"tries": "3", "last": '[1,"Lind"]'})


def test_scheduled_scripts_run_before_a_start_after_a_stop_and_by_cron(engine, live):
    def counting(when, **keys):
        script = f"channelCache.increment('{when}');"
        return {"id": when.lower(), "when": when, "script": script, **keys}

    scripts = [counting("beforeStart"), counting("afterStop"), counting("cron", cron="* * * * * ?")]
    document = live(scheduledScripts=scripts)
    eventually(lambda: "cron" in cache_of(engine, document))
    for action in ("pause", "resume", "stop", "start", "stop"):
        engine.control(document["id"], action)
    assert cache_of(engine, document).items() >= {"beforeStart": "2", "afterStop": "2"}.items()


def test_a_failing_before_start_script_refuses_the_start_and_quotes_nothing(engine):
    script = {"id": "load", "when": "beforeStart", "script": "1;\nthrow new Error('Okafor');"}
    document = channel(scheduledScripts=[script])
    with pytest.raises(RefusedError, match=r"load failed.*line 2") as raised:
        engine.deploy(document)
    assert "Okafor" not in str(raised.value) + engine.log
    assert engine.status(document["id"])["state"] == "undeployed"


def test_a_script_source_stores_its_messages_with_its_cache_writes(engine, receiver):
    script = """
        if (channelCache.getValue('n', 0) == 3) return;
        const made = qie.createHL7Message();
        made.setValue('MSH-10', channelCache.increment('n'));
        qie.addInboundMessage(made);
        if (!qie.getSharedCache('failed', qie.getChannelId())) {
          qie.setSharedCache('failed', true, null, qie.getChannelId());
          throw new Error('once');
        }"""
    source = {"type": "script", "script": script, "pollSeconds": 0.1}
    engine.deploy(document := channel(destination(mllp(receiver.port)), source=source))
    receiver.gets("1", "2", "3")
    engine.control(document["id"], "stop")


@pytest.mark.parametrize("by_script", [False, True])
def test_a_hand_over_waits_for_its_channel_and_keeps_order(engine, receiver, by_script):
    origin = {"type": "set", "path": "ZZ1-1", "value": "{s-metadata:SOURCE_CHANNEL_ID}"}
    second = channel(mapping(origin), destination(mllp(receiver.port)), source={"type": "channel"})
    engine.save(second)
    script = mapping(f"qie.sendToChannelQueue('{second['id']}', message);", then=[])
    handing = destination({"type": "channel", "channelId": second["id"]})
    engine.deploy(first := channel(script if by_script else handing))
    send(first, *map(admission, "123"))
    eventually(lambda: "not deployed" in str(engine.status(first["id"])))
    engine.deploy(second)
    receiver.gets("1", "2", "3")
    assert receiver.messages[0].endswith(f"ZZ1|{first['id']}\r".encode())


def test_spawned_messages_go_before_later_arrivals(engine, live, receiver):
    split = mapping({"type": "split", "path": "OBX"}, then=["name"])
    name = {"type": "set", "path": "MSH-10", "value": "{MSH-10}.{OBX-1}"}
    document = channel(split, mapping(name, name="name"), destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, admission("a") + b"OBX|2\r" + admission("b") + b"OBX|2\r")
    receiver.gets("a.1", "a.2", "b.1", "b.2")


def test_a_declared_cache_key_has_its_value_and_type_and_outlasts_a_deploy(engine, live, receiver):
    declared = [{"key": "n", "type": "number", "value": "100"}]
    script = "channelCache.setValue('n', message.getValue('MSH-10'));"
    before = {"type": "set", "path": "MSH-10", "value": "{cc:n}"}
    document = live(script, cache=declared)
    send(document, admission("seven"), admission("7"))
    receiver.gets("7")
    assert engine.errors(document["id"]) == {("script", "map"): 1}
    engine.deploy(document | {"nodes": [mapping(before), document["nodes"][1]]})
    send(document, admission("x"))
    receiver.gets("7", "7")
    send(live(before, cache=declared), admission("x"))
    receiver.gets("7", "7", "100")


def test_the_shared_cache_stays_in_its_zone_unless_global_and_expires(engine, live, receiver):
    engine.call("add_zone", name="lab")
    write = """
        qie.setSharedCache('a', 'zone', null, 'beds');
        qie.setSharedCache('b', 'global', null, 'beds', 'global');
        qie.setSharedCache('c', 'brief', 0.001, 'beds');"""
    read = """message.setValue('MSH-10', [
        qie.evaluateTemplate('{sc:beds/a}'),
        qie.getSharedCache('b', 'beds', 'global'),
        qie.getSharedCache('c', 'beds')].join());"""
    for number, document in enumerate([live(write), live(read), live(read, zone="lab")], 1):
        send(document, admission("written"))
        eventually(lambda: len(receiver.ids), number)
    assert receiver.ids == ["written", "zone,global,", ",global,"]


def test_one_bad_text_that_a_source_script_adds_holds_up_no_other(engine, receiver):
    page = [admission("1").decode(), "not HL7", admission("2").decode()]
    script = f"{page!r}.forEach((text) => qie.addInboundMessage(text));"
    source = {"type": "script", "script": script, "pollSeconds": 3600}
    document = channel(destination(mllp(receiver.port)), source=source)
    engine.deploy(document)
    receiver.gets("1", "2")
    assert engine.errors(document["id"]) == {("parse", "source"): 1}
