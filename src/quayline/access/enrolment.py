"""An engine's enrolment with a Hub, and the ceiling that its site puts on that Hub."""

from dataclasses import asdict, dataclass, field

from quayline.access.callers import Access, Caller, Right
from quayline.access.keys import Keys
from quayline.access.vault import Vault
from quayline.storage.accounts import User
from quayline.storage.configuration import Configuration

FROM_HUB = "hub:"
"""No name or token of the engine's own has a colon, so a Hub cannot pose as one."""

_KEY = "hubEnrolment"


@dataclass(frozen=True, kw_only=True)
class Ceiling:
    access: str
    all_zones: bool
    zones: dict[str, str]
    """The most that the Hub may do in each, unless it has them all."""

    def lower(self, claimed: Caller, right: Right, zones: list[str]) -> Caller:
        """A Hub's caller, who has `right` on the whole engine, as the site lets them in."""
        allowed = dict.fromkeys(zones, "edit") if self.all_zones else self.zones
        grants = {zone: min(right, Right[it.upper()]).name.lower() for zone, it in allowed.items()}
        administrator = claimed.user.administrator and self.all_zones
        return Caller(
            user=User(FROM_HUB + claimed.user.name, administrator, grants),
            access=min(claimed.access, Access[self.access.upper()]),
            via="hub",
            token_id=FROM_HUB + claimed.token_id,
            client=claimed.client,
        )


@dataclass(frozen=True, kw_only=True)
class Enrolment:
    url: str
    engine_id: str
    ca: str | None
    sealed_secret: str = field(repr=False)
    ceiling: Ceiling
    cut_off: bool = False

    @classmethod
    def stored(cls, configuration: Configuration) -> "Enrolment | None":
        """Read afresh for each call, so that a change holds at once."""
        found = configuration.settings().get(_KEY)
        return cls(**found | {"ceiling": Ceiling(**found["ceiling"])}) if found else None

    def store(self, configuration: Configuration) -> None:
        configuration.set_setting(_KEY, asdict(self))

    @staticmethod
    def forget(configuration: Configuration) -> None:
        configuration.set_setting(_KEY, None)

    def secret(self, keys: Keys) -> str:
        return _vault(keys).open(bytes.fromhex(self.sealed_secret), self.url)["secret"]


def seal_secret(secret: str, url: str, keys: Keys) -> str:
    """It opens only for this address."""
    return (_vault(keys).seal({"secret": secret}, url) or b"").hex()


def _vault(keys: Keys) -> Vault:
    return Vault(keys.derive("hub"))
