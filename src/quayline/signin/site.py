"""What the pages and the OAuth routes share."""

from dataclasses import dataclass

from quayline.access.approvals import Approvals
from quayline.access.envelopes import Envelopes
from quayline.access.openid import Provider
from quayline.access.people import People
from quayline.access.vault import Vault
from quayline.operations.engine import Engine
from quayline.signin.clients import Clients
from quayline.storage.accounts import Accounts


@dataclass(frozen=True)
class Site:
    engine: Engine
    accounts: Accounts
    people: People
    approvals: Approvals
    clients: Clients
    envelopes: Envelopes

    @classmethod
    def of(cls, engine: Engine) -> "Site":
        accounts, keys = engine.configuration.accounts, engine.keys
        return cls(
            engine,
            accounts,
            People(accounts, engine.audit, keys),
            Approvals(engine.configuration, engine.audit, engine.trials.clear),
            Clients(accounts.oauth, Vault(keys.derive("clients"))),
            Envelopes(Vault(keys.derive("envelopes"))),
        )

    @property
    def openid(self) -> Provider | None:
        return Provider.stored(self.engine.configuration, self.engine.keys)
