"""A registry of built-in parts and of those that other packages add through an entry point."""

from collections.abc import Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import Generic, TypeVar

from quayline.errors import InvalidError, suggest

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps names to `module:attribute`, and imports a part only when it is asked for."""

    def __init__(self, noun: str, built_in: Mapping[str, str]) -> None:
        self._noun = noun
        self._built_in = built_in

    @cached_property
    def _added(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # late: it reads every installed package

        return {point.name: point.value for point in entry_points(group=f"quayline.{self._noun}s")}

    def names(self) -> list[str]:
        return list({**self._built_in, **self._added})

    def __getitem__(self, name: str) -> T:
        address = self._built_in.get(name) or self._added.get(name)
        if address is None:
            remedy = suggest(name, self.names())
            raise InvalidError(f"unknown {self._noun}", remedy=remedy, data=name)
        part: T = resolve_name(address)
        return part
