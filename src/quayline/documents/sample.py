"""A sample message, as a channel's file lists it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from quayline.declarations import Checked, Declared
from quayline.documents.base import Description, Id
from quayline.formats import FORMATS

FormatName = Annotated[str, Checked(FORMATS.__getitem__, "format")]


@dataclass(frozen=True, kw_only=True)
class Sample(Declared):
    id: Id | None = None
    """Without one, the description tells which stored sample this updates."""
    description: Description = ""
    """Assistants can read this, so name no patient."""
    format: FormatName | None = None
    """By default the channel's."""
    encoding: Literal["base64"] | None = None
    """Set when the body is the message's exact bytes in Base64, whatever its format."""
    body: str = field(repr=False)
    """The message."""
