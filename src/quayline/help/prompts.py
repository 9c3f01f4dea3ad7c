"""The tasks that a person can hand to an assistant from their client's menu."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Prompt:
    title: str
    description: str
    text: str
    guides: tuple[str, ...] = ()
    """Sent with the text, since not every client lets its assistant read resources."""
    takes_channel: bool = False


PROMPTS = {
    "build_channel": Prompt(
        title="Build a channel",
        description="Design, test and deploy a new interface.",
        guides=("building-a-channel", "testing-a-channel"),
        text="Build a Quayline channel with me, by the guides that follow. First ask me for "
        "whatever I have not said yet: where the messages come from, their format, which of them "
        "to keep, what to change, and where they go. Do not ask for a real message: invent the "
        "samples, each with what you expect of it. Run verify_channel until all pass and reach "
        "every branch, tell me what the tests did and did not prove, and then deploy.",
    ),
    "diagnose_errors": Prompt(
        title="Diagnose errors",
        description="Find why messages fail or wait, and propose the repair.",
        guides=("diagnosing-errors", "testing-a-channel"),
        takes_channel=True,
        text="Find why messages are failing or waiting in Quayline, by the guides that follow. "
        "Take the largest group of errors first, and reproduce it with an invented sample and "
        "verify_channel. Tell me the cause, your evidence and the repair before you change a "
        "channel. Resubmit only once the repair is deployed, and discard nothing unless I ask.",
    ),
    "morning_check": Prompt(
        title="Morning check",
        description="Report on every channel's health, and change nothing.",
        text="Check Quayline for me, and change nothing. Read every page of get_status. Look for "
        "alerts; channels that are stopped, paused or have a fault; destinations that are "
        "retrying, held or paused; queues that are deep or old; errors; and saved changes that are "
        "not deployed. For each started channel, search_messages with limit 1 tells when its last "
        "message came. For each group of errors, read one with get_message_error. Report what "
        "needs a person first, each with its channel, its age and the next step, and then the "
        "healthy channels in one line.",
    ),
}
