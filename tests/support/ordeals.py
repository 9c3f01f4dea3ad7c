"""Takes every connector's peers through the contract's ordeals, side by side on one engine."""

import asyncio
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import count

from quayline.connectors import CONNECTORS
from quayline.documents.connection import AnyConnection
from quayline.errors import QuaylineError
from quayline.limits import Limits
from quayline.validation import validate
from tests.support.channels import channel, destination, mllp
from tests.support.connector_cases import SourcePeer
from tests.support.engine import eventually, free_port
from tests.support.peers import Receiver, RetryingSender, ack

_BATCH = 8
_PATIENCE = 180


@dataclass
class Passage:
    """The numbers that were put in during an ordeal, and those that came out."""

    sent: list
    arrived: list
    sent_again: int


class Trial:
    """One peer and its channel. `results` has a future for each ordeal."""

    def __init__(self, peer):
        self.peer = peer
        names = ["delivery", "test_up", "death", "test_down", "hang", "engine_kill"]
        self.results = {name: Future() for name in names}
        self.is_ready_for_kill = threading.Event()
        self.is_in_mid_transfer = threading.Event()
        self._engine = peer.engine
        self._is_source = isinstance(peer, SourcePeer)
        self._numbers = count(1)
        self._seen = 0
        self._is_over = False

    def run(self, all_ready, engine_back):
        peer = self.peer
        try:
            with peer, ThreadPoolExecutor(1) as self._feeder:
                try:
                    self._deploy()
                    self.results["delivery"].set_result(self._passage(self._feed()))
                    self.results["test_up"].set_result(self._test_connection())
                    if peer.can_die:
                        self.results["death"].set_result(self._outage(peer.kill, is_death=True))
                    if peer.can_hang:
                        self.results["hang"].set_result(self._outage(peer.hang))
                    self.is_ready_for_kill.set()
                    all_ready.wait()
                    self.results["engine_kill"].set_result(self._engine_kill(engine_back))
                finally:
                    self._is_over = True
        except BaseException as failure:  # pytest's skip is no Exception
            for result in self.results.values():
                if not result.done():
                    result.set_exception(failure)
        finally:
            self.is_ready_for_kill.set()
            self.is_in_mid_transfer.set()

    def _deploy(self):
        peer = self.peer
        peer.start()
        if self._is_source:
            receiver = peer.enter(Receiver(lambda *_: ack("")))
            source, sink = peer.settings, mllp(receiver.port)
            self._offer, self._arrived = peer.offer, lambda: receiver.messages
        else:
            sender = peer.enter(RetryingSender(free_port(), _PATIENCE))
            source, sink = mllp(sender.port), peer.settings
            self._offer, self._arrived = lambda n: sender.send(peer.message(n)), peer.arrived
        own = channel(destination(sink), source=source, id=peer.name, **peer.channel_keys)
        self._engine.save(*peer.documents, own)
        for document in (own, *peer.documents):
            if document["kind"] == "channel":
                self._engine.control(document["id"], "deploy")

    def _feed(self, until=None):
        """In the background, since a sender waits out an outage."""

        def feed():
            sent, sent_again = [], 0
            while len(sent) < _BATCH or (until and not until.wait(0.02)):
                sent.append(next(self._numbers))
                sent_again += self._put(sent[-1])
            return sent, sent_again

        return self._feeder.submit(feed)

    def _put(self, number):
        for sent_again in count():
            while True:
                assert not self._is_over
                try:
                    self._offer(number)
                    return sent_again
                except OSError as error:
                    time.sleep(0.2)
                    if not isinstance(error, ConnectionRefusedError):
                        break
        raise AssertionError

    def _passage(self, feeding):
        sent, sent_again = feeding.result(_PATIENCE)

        def numbers():
            return [self.peer.number_of(each) for each in list(self._arrived())[self._seen :]]

        def is_done():
            time.sleep(0.2)
            has_arrived, queues = sent[-1] in numbers(), self._status()["queues"]
            return has_arrived and not (queues["inbound"] or queues["outbound"])

        with suppress(AssertionError):  # the test tells what is missing
            eventually(is_done, seconds=_PATIENCE / 2)
        arrived = numbers()
        self._seen += len(arrived)
        fragments = {("parse", "source")} if self.peer.leaves_fragments else set()
        assert set(self._engine.errors(self.peer.name)) <= fragments
        return Passage(sent, arrived, sent_again)

    def _outage(self, begin, *, is_death=False):
        begin()
        feeding = self._feed()
        eventually(self.peer.has_failed)
        if self.peer.is_watched:
            eventually(self._shown_fault, seconds=_PATIENCE / 2)
        if is_death:
            self.results["test_down"].set_result(self._test_connection())
        self.peer.revive()
        return self._passage(feeding)

    def _engine_kill(self, engine_back):
        """A wire holds a transfer open for the kill. Without one, messages flow all the while."""
        peer = self.peer
        if peer.wire:
            peer.wire.freeze(after=peer.bytes_on_wire * 5 // 2, at_answer=True)
            feeding = self._feed()
            eventually(peer.wire.failed.is_set)
        else:
            feeding = self._feed(until=engine_back)
            eventually(lambda: len(self._arrived()) > self._seen)
        self.is_in_mid_transfer.set()
        engine_back.wait()
        if peer.wire:
            peer.wire.mend()
        return self._passage(feeding)

    def _status(self):
        return self._engine.status(self.peer.name)

    def _shown_fault(self):
        time.sleep(0.2)
        status = self._status()
        return (status if self._is_source else status["destinations"][0]).get(
            "fault" if self._is_source else "reason"
        )

    def _test_connection(self):
        """What `settings.test()` raised, if anything."""
        connector = CONNECTORS[self.peer.settings["type"]]
        declared = connector.source if self._is_source else connector.destination

        async def test():
            async with _Services(self.peer) as services:
                await validate(declared, self.peer.settings).test(services, write=False)

        try:
            asyncio.run(test())
        except QuaylineError as error:
            return error
        return None


class _Services(AsyncExitStack):
    limits = Limits()

    def __init__(self, peer):
        super().__init__()
        self.data_folder = peer.engine.data
        self._documents = {each["id"]: each for each in peer.documents}

    def database(self, connection_id):
        connection = validate(AnyConnection, self._documents[connection_id])
        client = connection.open(self.limits, self.data_folder)
        self.push_async_callback(client.close)
        return client

    web_service = database

    async def resolver(self, tags):
        return lambda tag: ""


def run_trials(engine, trials):
    all_ready, engine_back = threading.Event(), threading.Event()
    with ThreadPoolExecutor(len(trials) or 1) as pool:
        try:
            for trial in trials:
                pool.submit(trial.run, all_ready, engine_back)
            for trial in trials:
                trial.is_ready_for_kill.wait()
            all_ready.set()
            for trial in trials:
                trial.is_in_mid_transfer.wait()
            engine.kill()
            engine.start()
        finally:
            all_ready.set()
            engine_back.set()
