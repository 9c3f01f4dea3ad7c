"""What users save, and the rules of its shape."""

from quayline.documents.base import Document
from quayline.documents.channel import Channel

KINDS: dict[str, type[Document]] = {"channel": Channel}
