"""What the contract suite needs to know of a format. Each has a module in `formats/cases`."""

from dataclasses import dataclass, field

from hypothesis import strategies as st

from quayline.formats import FORMATS
from quayline.validation import validate

AWKWARD_TEXT = st.text(
    st.sampled_from("|^~\\&#*:+?'\"<>,;{}[]/ \r\n\t.XEF0Aé€") | st.characters(codec="utf-8"),
    max_size=20,
)


def configured(name, options=None, limits=None):
    """A format with `formatOptions` as a user writes them."""
    chosen = FORMATS[name]
    return chosen(validate(chosen.options_type, options or {}), limits)


@dataclass(frozen=True, kw_only=True)
class FormatCase:
    message: bytes
    values: dict[str, list[str]]
    """Paths into `message`, and what the format's standard says that they hold."""
    editable: list[str]
    """Paths that name separate nodes of `message`."""
    settable: st.SearchStrategy[str] = AWKWARD_TEXT
    """Values that each editable path can hold."""
    creatable: dict[str, str]
    """Paths and values to set in a new message."""
    malformed_paths: list[str]
    unparseable: list[bytes]
    """Inputs that hold the word SECRET, which no error may repeat."""
    batch: bytes | None = None
    batch_values: tuple[str, list[str]] | None = None
    """A path, and its value in each member of `batch`."""
    options: dict = field(default_factory=dict)
    batch_options: dict = field(default_factory=dict)
