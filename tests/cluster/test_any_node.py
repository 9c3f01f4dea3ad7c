"""Whichever node a sender or a caller reaches, the cluster acts as one engine."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from tests.support import calls
from tests.support.assistant import SWITCH, Assistant
from tests.support.browser import user_with_password
from tests.support.channels import channel, destination, mapping, mllp, port_of
from tests.support.cluster import Cluster, Node, SteadyFeed
from tests.support.console import serious_faults
from tests.support.engine import RefusedError, eventually, free_port
from tests.support.hl7 import admission
from tests.support.instruments import downloads, results, upload
from tests.support.oauth import OAuthClient, knock
from tests.support.peers import Sender, ack, code_of


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    """Its leases outlast any stall of a busy machine."""
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, postgres.new_database(), lease_seconds=600) as running:
        yield running
    assert "Traceback" not in running.log


@pytest.fixture
def follower(cluster):
    return cluster.others(cluster.leader())[0]


@pytest.fixture
def live(cluster, follower, receiver):
    def deploy(*nodes, source=(), **keys):
        document = channel(*nodes, destination(mllp(receiver.port)), **keys)
        document["source"] |= dict(source)
        follower.deploy(document)
        return document

    return deploy


def send(node, document, message):
    with Sender(document, node.address) as sender:
        return sender.send(message)


def elsewhere(cluster, document):
    """A node that only listens for the channel."""
    return cluster.others(cluster.holder(document["id"]))[0]


def listening(cluster, document):
    def listens(node):
        with socket.socket() as probe:
            return probe.connect_ex((node.address, port_of(document))) == 0

    return [name for name, node in cluster.nodes.items() if listens(node)]


def test_a_sender_that_changes_node_for_each_message_keeps_its_order(cluster, live, receiver):
    document, ids = live(), [str(number) for number in range(30)]
    for name, node in zip(ids, cycle(cluster.nodes.values())):
        assert code_of(send(node, document, admission(name))) == "AA"
    assert code_of(send(elsewhere(cluster, document), document, b"not HL7")) == "AR"
    receiver.gets(*ids)


def test_a_large_message_crosses_between_nodes_whole(cluster, live, receiver):
    document, message = live(), admission("1") + b"NTE|1||" + b"0123456789" * 300_000 + b"\r"
    assert code_of(send(elsewhere(cluster, document), document, message)) == "AA"
    eventually(lambda: receiver.messages == [message])


def test_a_preprocessor_and_a_reply_script_share_one_cache_on_all_nodes(cluster, live, receiver):
    source = {
        "preprocessor": "if (channelCache.increment('seen') == 2) message.discard();"
        "else bytesOut = bytesIn;",
        "reply": "script",
        "replyScript": "return 'reply ' + channelCache.increment('replies');",
    }
    document = live(source=source)
    first, second, third = (
        send(node, document, admission(name)) for name, node in cluster.nodes.items()
    )
    assert (first, code_of(second), third) == (b"reply 1", "AA", b"reply 2")
    receiver.gets("north", "west")


def test_a_reply_from_the_pipeline_or_none_reaches_a_sender_on_any_node(cluster, live, receiver):
    script = mapping("qie.postMessageResponse('for ' + message.getValue('MSH-10'));")
    document = live(script, source={"reply": "pipeline"})
    for name, node in cluster.nodes.items():
        assert send(node, document, admission(name)) == f"for {name}".encode()
    receiver.gets(*cluster.nodes)

    silent = live(source={"reply": "none"})
    with Sender(silent, elsewhere(cluster, silent).address) as sender:
        sender.post(admission("silent"))
        sender.socket.shutdown(socket.SHUT_WR)
        assert list(sender.replies) == []
    receiver.gets(*cluster.nodes, "silent")


def test_an_http_source_answers_on_every_node(cluster, live):
    source = {"connector": {"type": "http", "port": free_port()}}
    document = live(source=source)
    for node in cluster.nodes.values():
        url = f"http://{node.address}:{port_of(document)}/"
        answer = calls.post(url, content=admission(node.name))
        assert (answer.status_code, code_of(answer.content)) == (200, "AA")


def test_an_instrument_that_gets_orders_can_connect_only_where_they_are_sent(cluster, follower):
    source = {"type": "astm", "port": free_port()}
    follower.deploy(document := channel(source=source, format="astm"))
    assert listening(cluster, document) == list(cluster.nodes)
    follower.deploy(document | {"nodes": [destination({"type": "astm", "mode": "source"})]})
    holder = cluster.holder(document["id"])
    assert listening(cluster, document) == [holder.name]
    with socket.create_connection((holder.address, port_of(document)), 60) as connection:
        assert upload(connection, results(1))
        assert next(downloads(connection)) == results(1)
    follower.control(document["id"], "stop")


def test_channels_spread_and_hand_messages_over_between_nodes(cluster, follower, live, receiver):
    chain = [live(source={"connector": {"type": "channel"}})]
    for _ in range(4):  # of which two may only make the nodes' shares level
        chain.append(channel(destination({"type": "channel", "channelId": chain[-1]["id"]})))
        follower.deploy(chain[-1])
    assert {cluster.holder(each["id"]).name for each in chain} == set(cluster.nodes)
    for name in "123":
        send(follower, chain[-1], admission(name))
    receiver.gets(*"123")


def test_a_change_holds_on_every_node_once_it_is_answered(cluster, follower, live, receiver):
    variable = {"kind": "variable", "id": "port", "type": "text", "value": str(free_port())}
    follower.save(variable)
    document = live(source={"connector": mllp("{v:port}")})
    first = {"source": {"connector": {"port": int(variable["value"])}}}
    assert listening(cluster, first) == list(cluster.nodes)

    follower.save(variable | {"value": str(port := free_port())})
    moved = {"source": {"connector": {"port": port}}}
    assert (listening(cluster, first), listening(cluster, moved)) == ([], list(cluster.nodes))

    for action, expected in (("pause", []), ("start", list(cluster.nodes)), ("stop", [])):
        follower.control(document["id"], action)
        assert listening(cluster, moved) == expected
    follower.control(document["id"], "start")
    follower.call("delete_object", kind="channel", id=document["id"])
    assert listening(cluster, moved) == []


def test_a_port_that_is_taken_on_one_node_is_shown_and_tried_again(cluster, follower, live):
    document = live()
    blocked, document["source"]["connector"] = elsewhere(cluster, document), mllp(free_port())
    with socket.create_server((blocked.address, port_of(document))):
        follower.deploy(document)
        fault = f"on the node {blocked.name}: cannot listen on {blocked.address}"
        eventually(lambda: follower.status(document["id"]).get("fault", "").startswith(fault))
        assert (blocked.health(), bool(blocked.is_serving())) == (503, True)
    eventually(lambda: listening(cluster, document), list(cluster.nodes))


def test_errors_are_found_and_resubmitted_through_any_node(cluster, live, receiver):
    north, south, west = cluster.nodes.values()
    receiver.answer = lambda *_: ack("1", "AE")
    send(north, document := live(), admission("1"))
    eventually(lambda: south.errors(document["id"]))
    receiver.answer = lambda *_: ack("1")
    assert west.call("search_messages", channelId=document["id"], queue="error")["matches"]
    for node, expected in ((north, 1), (south, 0)):
        done = node.call("resolve_errors", channelId=document["id"], action="resubmit", all=True)
        assert done["count"] == expected
        receiver.gets("1", "1")
        eventually(lambda: west.errors(document["id"]), {})


def test_a_replay_that_one_node_starts_is_followed_through_another(cluster, live, receiver):
    north, south, west = cluster.nodes.values()
    send(north, document := live(mapping("message.setNode('MSH-5', 'OLD');")), admission("1"))
    receiver.gets("1")
    document["nodes"][0] = mapping("message.setNode('MSH-5', 'NEW');")
    north.save(document)
    asked = {"channelId": document["id"]}
    asked["replayId"] = south.call("start_replay", **asked)["replayId"]
    report = eventually(lambda: west.call("replay_channel", **asked).get("report"), seconds=120)
    assert (report["compared"], report["different"]) == (1, 1), report


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_assistant_tests_and_deploys_through_the_balancer(cluster, follower, mode):
    follower.save(document := channel(mapping("message.setNode('MSH-5', 'X');"), destination()))
    with Assistant(cluster, follower.token(), mode=mode) as assistant:
        steps = assistant.run(document["id"], assistant.push(document["id"], admission("1")))
        deployed = assistant.call("control_channel", channelId=document["id"], action="deploy")
    assert [each["node"] for each in steps] == ["source", "map", "out"]
    assert (deployed["state"], len(assistant.questions)) == ("started", 1)


def test_the_content_switch_and_a_revoked_token_hold_at_once_on_every_node(cluster, live):
    north, south, west = cluster.nodes.values()
    send(north, document := live(), admission("1", "Zebulon"))
    asked = {"channelId": document["id"], "messageId": "1"}
    created = north.call("create_token", user="admin", access="full", audience="mcp")
    with Assistant(south, created["token"]) as one, Assistant(west, created["token"]) as other:
        for node, is_on in ((north, True), (south, False), (west, True), (north, False)):
            node.set(SWITCH, is_on)
            for assistant in (one, other):
                assert (
                    "Zebulon" in str(assistant.attempt("get_message_content", **asked))
                ) == is_on
    north.call("revoke_token", id=created["id"])
    tokens = {"access_token": created["token"]}
    assert [knock(node, tokens) for node in cluster.nodes.values()] == [401] * 3
    assert west.call("verify_audit")["problems"] == []


def test_each_step_of_signing_in_may_reach_another_node(cluster):
    client = OAuthClient(cluster)
    tokens = client.refresh(client.connect(user_with_password(cluster.leader()))).json()
    assert [knock(cluster, tokens) for _ in cluster.nodes] == [200] * 3


def test_the_status_the_metrics_and_the_log_tell_nodes_apart(cluster, follower, live):
    document, leader = live(), cluster.leader().name
    lines = [line.split() for line in follower.cli("status").splitlines() if line]
    assert {line[0]: line[1] for line in lines if line[0] in cluster.nodes} == {
        name: "leading" if name == leader else "running" for name in cluster.nodes
    }
    [row] = [line for line in lines if line[0] == document["id"]]
    assert row[-1] == cluster.holder(document["id"]).name

    headers = {"Authorization": f"Bearer {follower.token('read', audience='api')}"}
    text = calls.get(f"{cluster.url}/metrics", headers=headers).text
    samples = {each.name: each.samples for each in text_string_to_metric_families(text)}
    states = [each.labels for each in samples["quayline_cluster_node_state"] if each.value]
    assert {"name": leader, "state": "leading"} in states
    assert sum(each.value for each in samples["quayline_cluster_node_channels"]) >= 1

    assert f"the node {follower.name} has joined" in follower.cli(
        "log", "engine", "--node", follower.name
    )
    with pytest.raises(RefusedError, match="no such node"):
        follower.call("read_engine_log", node="east")


def test_the_console_lists_the_nodes_and_shows_the_log_of_each(cluster, follower, open_console):
    page = open_console(leader := cluster.leader())
    nodes = page.get_by_role("list", name="Nodes").get_by_role("listitem")
    expect(nodes).to_contain_text(list(cluster.nodes))
    expect(nodes.filter(has_text="leading")).to_contain_text(leader.name)
    assert serious_faults(page) == []

    page.get_by_role("link", name="Engine log").click()
    page.get_by_label("Node", exact=True).first.click()
    page.get_by_role("option", name=follower.name).click()
    expect(page.get_by_text(f"the node {follower.name} has joined")).to_be_visible()


def test_a_schedule_and_a_poller_run_on_one_node_only(follower, live, receiver, tmp_path):
    follower.set("scripts.folders", str(tmp_path))
    note = f"qie.writeFile('{tmp_path}/runs', Math.floor(Date.now() / 1000) + ' ', 'append');"
    (runs := tmp_path / "runs").touch()
    (tmp_path / "1.hl7").write_bytes(admission("1"))
    source = {"type": "file", "path": f"{tmp_path}/*.hl7", "pollSeconds": 0.1, "after": "leave"}
    tick = {"id": "tick", "when": "cron", "cron": "* * * * * ?", "script": note}
    document = live(source={"connector": source}, scheduledScripts=[tick])
    eventually(lambda: len(runs.read_text().split()) >= 3)
    receiver.gets("1")
    follower.control(document["id"], "stop")
    assert len(set(seconds := runs.read_text().split())) == len(seconds)
    assert receiver.ids == ["1"]


def test_a_cron_time_within_a_takeover_is_made_up_once(cluster, live, receiver):
    def adding(name):
        made = f"const made = qie.createHL7Message(); made.setValue('MSH-10', '{name}');"
        return {"cron": "0 0 0 29 2 ?", "script": f"{made} qie.addInboundMessage(made);"}

    def miss_many_runs():
        statement = "UPDATE node_state SET value = '1' WHERE node = '@@cron'"
        holder.stored(document["id"], statement)

    def next_run():
        status = cluster.patiently("get_status", channelId=document["id"])["channels"][0]
        return next((each.get("nextRun", "") for each in status.get("scheduledScripts", ())), "")

    document = live(
        source={"connector": {"type": "script", **adding("polled")}},
        scheduledScripts=[{"id": "leap", "when": "cron", **adding("scheduled")}],
    )
    holder, planned = cluster.holder(document["id"]), next_run()
    miss_many_runs()
    holder.stop()
    eventually(lambda: sorted(receiver.ids), ["polled", "scheduled"], seconds=120)
    holder.launch()
    cluster.is_whole()
    eventually(cluster.is_even, seconds=120)

    cluster.patiently("control_channel", channelId=document["id"], action="pause")
    miss_many_runs()
    cluster.patiently("control_channel", channelId=document["id"], action="start")
    eventually(next_run, planned)
    assert cluster.leader().status(document["id"])["received"] == 2


def test_a_second_node_of_one_name_is_refused(cluster, tmp_path):
    twin = Node(tmp_path / "twin", "north", cluster.database, cluster.key, [])
    twin.launch()
    assert twin.process.wait(120)
    assert 'a running node is named "north"' in twin.log


def test_a_frame_whose_answer_was_lost_with_its_worker_is_not_stored_twice(cluster, live, receiver):
    held = threading.Event()
    receiver.answer = lambda *_: held.wait(120) and ack("1")
    document = channel(
        destination(mllp(receiver.port), responseScript="qie.postMessageResponse(response);")
    )
    document["source"]["reply"] = "pipeline"
    cluster.deploy(document)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(send, elsewhere(cluster, document), document, admission("1"))
        receiver.gets("1")
        for worker in cluster.holder(document["id"]).processes("worker"):
            worker.kill()
        held.set()
        assert b"stored, but no response" in reply.result()
    assert eventually(lambda: cluster.leader().status(document["id"])["received"]) == 1


def test_nodes_that_stop_and_start_hand_over_at_once_and_repeat_nothing(cluster, receiver):
    """With these leases, a hand-over that waited for one would outlast the test."""
    cluster.deploy(cluster.reference(receiver.port))
    with SteadyFeed(cluster.feed_port) as feed:
        for chosen in (cluster.leader, lambda: cluster.holder("reference")):
            feed.goes_on()
            (node := chosen()).stop()
            feed.goes_on()
            refusal = node.cli("settings", "set", SWITCH, "true", succeeds=False, env=node.env)
            assert "others of its cluster are running" in refusal
            node.launch()
            cluster.is_whole()
    eventually(lambda: feed.expected.keys() <= set(receiver.ids))
    once = [name for name in receiver.ids if name not in feed.resent]
    assert len(once) == len(set(once))
    eventually(cluster.is_even, seconds=120)
