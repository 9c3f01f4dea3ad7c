"""What the connectors' contract suite needs to know of a connector.

`tests/connectors/cases/<type>.py` lists in `PEERS` a `SourcePeer` class if the connector has a
source, and a `DestinationPeer` class if it has a destination. It may list several of either, say
one for each database. Each gets a channel and a thread of its own, and all share one engine.
Run one case with `pytest tests/connectors/test_contract.py -k <type>`.

A peer on TCP needs little:

    class Store(DestinationPeer):
        def start(self):
            self.server = self.enter(Server(self.folder))
            self.settings = {"type": "x", "port": self.via(self.server.port), "timeoutSeconds": ...}

        def arrived(self):
            return self.server.messages

Any other peer overrides `kill`, `hang` and `revive`, or sets `can_die` or `can_hang` to False.
"""

from contextlib import ExitStack

from tests.support.hl7 import admission, control_id_of
from tests.support.wire import Wire

TIMEOUT_SECONDS = 7
"""For every time-out of a connector and its peer. A hang takes this long to show."""
POLL_SECONDS = 0.2


class Peer(ExitStack):
    """The system at the other end. Whatever it `enter`s or gives to `callback` ends with it."""

    fixtures = ()
    """Names of pytest fixtures, of module or session scope, which become attributes."""
    channel_keys = {}  # noqa: RUF012
    """More keys for the channel, such as `format` and `formatOptions`."""
    documents = ()
    """Connections, variables and channels that `settings` needs. Make their ids from `name`."""
    settings = None
    """The connector's keys. `start` sets them."""

    can_die = True
    can_hang = True
    is_watched = True
    """Whether the channel's status tells that the peer is away. A listener cannot know."""
    leaves_fragments = False
    """Whether a transfer that is cut short is meant to leave its start in the error queue."""
    stages_when_down = ("connect",)
    """What `settings.test()` may name after `kill`. Empty if there is no connection to test."""

    def __init__(self, name, engine, folder):
        super().__init__()
        self.name = name
        """Also the id of the channel."""
        self.engine = engine
        self.folder = folder
        """Empty, and the peer's own."""
        self.wire = None

    enter = ExitStack.enter_context

    def start(self):
        """Start the real peer, and set `settings` and `documents`. It may call `pytest.skip`."""
        raise NotImplementedError

    def via(self, port):
        """The port to call in place of this one, so that the suite can cut and freeze the calls."""
        self.wire = Wire(port)
        self.callback(self.wire.close)
        return self.wire.port

    def message(self, number):
        """In the channel's format. Numbers start at 1. It must not hold MLLP's end marker."""
        return admission(number) + b"NTE|1||" + b"long enough to be cut short " * 150 + b"\r"

    def number_of(self, arrived):
        """Fails if the message is not whole."""
        number = int(control_id_of(arrived))
        assert arrived == self.message(number)
        return number

    @property
    def bytes_on_wire(self):
        """At most what one message adds to the wire's traffic: little, on FTP's control link."""
        return len(self.message(1))

    def kill(self):
        """Die during the next few messages, or else now. They are put in once this returns."""
        self.wire.cut(after=self.bytes_on_wire * 5 // 2)

    def hang(self):
        """As `kill`, but fall silent. By default an answer is lost, so a repeat is due."""
        self.wire.freeze(after=self.bytes_on_wire * 5 // 2, at_answer=True)

    def has_failed(self):
        """Whether `kill` or `hang` has taken effect."""
        return self.wire is None or self.wire.failed.is_set()

    def revive(self):
        """Undo `kill` or `hang`."""
        self.wire.mend()


class SourcePeer(Peer):
    direction = "source"

    def offer(self, number):
        """Try once to send `self.message(number)`, or leave it where the source will look.

        Raise `OSError` unless it is acknowledged or left. It is then offered again, which counts
        as the sender's own repeat. A peer that leaves messages does so behind the wire, and must
        manage it while it is dead or hung too.
        """
        raise NotImplementedError


class DestinationPeer(Peer):
    direction = "destination"

    def arrived(self):
        """All that the peer has taken so far, repeats too, oldest first, each for `number_of`.

        It is read behind the wire, and never between `kill` or `hang` and `revive`.
        """
        raise NotImplementedError
