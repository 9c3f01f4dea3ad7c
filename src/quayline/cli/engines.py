"""Finds the engine that a command is for, and calls its operations."""

import asyncio
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from quayline import system
from quayline.content import Secret
from quayline.errors import InvalidError, QuaylineError, UnavailableError
from quayline.storage.folder import Address, DataFolder

_SECONDS_TO_START = 30


@dataclass
class _Choice:
    """Either option may come before the command's name or after it."""

    data: Path | None = None
    url: str | None = None
    database: str | None = None


_chosen = _Choice()


def _choose(parameter: typer.CallbackParam, value: Any) -> Any:
    if value is not None:
        setattr(_chosen, str(parameter.name), value)
    return value


Data = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="DIR", callback=_choose, help="The data folder. Also QUAYLINE_DATA."
    ),
]
Url = Annotated[
    str | None,
    typer.Option(
        "--url", metavar="URL", callback=_choose, help="A remote engine. Needs QUAYLINE_TOKEN."
    ),
]
Database = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        callback=_choose,
        help="Keep everything in PostgreSQL: postgresql://USER@HOST/NAME. Also QUAYLINE_DATABASE,"
        " which keeps a password out of the list of processes.",
    ),
]


def database_url() -> Secret | None:
    url = _chosen.database
    if url is None:
        url = os.environ.get("QUAYLINE_DATABASE") or None
    return None if url is None else Secret(url.strip())


def data_folder() -> Path:
    """Never the working folder by default: that is often a git repository."""
    return Path(_chosen.data or os.environ.get("QUAYLINE_DATA") or typer.get_app_dir("quayline"))


def local_folder() -> DataFolder:
    """For a command that works on the files themselves."""
    if _chosen.url:
        remedy = "run it on the engine's machine, with --data"
        raise InvalidError("this command cannot act from afar", place="--url", remedy=remedy)
    return DataFolder(data_folder().resolve(), database_url())


def call(operation: str, **arguments: Any) -> Any:
    given = {key: value for key, value in arguments.items() if value is not None}
    if _chosen.url:
        return _post(_remote(_chosen.url), operation, given)
    folder = DataFolder(data_folder().resolve(), database_url())
    deadline = time.monotonic() + _SECONDS_TO_START
    try:
        while time.monotonic() < deadline:
            if not (folder.path / "messages").is_dir():
                remedy = "start one with quayline serve, or name its folder with --data"
                raise UnavailableError(
                    "no engine has run here", place=str(folder.path), remedy=remedy
                )
            if (lock := folder.lock(patience=0)) is not None:
                return asyncio.run(_call_stopped(folder, lock, operation, given))
            if address := folder.address():
                return _post(address, operation, given)
            time.sleep(0.05)
    except PermissionError:
        remedy = "run this as the user that runs the engine, or use --url"
        raise UnavailableError("permission denied", place=str(folder.path), remedy=remedy) from None
    raise UnavailableError("the engine on this data folder does not answer", place=str(folder.path))


def listed(operation: str, key: str, **arguments: Any) -> Iterator[Any]:
    """The items of every page."""
    page = {"nextCursor": None}
    while "nextCursor" in page:
        page = call(operation, cursor=page["nextCursor"], **arguments)
        yield from page[key] or ()


async def _call_stopped(folder: DataFolder, lock: int, operation: str, arguments: Any) -> Any:
    """With no engine running, all that needs no worker can still be done."""
    from quayline.access.callers import FOLDER_OWNER
    from quayline.operations.engine import Engine
    from quayline.operations.invoke import invoke

    try:
        engine = Engine(folder, lock)
        if engine.is_hub:
            from quayline.hub import Hub

            await engine.close()
            engine = Hub(folder, lock)
        try:
            return await invoke(engine, FOLDER_OWNER, operation, arguments)
        finally:
            await engine.close()
    finally:
        os.close(lock)


def _remote(url: str) -> Address:
    token = os.environ.get("QUAYLINE_TOKEN", "").strip()
    if not token or not token.isascii():
        remedy = "make one on the engine's machine with: quayline token create --for api"
        raise InvalidError("--url needs a token in QUAYLINE_TOKEN", remedy=remedy)
    if not _is_web_address(url):
        remedy = "write it like https://quayline.example.org"
        raise InvalidError("this is not an engine's address", place="--url", remedy=remedy)
    if urlsplit(url).scheme == "http" and not system.is_loopback(urlsplit(url).hostname or ""):
        cause = "the token would cross the network in the clear"
        raise InvalidError(cause, place="--url", remedy="use the engine's https:// address")
    return Address(url.rstrip("/"), token)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _post(address: Address, operation: str, arguments: Any) -> Any:
    import httpx2  # late: commands that need no engine should start quickly

    is_tls = urlsplit(address.url).scheme == "https"
    try:
        response = httpx2.post(
            f"{address.url}/api/{operation}",
            content=json.dumps(arguments),
            headers={
                "Authorization": f"Bearer {address.token}",
                "Content-Type": "application/json",
            },
            timeout=httpx2.Timeout(600, connect=10),
            trust_env=is_tls,  # a proxy must not see a loopback request
            verify=is_tls,
        )
        answer = response.json()
        if response.is_error:
            raise QuaylineError(answer["message"])
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UnavailableError(f"cannot reach the engine at {address.url}: {error}") from None
    except (ValueError, KeyError, TypeError):
        raise UnavailableError(f"what answers at {address.url} is not a Quayline engine") from None
    return answer
