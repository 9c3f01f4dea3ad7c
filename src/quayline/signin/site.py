"""What the pages and the OAuth routes share."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from quayline.access.approvals import Approvals
from quayline.access.envelopes import Envelopes
from quayline.access.openid import Provider
from quayline.access.people import People
from quayline.access.vault import Vault
from quayline.operations.engine import Engine
from quayline.storage.accounts import Accounts

if TYPE_CHECKING:
    from quayline.signin.clients import Clients


@dataclass(frozen=True)
class Site:
    engine: Engine
    accounts: Accounts
    people: People
    approvals: Approvals
    envelopes: Envelopes

    @classmethod
    def of(cls, engine: Engine) -> "Site":
        accounts, keys = engine.configuration.accounts, engine.keys
        return cls(
            engine,
            accounts,
            People(accounts, engine.audit, keys),
            Approvals(engine.configuration, engine.audit, engine.trials.clear),
            Envelopes(Vault(keys.derive("envelopes"))),
        )

    @cached_property
    def clients(self) -> "Clients":
        from quayline.signin.clients import Clients  # late: it brings the MCP SDK

        return Clients(self.accounts.oauth, Vault(self.engine.keys.derive("clients")))

    @property
    def openid(self) -> Provider | None:
        return Provider.stored(self.engine.configuration, self.engine.keys)
