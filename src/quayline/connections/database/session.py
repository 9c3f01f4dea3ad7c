"""One open connection to a database: what each driver must do, and the transaction around it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from ssl import SSLContext

from quayline.connections import network
from quayline.connections.base import AwayError, Query, RefusedError, Rows, Stage, away
from quayline.connections.database import failures
from quayline.connections.database.paging import limited
from quayline.connections.database.urls import Location
from quayline.connections.database.values import Table
from quayline.connections.tls import ClientTls
from quayline.connections.withholding import withhold_in_text
from quayline.errors import QuaylineError
from quayline.limits import Limits

OnResult = Callable[[Rows], object]


@dataclass(frozen=True, kw_only=True)
class Target:
    location: Location
    username: str
    password: str = field(repr=False)
    timeout_seconds: float
    tls: ClientTls | None
    context: SSLContext | None
    limits: Limits
    data_folder: Path


class Session(ABC):
    """Every method blocks, so one thread at a time uses it. Only `abandon` comes from another."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.stage: Stage = "connect"
        self.is_abandoned = False
        self.is_reusable = False

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def begin(self) -> None:
        """Must fail if the connection has broken since its last use."""

    @abstractmethod
    def execute(self, query: Query, table: Table) -> int:
        """Gives the number of rows that it changed."""

    @abstractmethod
    def end(self, *, commit: bool) -> None: ...

    @abstractmethod
    def disconnect(self) -> None: ...

    @abstractmethod
    def explain(self, error: Exception) -> QuaylineError | None:
        """What one of this driver's own errors means."""

    def repeat(self, query: Query) -> None:
        """It has just been executed, so it is known to be one statement."""
        for parameters in query.repeats:
            self.execute(Query(query.pieces, parameters), Table(self.target.limits))

    def abandon(self) -> None:
        """Nobody waits any longer. A driver that can also breaks off what it is doing."""
        self.is_abandoned = True

    def start(self) -> None:
        try:
            self.connect()
            self.stage = "request"
            self.begin()
        except Exception as error:
            failure = self._judge(error)
            if isinstance(failure, AwayError):
                raise failure from None
            raise away("signIn", *failures.NO_SIGN_IN) from None

    def resume(self) -> bool:
        """False if it broke while idle. Nothing has run yet, so another can take its place."""
        self.is_reusable = False
        with suppress(Exception):
            self.begin()
            return True
        return False

    def finish(self, queries: Sequence[Query], before_commit: OnResult | None) -> Rows:
        result, driver = Rows([]), self.target.location.product.driver
        try:
            for query in queries:
                table = Table(self.target.limits)
                result = Rows(table.rows, self.execute(limited(query, driver), table))
                if query.repeats:
                    self.repeat(query)
            if before_commit:
                before_commit(result)
            self.end(commit=not self.is_abandoned)
        except Exception as error:
            failure = self._judge(error)
            # After anything but the database's own refusal, the dialogue may be out of step.
            if isinstance(self.explain(error), RefusedError):
                with suppress(Exception):
                    self.end(commit=False)
                    self.is_reusable = True
            raise failure from None
        self.is_reusable = True
        return result

    def close(self) -> None:
        with suppress(Exception):  # it may be broken, or may never have opened
            self.disconnect()

    def _judge(self, error: Exception) -> QuaylineError:
        if isinstance(error, QuaylineError):
            return error
        failure = network.explain(error, self.stage) or self.explain(error)
        if failure is None:
            state = "22000" if isinstance(error, UnicodeError | OverflowError) else "HY000"
            failure = failures.refusal(state, str(error))
        if isinstance(failure, RefusedError):
            failure.text = withhold_in_text([self.target.password], failure.text)[:4000]
        return failure
