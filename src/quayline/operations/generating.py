"""Makes invented messages. Nothing stored is read."""

from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import Interval, MaxLen

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.formats.hl7 import invented
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.operations.viewed import compute


@dataclass(frozen=True, kw_only=True)
class GenerateSample(Arguments):
    message_type: Annotated[str, MaxLen(50)]
    """ADT, ORU, ORM, SIU, MDM, VXU or DFT, or with an event: ADT^A08."""
    version: str = "2.5.1"
    """From 2.3."""
    seed: Annotated[int, Interval(ge=0, le=10**15)] | None = None
    """Decides the patient."""
    fields: Annotated[dict[str, str], MaxLen(100)] = field(default_factory=dict, repr=False)
    """Values by node path."""


@dataclass(frozen=True, kw_only=True)
class Generated(Declared):
    body: str
    format: str = "hl7"
    seed: int


@operation(Access.READ, Right.NONE, Effect.READS, tool=True)
async def generate_sample(call: Call, arguments: GenerateSample) -> Generated:
    """Gives a realistic, wholly invented HL7 message as body, for push_sample."""
    seed = invented.new_seed() if arguments.seed is None else arguments.seed
    wanted = (arguments.message_type, arguments.version, seed, arguments.fields)
    # A path can ask for any amount of work, so only a runner follows one.
    if arguments.fields:
        return Generated(body=await compute(call, invented.invent, *wanted), seed=seed)
    return Generated(body=invented.invent(*wanted), seed=seed)


@dataclass(frozen=True, kw_only=True)
class InventedKinds(Declared):
    message_types: dict[str, str]
    """Each with its title."""
    versions: tuple[str, ...]


@operation(Access.READ, Right.NONE, Effect.READS, tool=False)
async def list_invented_kinds(call: Call, arguments: Arguments) -> InventedKinds:
    """Gives the message types and versions that generate_sample makes."""
    return InventedKinds(message_types=invented.MESSAGE_TYPES, versions=invented.VERSIONS)
