"""Runs a channel's samples on their stubs, and seals such runs off from content."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from quayline.content import Content
from quayline.documents.base import Json
from quayline.documents.sample import Checks
from quayline.operations.call import Call
from quayline.operations.samples import noting_patients
from quayline.operations.views import is_content
from quayline.pipeline.plan import Plan
from quayline.proof.cases import Case, Stage
from quayline.proof.results import SampleReport
from quayline.runtime.verifying import verify
from quayline.storage.objects import Saved
from quayline.storage.samples import StoredSample
from quayline.validation import validate


class Staged(NamedTuple):
    """A sample as it stood at one moment, so that its origin is true of all its parts."""

    sample: StoredSample
    body: Content[bytes]
    checks: Json

    def __repr__(self) -> str:
        return f"<sample {self.sample.id}>"

    def holds(self, body: bytes) -> bool:
        return self.body.reveal() == body

    def store(self, call: Call) -> None:
        call.engine.configuration.samples.put(self.sample, self.body.reveal())
        call.engine.configuration.samples.put_checks(self.sample, self.checks)

    async def about(self, call: Call, plan: Plan) -> Mapping[str, str]:
        return (await noting_patients(call, plan, self.sample, self.body)).about


def staged(call: Call, sample: StoredSample) -> Staged:
    samples = call.engine.configuration.samples
    return Staged(sample, samples.body(sample), samples.checks(sample).reveal())


def stage_of(call: Call, plan: Plan) -> Stage:
    return Stage.of(plan, call.engine.catalog.library)


def sealed(call: Call, stage: Stage, unsaved: Iterable[Saved] = ()) -> Stage:
    """Call it with no wait since the stage was made, so that the two see the same variables."""
    known = (*call.engine.configuration.objects.all("variable"), *unsaved)
    variables = {each.id: each for each in known if each.kind == "variable"}
    return stage.sealed({name for name, each in variables.items() if not is_content(each)})


async def run_sample(call: Call, stage: Stage, one: Staged) -> SampleReport:
    """The report may hold content, unless the stage is sealed and the sample came through MCP."""
    sample, checks = one.sample, validate(Checks, one.checks)
    case = Case(one.body.reveal(), sample.format if sample.is_text else None, checks)
    verdict = await verify(call.engine.runners, stage, case)
    return SampleReport(id=sample.id, description=sample.description, **vars(verdict))
