"""Times the reference feed through a cluster's load balancer, and how long a takeover stops it.

python -m bench.cluster [--rounds 3] [--count 20000] [--channels 60]
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from statistics import median

from rich.console import Console
from rich.table import Table

from bench.feed import Subject, measure, megabytes
from tests.support.channels import channel, destination, mapping
from tests.support.cluster import Cluster, Node, SteadyFeed
from tests.support.databases import Postgres
from tests.support.engine import eventually, free_port
from tests.support.hl7 import control_id_of
from tests.support.peers import Receiver, ack

_CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE %s"


@contextmanager
def away(node: Node, how: str) -> Iterator[None]:
    if how == "frozen":
        with node.frozen():
            yield
    else:
        node.kill() if how == "killed" else node.stop()
        yield
        node.launch()


def takeovers(cluster: Cluster, rounds: int, channels: int) -> Table:
    """The longest gap between two deliveries, and between two ACKs of any one sender."""
    delivered_at: list[float] = []

    def answer(message: bytes, _: object) -> bytes:
        delivered_at.append(time.monotonic())
        return ack(control_id_of(message))

    gaps = defaultdict(list)
    with Receiver(answer) as receiver:
        cluster.deploy(cluster.reference(receiver.port))
        for _ in range(channels - 1):
            cluster.deploy(channel(mapping("message.setNode('MSH-5', 'X');"), destination()))
        with SteadyFeed(cluster.feed_port, pause=0.02) as feed:
            for how in ("stopped", "killed", "frozen") * rounds:
                print(f"the channel's node is {how}", file=sys.stderr)
                feed.goes_on(50)
                del delivered_at[:-1]
                feed.longest_wait = 0
                with away(cluster.holder("reference"), how):
                    feed.goes_on(50)
                    pause = max(later - earlier for earlier, later in pairwise(delivered_at))
                    gaps[how].append((pause, feed.longest_wait))
                cluster.is_whole()
                eventually(cluster.is_even, seconds=120)
        eventually(lambda: feed.expected.keys() <= set(receiver.ids))
    table = Table("The channel's node is", "No delivery, s", "Longest wait for an ACK, s")
    for how, pairs in gaps.items():
        columns = zip(*pairs, strict=True)
        table.add_row(how, *(f"{median(each):.1f} (at most {max(each):.1f})" for each in columns))
    return table


def rates(cluster: Cluster, postgres: Postgres, rounds: int, count: int) -> Table:
    headings = ("Messages a second", "ACK p50, ms", "ACK p99, ms", "PSS, MB", "Connections")
    table = Table("Nodes", *headings, caption="Memory and connections are the channel's node's")
    cluster.deploy(cluster.reference(sink_port := free_port()))
    for nodes in (3, 2, 1):
        print(f"the feed on {nodes} nodes", file=sys.stderr)
        running = [each for each in cluster.nodes.values() if each.process.poll() is None]
        eventually(partial(cluster.is_even, running[0]), seconds=120)
        holder = cluster.holder("reference", running[0])
        subject = Subject(holder.process.pid, cluster.feed_port, sink_port)
        runs = [measure(subject, ("--count", str(count))) for _ in range(rounds)]
        keys = {"per_second": 0, "ack_p50_ms": 1, "ack_p99_ms": 1}
        figures = [f"{median(run[key] for run in runs):,.{keys[key]}f}" for key in keys]
        [(connections,)] = postgres.sql(_CONNECTIONS, f"quayline % {holder.name}")
        table.add_row(str(nodes), *figures, f"{megabytes(subject.pid):.0f}", str(connections))
        running[-1].stop()
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--count", type=int, default=20_000, help="messages in one run of the feed")
    parser.add_argument("--channels", type=int, default=60, help="all but one are idle")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(fsync="on", shared_buffers="128MB") as postgres,
        Cluster(folder, postgres.new_database()) as cluster,
    ):
        tables = [
            takeovers(cluster, arguments.rounds, arguments.channels),
            rates(cluster, postgres, arguments.rounds, arguments.count),
        ]
    Console(width=120).print(*tables)


if __name__ == "__main__":
    main()
