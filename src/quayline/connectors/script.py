"""The source that runs a script, which adds the messages."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar, Literal

from quayline.connectors.base import Connector, Inbox, Seconds
from quayline.connectors.polling import Polling, PollSettings
from quayline.declarations import Checked


@dataclass(frozen=True, kw_only=True)
class ScriptSourceSettings(PollSettings):
    """Runs JavaScript at an interval, or at a cron string's times."""

    EXAMPLE: ClassVar = {
        "type": "script",
        "cron": "0 0 6 * * ?",
        "script": "qie.addInboundMessage(qie.createHL7Message());",
    }

    type: Literal["script"]
    poll_seconds: Seconds = 60
    """How long to wait between runs."""
    script: Annotated[str, Checked("script")]
    """It calls qie.addInboundMessage. Its messages and channel cache writes are stored together."""

    def open(self, inbox: Inbox) -> Polling:
        return Polling(self, inbox, partial(inbox.run_script, self.script))


CONNECTOR = Connector(source=ScriptSourceSettings)
