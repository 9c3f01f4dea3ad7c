"""What comes of verifying a sample and a channel."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from quayline.declarations import Declared
from quayline.documents.channel import Channel
from quayline.documents.nodes import ConditionNode

Section = Literal["destinations", "reply", "connections", "channels"]
Status = Literal["passed", "failed", "untested", "skipped"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Mismatch(Declared):
    place: str
    """The key in the sample that does not hold, such as expect.destinations.lab.values.PID-8."""
    text: str
    """What differs, naming the route or the node's path."""
    expected: str | None = None
    actual: str | None = None
    stub: str | None = None
    """To add under stubs, with a value of your own. It is YAML and JSON alike."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Emitted(Declared):
    section: Section
    to: str
    """The destination, connection or channel."""
    format: str
    message: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Fault(Declared):
    kind: str
    node: str
    function: int | None = None
    line: int | None = None
    text: str
    stack: str = ""


@dataclass(frozen=True, kw_only=True, repr=False)
class Logged(Declared):
    level: str
    node: str
    text: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict(Declared):
    status: Status
    """untested is for a sample with no expect. skipped is for one that a sealed run cannot read."""
    mismatches: list[Mismatch] = field(default_factory=list)
    outputs: list[Emitted] = field(default_factory=list)
    errors: list[Fault] = field(default_factory=list)
    log: list[Logged] = field(default_factory=list)
    reached: list[str] = field(default_factory=list)
    """The nodes, and the branches of conditions as ID.pass and ID.fail."""


@dataclass(frozen=True, kw_only=True)
class _Named(Declared):
    id: str
    description: str


@dataclass(frozen=True, kw_only=True, repr=False)
class SampleReport(Verdict, _Named):  # the last base's fields come first
    parts: int | None = None
    """Set if an output is long."""
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Coverage(Declared):
    """Only samples with expectations count."""

    nodes: int
    branches: int
    nodes_missed: list[str]
    branches_missed: list[str]


@dataclass(frozen=True, kw_only=True)
class Totals(Declared):
    channel_id: str
    status: Status
    """A channel has passed only if some expectation held, and none failed."""
    passed: int
    failed: int
    untested: int
    skipped: int
    coverage: Coverage


def totals_of(channel: Channel, verdicts: Sequence[Verdict]) -> Totals:
    counts = Counter(each.status for each in verdicts)
    return Totals(
        channel_id=channel.id,
        status="failed" if counts["failed"] else "passed" if counts["passed"] else "untested",
        **{status: counts[status] for status in get_args(Status)},
        coverage=_coverage(channel, verdicts),
    )


def branch(node: str, condition_met: bool) -> str:
    return f"{node}.{'pass' if condition_met else 'fail'}"


def _coverage(channel: Channel, verdicts: Iterable[Verdict]) -> Coverage:
    tested = (each for each in verdicts if each.status in ("passed", "failed"))
    reached = {name for each in tested for name in each.reached}
    conditions = (node for node in channel.nodes if isinstance(node, ConditionNode))
    branches = [branch(node.id, met) for node in conditions for met in (True, False)]
    return Coverage(
        nodes=len(channel.nodes),
        branches=len(branches),
        nodes_missed=[node.id for node in channel.nodes if node.id not in reached],
        branches_missed=[each for each in branches if each not in reached],
    )
