"""The rows that set the engine beside the bare relay."""

from collections.abc import Iterator
from statistics import median

from bench.feed import engine_in, in_turn, relay_in
from bench.table.figures import Figure, Run, ratio


class _Rounds:
    def __init__(self, run: Run, work: str) -> None:
        self._sides = in_turn(work, (engine_in, relay_in), run.rounds, run.folder)

    def of(self, key: str) -> list[list[float]]:
        """The engine's, then the relay's."""
        return [[each[key] for each in side] for side in self._sides]

    def rate(self, work: str, least: float) -> Figure:
        return ratio(f"{work}, to the relay", *self.of("per_second"), "a second", least=least)


def eight_connections(run: Run) -> Iterator[Figure]:
    rounds = _Rounds(run, "8-connections")
    yield rounds.rate("8 connections, 1 KB", 0.5)
    yield ratio("ACK time at p99, to the relay", *rounds.of("ack_p99_ms"), "ms", most=4)
    yield Figure("Memory under that load", median(rounds.of("megabytes")[0]), "MB", most=135)


def one_connection(run: Run) -> Iterator[Figure]:
    yield _Rounds(run, "1-connection").rate("1 connection", 0.6)


def large_messages(run: Run) -> Iterator[Figure]:
    yield _Rounds(run, "70-KB").rate("70 KB messages", 0.25)
