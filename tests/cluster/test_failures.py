"""The delivery promises, while nodes and their database fail under the reference feed.

A starved machine may let leases lapse unasked, so what may repeat is bounded by what did happen.
"""

from collections import Counter
from contextlib import suppress
from itertools import count

from tests.support.channels import channel
from tests.support.cluster import Cluster, SteadyFeed
from tests.support.databases import Postgres
from tests.support.engine import eventually
from tests.support.folders import files_in
from tests.support.hl7 import admission, control_id_of


def chores(folder):
    """A channel that polls a folder, and notes each run of a script in a file."""
    note = f"qie.writeFile('{folder}/runs', Math.floor(Date.now() / 1000) + ' ', 'append');"
    return channel(
        source={"type": "file", "path": f"{folder}/in/*.hl7", "pollSeconds": 0.2},
        scheduledScripts=[{"id": "tick", "when": "cron", "cron": "* * * * * ?", "script": note}],
    )


def test_nothing_is_lost_or_reordered_while_nodes_die_freeze_and_lose_their_database(
    tmp_path, receiver
):
    (shared := tmp_path / "shared").mkdir()
    numbers = count(1)

    def runs():
        with suppress(FileNotFoundError):
            return (shared / "runs").read_text().split()
        return []

    def state_of(node):
        nodes = cluster.patiently("get_status", cluster.others(node)[0])["nodes"]
        return {each["name"]: each["state"] for each in nodes}.get(node.name)

    def alerts(without):
        status = cluster.patiently("get_status", cluster.others(without)[0])
        return [each["text"] for each in status.get("alerts", ())]

    def serving():
        return sum(bool(node.is_serving()) for node in cluster.nodes.values())

    def files_stored():
        return cluster.patiently("get_status", channelId=polled["id"])["channels"][0]["received"]

    def all_goes_on():
        file = shared / "in" / f"{next(numbers)}.hl7"
        file.with_suffix(".part").write_bytes(admission(file.stem))
        file.with_suffix(".part").rename(file)
        before = len(runs())
        feed.goes_on()
        delivered = set(feed.expected)
        eventually(lambda: delivered <= set(receiver.ids), seconds=120)
        eventually(lambda: not file.exists() and len(runs()) > before, seconds=120)

    with Postgres() as postgres, Cluster(tmp_path, postgres.new_database()) as cluster:
        cluster.patiently("set_setting", key="scripts.folders", value=str(shared))
        cluster.deploy(cluster.reference(receiver.port))
        cluster.deploy(polled := chores(shared))
        with SteadyFeed(cluster.feed_port) as feed:
            all_goes_on()

            (killed := cluster.holder("reference")).kill()
            all_goes_on()
            eventually(lambda: state_of(killed), "lost", seconds=120)
            killed.store.common.run("UPDATE lost_nodes SET lost_at = lost_at - interval '1 minute'")
            alert = f"the node {killed.name} is lost"
            eventually(lambda: any(alert in each for each in alerts(killed)), seconds=120)
            killed.launch()
            cluster.is_whole()

            with cluster.holder("reference").frozen():
                all_goes_on()
            cluster.is_whole()
            all_goes_on()

            with cluster.holder(polled["id"]).frozen():
                all_goes_on()
            cluster.is_whole()

            postgres.restart()
            all_goes_on()

            # A crash of the database is like a power loss, after which more may be repeated.
            before_crash = receiver.ids
            postgres.kill()
            eventually(lambda: serving() <= 1, seconds=120)  # one that is alone stays
            postgres.start()
            all_goes_on()
        eventually(lambda: feed.expected.keys() <= set(receiver.ids), seconds=120)
        dropped = next(numbers) - 1  # a file leaves its folder when it is claimed, still unread
        eventually(lambda: len(files_in(shared / "in" / "archive")) >= dropped, seconds=120)
        assert eventually(files_stored, seconds=120) == dropped
    assert "Traceback" not in cluster.log

    arrived = {control_id_of(each): each for each in receiver.messages}
    assert {name: arrived[name] for name in feed.expected} == feed.expected
    for sender in range(len(feed.counts)):
        own = [int(name.partition("-")[2]) for name in arrived if name.startswith(f"{sender}-")]
        assert own == list(range(len(own)))

    # Each of these may cost one repeat: a takeover, a node that wakes, a mark that had to wait.
    told = ("is lost", "lost its lease", "downstream of channel reference is waiting")
    mishaps = sum(map(cluster.log.count, told))
    repeats = Counter(name for name in before_crash if name not in feed.resent)
    assert repeats.total() - len(repeats) <= mishaps
    assert len(runs()) - len(set(runs())) <= mishaps
