"""A channel's report, as it comes in JSON, in lines for people."""

import json
from collections.abc import Iterator

from quayline.documents.base import Json

REASONS = {"untested": "it has no expect", "skipped": "its body, expect or stubs are withheld"}
_COUNTED = ("passed", "failed", "untested", "skipped")


def report_lines(report: Json) -> Iterator[str]:
    counts = ", ".join(f"{report[key]:,} {key}" for key in _COUNTED if report[key]) or "no samples"
    status = "FAILED" if report["status"] == "failed" else report["status"]
    yield f"channel {report['channelId']}: {status} ({counts})"
    for sample in report["samples"]:
        if sample["status"] != "passed":
            about = f" ({sample['description']})" if sample["description"] else ""
            reason = f", as {REASONS[sample['status']]}" if sample["status"] in REASONS else ""
            yield f"  sample {sample['id']}{about}: {sample['status']}{reason}"
        for mismatch in sample["mismatches"]:
            yield from (f"    {line}" for line in lines_of(mismatch))
    if report["status"] != "untested":
        yield f"  {_coverage(report['coverage'])}"


def lines_of(mismatch: Json) -> Iterator[str]:
    where = f"{mismatch['file']}:{mismatch['line']}" if "file" in mismatch else mismatch["place"]
    yield f"{where}: {mismatch['text']}"
    for key in ("expected", "actual"):
        if key in mismatch:
            yield f"  {key + ':':9} {json.dumps(mismatch[key], ensure_ascii=False)}"
    if "stub" in mismatch:
        yield f"  stubs: {mismatch['stub']}"


def _coverage(coverage: Json) -> str:
    kinds = [kind for kind in ("nodes", "branches") if coverage[kind]]
    reached = [
        f"{coverage[it] - len(coverage[it + 'Missed'])} of {coverage[it]} {it}" for it in kinds
    ]
    missed = ", ".join(coverage["nodesMissed"] + coverage["branchesMissed"])
    line = f"reached {' and '.join(reached) or 'the source'}"
    return f"{line}; no sample reaches {missed}" if missed else line
