"""Has a runner verify a sample, so that a script which loops or crashes costs only that sample."""

from dataclasses import replace

from quayline.documents.base import Json
from quayline.documents.connection import DatabaseConnection, WebServiceConnection
from quayline.documents.library import ChannelName
from quayline.documents.variable import TableVariable, TextVariable
from quayline.proof.cases import Case, Stage
from quayline.proof.judging import broken_off
from quayline.proof.misnaming import misnamed
from quayline.proof.results import Verdict
from quayline.runtime.runners import RunnerDiedError, Runners


class StageHost:
    """Answers the runner's questions. It holds the stage, and no other part of the engine."""

    is_waiting = False

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._zone = stage.plan.channel.zone

    async def variable(self, name: str) -> TextVariable | TableVariable:
        return self._stage.library.readable(name, self._zone)

    async def script_variables(self) -> Json:
        return self._stage.script_variables

    async def when_away(self, kind: str, connection_id: str) -> str:
        wanted = DatabaseConnection if kind == "database" else WebServiceConnection
        return self._stage.library.find(wanted, connection_id, self._zone).when_away

    async def check_channel(self, channel_id: str) -> None:
        self._stage.library.find(ChannelName, channel_id, self._zone)


async def verify(runners: Runners, stage: Stage, case: Case) -> Verdict:
    arguments = (stage.plan.key, case, stage.unknown)
    try:
        verdict: Verdict = await runners.call(
            stage.plan, "verify", *arguments, host=StageHost(stage)
        )
    except RunnerDiedError as death:
        verdict = broken_off(case.checks.expect, death.failure)
    if wrong := list(misnamed(stage, case.checks)):
        status = "failed" if case.checks.expect else verdict.status
        return replace(verdict, status=status, mismatches=wrong + verdict.mismatches)
    return verdict
