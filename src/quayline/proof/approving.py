"""Writes the expectations that a run meets, so that a person can approve it."""

from collections import defaultdict

from quayline.documents.base import Json
from quayline.errors import InvalidError
from quayline.proof.results import Verdict


def approved(verdict: Verdict, earlier: Json) -> Json:
    """It keeps the paths that the `earlier` expectations ignore, and the formats that they name."""
    if verdict.mismatches:
        lacking = verdict.mismatches[0]
        raise InvalidError(f"{lacking.text}: {lacking.stub}" if lacking.stub else lacking.text)
    sent: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for each in verdict.outputs:
        sent[each.section, each.to].append({"output": each.message})
    expect: Json = {"destinations": {}}
    for (section, to), messages in sent.items():
        old = earlier.get(section) or {}
        old = old.get(to) or {} if to else old
        for message, before in zip(messages, old.get("messages") or [old], strict=False):
            message.update({key: before[key] for key in ("ignore", "format") if key in before})
        expected = messages[0] if len(messages) == 1 else {"messages": messages}
        expect[section] = expect.get(section, {}) | {to: expected} if to else expected
    if failures := {(each.node, each.kind) for each in verdict.errors}:
        node, kind = failures.pop()
        expect["fails"] = True if failures else {"node": node, "kind": kind}
    elif not expect["destinations"]:
        expect = {"discarded": True} | {key: it for key, it in expect.items() if it}
    return expect
