"""The routes for assistants, made at the first request to one of them.

They stand on the MCP SDK, whose import is a third of a supervisor's start and of its memory.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from quayline.access.own_address import Names
from quayline.signin.entrance import CONSENT_PATH
from quayline.signin.site import Site
from quayline.signin.visits import page_route

if TYPE_CHECKING:
    from quayline.mcp.endpoint import McpEndpoint, Offer

_PATHS = ("/mcp", CONSENT_PATH, "/register", "/authorize", "/token", "/revoke")


class AssistantRoutes:
    def __init__(self, site: Site, names: Names, offer: "Offer | None") -> None:
        self._site = site
        self._names = names
        self._offer = offer
        self._sessions: asyncio.Task[None] | None = None
        self._ready = asyncio.Event()
        self._stopping = asyncio.Event()

    def routes(self) -> list[Route]:
        return [Route(path, self) for path in (*_PATHS, "/.well-known/{document:path}")]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self._stopping.set()
            if self._sessions:
                await self._sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._ready.is_set():
            # A load balancer would take a second without answers for a dead node.
            for module in ("quayline.mcp.endpoint", "quayline.signin.oauth"):
                await asyncio.to_thread(import_module, module)
        router = self._router
        await self._ready.wait()
        await router(scope, receive, send)

    @cached_property
    def _router(self) -> Router:
        from quayline.mcp.endpoint import McpEndpoint, Offer
        from quayline.signin import consent
        from quayline.signin.oauth import oauth_routes

        site = self._site
        mcp = McpEndpoint(site.engine, self._names, self._offer or Offer.of(site.engine))
        self._sessions = asyncio.create_task(self._keep_sessions(mcp))
        consenting = page_route(site, CONSENT_PATH, consent.consent_page, consent.decide)
        return Router([Route("/mcp", mcp), consenting, *oauth_routes(site)])

    async def _keep_sessions(self, mcp: "McpEndpoint") -> None:
        """The SDK's sessions must begin and end in one task."""
        async with mcp.running():
            self._ready.set()
            await self._stopping.wait()
