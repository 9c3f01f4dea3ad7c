"""What sets a node apart. All else is in the database."""

import ipaddress
import os
import re
import socket
from dataclasses import dataclass, replace

from quayline.errors import InvalidError

LEASE_SECONDS = 5
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Identity:
    name: str = ""
    listen_on: str | None = None
    """The address that its listeners take in place of their channel's."""
    lease_seconds: float = LEASE_SECONDS
    """How long it may be silent before others take over."""

    def __post_init__(self) -> None:
        if not re.fullmatch(rf"[\w.:-]{{0,{_LONGEST_NAME}}}", self.name, re.ASCII):
            remedy = f"use up to {_LONGEST_NAME} letters, digits, dots, colons, - and _"
            raise InvalidError("this is not a node's name", place="--name", remedy=remedy)
        if not 2 <= self.lease_seconds <= 3600:
            raise InvalidError(
                "this is out of range", place="--lease-seconds", remedy="use 2 to 3600"
            )
        if self.listen_on is not None:
            try:
                ipaddress.ip_address(self.listen_on)
            except ValueError:
                cause, remedy = "this is not an IP address", "give one of this machine's"
                raise InvalidError(cause, place="--listen-on", remedy=remedy) from None

    def named_by_default(self, port: int) -> "Identity":
        host = re.sub(r"[^\w.-]", "-", socket.gethostname(), flags=re.ASCII)[:64]
        return replace(self, name=self.name or f"{host}:{port}")

    def label_sessions(self) -> None:
        """PostgreSQL then shows whose each connection is, so a frozen node's can be ended.

        Call it before the first one opens. Workers inherit it.
        """
        os.environ["PGAPPNAME"] = f"quayline {os.urandom(4).hex()} {self.name}"[:63]
