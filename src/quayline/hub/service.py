"""Serves a Hub: an engine's routes with the Hub's tools, and the engines' links."""

import socket
import ssl
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute

from quayline import system
from quayline.access.set_up_links import has_started
from quayline.errors import InvalidError
from quayline.hub.hub import Hub
from quayline.hub.offer import offer_of
from quayline.hub_link import frames
from quayline.operations.engine import Engine
from quayline.server.app import build_app
from quayline.server.supervisor import Service, listen
from quayline.storage.configuration import IS_HUB

_LINKS = {
    "ws": "websockets-sansio",
    "ws_max_size": frames.LARGEST_FRAME,
    "ws_per_message_deflate": False,  # a small frame must not unpack into a large one
    "ws_ping_interval": None,  # engines send beats
}


class HubService(Service):
    engine_class = Hub
    keeps_log_file = False  # that file holds exceptions whole, and they can quote content

    def __init__(self, certificate: Path | None, key: Path | None) -> None:
        if key and not certificate:
            raise InvalidError("a key needs its certificate", remedy="add --tls-certificate")
        self._tls = _context(certificate, key) if certificate else None

    def claim(self, engine: Engine) -> None:
        if not engine.is_hub and has_started(engine.configuration):
            remedy, place = "give the Hub one of its own with --data", str(engine.folder.path)
            raise InvalidError("this is an engine's data folder", place=place, remedy=remedy)
        engine.configuration.set_setting(IS_HUB, True)

    def app(self, engine: Engine, owner_token: str, urls: list[str]) -> Starlette:
        assert isinstance(engine, Hub)
        app = build_app(engine, owner_token, urls, offer_of(engine), "hub.html")
        app.router.routes[:0] = [
            Route("/metrics", PlainTextResponse("each engine has its own metrics\n", 404)),
            WebSocketRoute(frames.LINK_PATH, engine.fleet.hold),
            WebSocketRoute(frames.ENROL_PATH, engine.fleet.enrol),
        ]
        return app

    def listen(self, host: str, port: int) -> list[tuple[socket.socket, dict[str, Any]]]:
        if self._tls is None:
            return [(listen(host, port), _LINKS)]
        # The command line need not trust the certificate: it gets a port of its own, on loopback.
        public = _LINKS | {"ssl_context_factory": lambda *_: self._tls, "lifespan": "off"}
        return [(listen("127.0.0.1", 0), {"ws": "none"}), (listen(host, port), public)]


def _context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        cause = "these are not a PEM certificate and its unencrypted key"
        remedy = "give the certificate with its intermediates, and the key with --tls-key"
        raise InvalidError(cause, place="--tls-certificate", remedy=remedy) from None
    except OSError as error:
        cause = f"cannot read the certificate or its key: {system.describe(error)}"
        raise InvalidError(cause, place="--tls-certificate") from None
    return context
