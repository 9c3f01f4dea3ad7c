"""Verifies the channels in users' files, with runners of its own and no engine."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from quayline.declarations import camel_case
from quayline.documents.base import Json
from quayline.documents.yaml_files import Filed, read_located
from quayline.errors import ProblemsError, QuaylineError
from quayline.limits import Limits
from quayline.proof.files import FiledChannel, channels_in
from quayline.proof.results import SampleReport, Verdict, totals_of
from quayline.runtime.runners import Runners
from quayline.runtime.verifying import verify
from quayline.validation import validate


async def verify_files(files: Mapping[str, bytes], limits: Json) -> list[Json]:
    runners = Runners()
    try:
        await runners.warm_up()  # it starts up while the files are checked
        return await reports_of(runners, files, limits)
    finally:
        await runners.close()


async def reports_of(runners: Runners, files: Mapping[str, bytes], limits: Json) -> list[Json]:
    """Each channel's report, as `verify_channel` gives it, and with files and lines."""
    channels = channels_in(_documents(files), validate(Limits, limits, place="--limit"))
    return [await _report(runners, each) for each in channels]


def _documents(files: Mapping[str, bytes]) -> list[Filed]:
    documents, problems = list[Filed](), []
    for file, data in files.items():
        try:
            documents += (Filed(file, each) for each in read_located(data))
        except QuaylineError as error:
            problems.append(error.within(file))
    if problems:
        raise ProblemsError(problems)
    return documents


async def _report(runners: Runners, channel: FiledChannel) -> Json:
    reports, samples = [], []
    for name, description, case, (file, located) in channel.samples:
        verdict = await verify(runners, channel.stage, case) if case else Verdict(status="skipped")
        reports.append(SampleReport(id=name, description=description, **vars(verdict)))
        samples.append(sample := _as_json(reports[-1]))
        sample |= {"file": file, "line": located.line_of("")}
        for mismatch in sample["mismatches"]:
            mismatch |= {"file": file, "line": located.line_of(mismatch["place"])}
    return _as_json(totals_of(channel.stage.plan.channel, reports)) | {"samples": samples}


def _as_json(result: Any) -> Json:
    def named(pairs: list[tuple[str, Any]]) -> Json:
        return {camel_case(key): value for key, value in pairs if value is not None}

    return asdict(result, dict_factory=named)
