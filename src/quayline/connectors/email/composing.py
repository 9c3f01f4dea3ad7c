"""Writes an e-mail's bytes. Whatever its texts hold, they stay in their own header or part."""

import re
from collections.abc import Sequence
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate
from typing import NamedTuple

from quayline.connectors.email.mailboxes import Mailbox

_LONGEST_SUBJECT = 900
_LONGEST_FILE_NAME = 200


class Attachment(NamedTuple):
    name: str
    data: bytes


class Letter(NamedTuple):
    sender: Mailbox
    to: Sequence[Mailbox]
    subject: str
    text: str
    id: str
    """The same for a repeat, so that a mail system can drop that."""
    written_at: float
    attachment: Attachment | None = None

    def to_bytes(self) -> bytes:
        mail: Message = MIMEText(re.sub(r"\r\n?|\n", "\r\n", self.text), "plain", "utf-8")
        if self.attachment:
            mail = MIMEMultipart(boundary=f"={self.id}", _subparts=[mail, _part(self.attachment)])
        subject = _one_line(self.subject)[:_LONGEST_SUBJECT]
        mail["From"] = formataddr(self.sender)
        mail["To"] = ", ".join(map(formataddr, self.to))
        mail["Subject"] = subject if _is_plain(subject) else Header(subject, "utf-8").encode()
        mail["Date"] = formatdate(self.written_at, localtime=True)
        mail["Message-ID"] = f"<{self.id}@{self.sender.address.rpartition('@')[2]}>"
        mail["Auto-Submitted"] = "auto-generated"  # RFC 3834: no out-of-office replies
        return mail.as_bytes(policy=mail.policy.clone(linesep="\r\n"))


def _part(attachment: Attachment) -> Message:
    part, name = MIMEApplication(attachment.data), _one_line(attachment.name)[-_LONGEST_FILE_NAME:]
    spelled = name if _is_plain(name) else ("utf-8", "", name.replace("=?", "=_"))
    part.add_header("Content-Disposition", "attachment", filename=spelled)
    return part


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).strip()


def _is_plain(text: str) -> bool:
    """A reader decodes what follows =?, and that could be a line break."""
    return text.isascii() and "=?" not in text
