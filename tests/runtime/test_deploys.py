import socket
import threading

import pytest

from quayline.runtime.runners import plans_to_forget
from tests.support.channels import channel, destination, mapping, mllp, port_of
from tests.support.engine import RefusedError, eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import Receiver, Sender, code_of, send


def stamping(document, receiver, stamp):
    nodes = [
        mapping(f"message.setValue('MSH-5', '{stamp}')", name="map", then=["again"]),
        mapping(f"message.setValue('MSH-6', '{stamp}')", name="again"),
        destination(mllp(receiver.port)),
    ]
    return channel(*nodes) if document is None else document | {"nodes": nodes}


def stamps(receiver):
    return [b"".join(message.split(b"|")[4:6]).decode() for message in receiver.messages]


def test_saving_changes_nothing_until_a_deploy_which_keeps_the_socket_open(engine, receiver):
    document = stamping(None, receiver, "A")
    engine.deploy(document)
    with Sender(document) as sender:
        engine.save(stamping(document, receiver, "B"))
        sender.send(admission("1"))
        receiver.gets("1")
        status = engine.status(document["id"])
        assert status["undeployedChanges"]
        assert status["savedRevision"] != status["deployedRevision"]
        engine.control(document["id"], "deploy")
        sender.send(admission("2"))
    eventually(lambda: stamps(receiver), ["AA", "BB"])


def test_deploys_under_load_lose_nothing_and_each_message_runs_under_one_revision(engine, receiver):
    document, sent, deploying = stamping(None, receiver, "A"), [], True
    engine.deploy(document)

    def feed():
        with Sender(document) as sender:
            while deploying and code_of(sender.send(admission(len(sent)))) == "AA":
                sent.append(str(len(sent)))

    feeder = threading.Thread(target=feed)
    feeder.start()
    for stamp in "BCDEFG":
        engine.deploy(stamping(document, receiver, stamp))
        eventually(lambda stamp=stamp: stamp * 2 in stamps(receiver))
    deploying = False
    feeder.join()
    receiver.gets(*sent)
    assert stamps(receiver) == sorted(stamps(receiver))
    assert all(first == second for first, second in stamps(receiver))


def test_a_deploy_to_a_taken_port_fails_clearly_and_the_old_revision_keeps_running(
    engine, receiver
):
    document = channel(destination(mllp(receiver.port)))
    deployed = engine.deploy(document)["deployedRevision"]
    moved = document | {"source": {"connector": mllp(receiver.port), "next": ["out"]}}
    with Sender(document) as sender:
        with pytest.raises(
            RefusedError, match=f"cannot listen on 127.0.0.1:{receiver.port}: address"
        ):
            engine.deploy(moved)
        assert code_of(sender.send(admission("1"))) == "AA"
    assert engine.status(document["id"])["deployedRevision"] == deployed
    with pytest.raises(RefusedError, match="cannot listen"):
        engine.deploy(moved | {"id": "never-ran"})
    assert engine.status("never-ran")["state"] == "undeployed"


def test_a_deploy_cannot_drop_a_destination_with_messages_waiting_but_can_mend_it(engine, receiver):
    document = channel(destination(mllp(free_port())))
    engine.deploy(document)
    send(document, admission("1"))
    eventually(lambda: engine.status(document["id"])["queues"]["outbound"])
    with pytest.raises(RefusedError, match=r"nodes\[out\]: this node has 1 waiting"):
        engine.deploy(channel(destination(name="other"), id=document["id"]))
    engine.deploy(document | {"nodes": [destination(mllp(receiver.port))]})
    receiver.gets("1")


def test_pause_stops_the_source_and_drains_while_stop_holds_everything(engine):
    receiver = Receiver()
    document = channel(destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, admission("1"))
    engine.control(document["id"], "stop")
    with receiver:
        assert engine.deploy(document | {"description": "changed"})["state"] == "stopped"
        assert receiver.ids == []
        engine.control(document["id"], "pause")
        receiver.gets("1")
        with pytest.raises(ConnectionRefusedError):
            send(document, admission("2"))
        engine.control(document["id"], "resume")
        assert send(document, admission("2")) == ["AA"]


def test_a_restart_runs_each_deployed_revision_in_the_state_it_was_left_in(engine, receiver):
    documents = {action: stamping(None, receiver, "A") for action in ("start", "pause", "stop")}
    for action, document in documents.items():
        engine.deploy(document)
        engine.control(document["id"], action)
        engine.save(stamping(document, receiver, "B"))
    engine.kill()
    engine.start()
    states = [engine.status(each["id"])["state"] for each in documents.values()]
    assert states == ["started", "paused", "stopped"]
    send(documents["start"], admission("1"))
    eventually(lambda: stamps(receiver), ["AA"])


def test_a_port_that_is_taken_at_restart_is_shown_and_tried_until_it_is_free(own_engine):
    document = channel()
    own_engine.deploy(document)
    own_engine.stop()
    assert own_engine.process.returncode == 0
    with socket.create_server(("127.0.0.1", port_of(document))):
        own_engine.start()
        assert own_engine.health() == 503
        assert "address already in use" in own_engine.status(document["id"])["fault"]
    eventually(own_engine.health, 200)
    assert send(document, admission("1")) == ["AA"]


def test_the_data_folder_is_its_owners_alone(engine):
    engine.deploy(channel())
    assert {path.stat().st_mode & 0o077 for path in [engine.data, *engine.data.rglob("*")]} == {0}


def test_a_runner_keeps_two_revisions_of_a_channel_and_64_in_all():
    assert plans_to_forget({"a1": "a", "b1": "b", "b2": "b"}, "a") == []
    assert plans_to_forget({"b1": "b", "a1": "a", "a2": "a"}, "a") == ["a1"]
    assert plans_to_forget({f"key{n}": f"feed{n}" for n in range(64)}, "a") == ["key0"]
