"""The delivery promises, while processes are killed."""

import random
import re
import shutil
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.channels import channel, destination
from tests.support.engine import Engine, RefusedError, eventually
from tests.support.hl7 import admission
from tests.support.peers import send
from tests.support.reference import Reference, verdict
from tests.support.stores import sqlite_only


def wait_for_traffic(engine):
    def progress():
        with suppress(RefusedError):
            status = engine.status("reference")
            return sum(each["delivered"] for each in status["destinations"])
        return 0

    before = eventually(progress)
    eventually(lambda: progress() > before)


@pytest.mark.parametrize("victim", ["supervisor", "worker", "runner"])
def test_kills_at_random_moments_lose_nothing_and_repeat_one_message_at_most(own_engine, victim):
    feed, chance, kills = Reference(own_engine).feed(20_000), random.Random(victim), 5
    for _ in range(kills):
        wait_for_traffic(own_engine)
        time.sleep(chance.uniform(0, 0.1))
        assert feed.poll() is None
        if victim == "supervisor":
            own_engine.kill()
            own_engine.start()
        else:
            for process in eventually(lambda: own_engine.processes(victim)):
                process.kill()
    figures = verdict(feed)
    assert figures["delivered"] == 20_000
    assert figures["duplicates"] <= figures["resent"] + kills * (victim != "runner")
    assert own_engine.errors("reference") == {}


@sqlite_only
@pytest.mark.skipif(sys.platform != "linux", reason="strace is Linux's")
def test_the_system_calls_show_each_message_synced_before_its_ack_and_its_mark(tmp_path):
    assert shutil.which("strace"), "install strace"
    trace = tmp_path / "trace"
    calls = "trace=write,writev,sendto,sendmsg,pwrite64,fsync,fdatasync,link,linkat"
    engine = Engine(tmp_path)
    engine.start(
        prefix=["strace", "-f", "--seccomp-bpf", "-y", "-s", "5000", "-e", calls, "-o", trace]
    )
    try:
        document = channel(destination({"type": "file", "path": f"{tmp_path}/out/{{MSH-10}}.hl7"}))
        engine.deploy(document)
        for number in range(5):
            send(document, admission(f"marker{number}"))
            eventually(
                lambda: engine.status(document["id"])["destinations"][0]["delivered"], number + 1
            )
    finally:
        psutil.Process(engine.process.pid).children()[0].terminate()
        engine.process.wait()

    lines = trace.read_text().splitlines()

    def after(start, pattern):
        """The line at which the next matching call has returned."""
        at = next(n for n in range(start, len(lines)) if re.search(pattern, lines[n]))
        thread = lines[at].split()[0]
        return next(n for n in range(at, len(lines)) if re.match(rf"{thread} .* = \d+", lines[n]))

    for number in range(5):
        written = after(0, rf"pwrite64\(\d+<.*db-wal>.*marker{number}")
        acknowledged = next(n for n, line in enumerate(lines) if f"MSA|AA|marker{number}" in line)
        assert after(written, r"fdatasync\(\d+<.*/messages/.*db-wal>") < acknowledged
        file_synced = after(
            after(0, rf"write\(\d+<.*\.part>.*marker{number}"), r"fdatasync\(\d+<.*\.part>"
        )
        named = after(file_synced, rf"link.*marker{number}.hl7")
        assert after(named, r"fsync\(\d+<.*/out>") < after(
            named, r"pwrite64\(\d+<.*/messages/.*db-wal>"
        )
