"""The supervisor's routes."""

from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from quayline.access.own_address import Names
from quayline.api import Api
from quayline.api.refusals import refusal_of
from quayline.console.pages import ConsolePages
from quayline.console.sessions import ConsoleSessions
from quayline.errors import UnavailableError
from quayline.operations.engine import Engine
from quayline.server.assistants import AssistantRoutes
from quayline.signin.routes import sign_in_routes
from quayline.signin.site import Site

if TYPE_CHECKING:
    from quayline.mcp.endpoint import Offer


def build_app(
    engine: Engine,
    owner_token: str,
    urls: list[str],
    offer: "Offer | None" = None,
    page: str = "index.html",
) -> Starlette:
    """`urls` are those that the engine is reached by."""
    names, site = Names.of(urls), Site.of(engine)
    assistants = AssistantRoutes(site, names, offer)
    console, sessions = ConsolePages(page), ConsoleSessions(site)
    api = Api(engine, owner_token, names, sessions.person)

    async def health(request: Request) -> Response:
        if await engine.is_ready():
            return PlainTextResponse("ok\n")
        return PlainTextResponse("a deployed channel is not listening\n", 503)

    async def node_health(request: Request) -> Response:
        """For a load balancer, which must not give up every feed because one is in trouble."""
        if engine.node is None or engine.node.is_serving:
            return PlainTextResponse("ok\n")
        return PlainTextResponse("this node is joining or leaving its cluster\n", 503)

    async def metrics(request: Request) -> Response:
        """A token is needed on loopback too: behind a proxy, every request comes from there."""
        if (caller := api.caller(request)) is None:
            remedy = "quayline token create --user NAME --access read --for api"
            headers = {"WWW-Authenticate": "Bearer"}
            return PlainTextResponse(f"this needs a token from: {remedy}\n", 401, headers)
        from quayline.server.metrics import CONTENT_TYPE, metrics_for

        text = await metrics_for(engine, caller)
        return Response(text, headers={"Cache-Control": "no-store"}, media_type=CONTENT_TYPE)

    async def manual(request: Request) -> Response:
        from quayline.help.site import respond

        return respond(request)

    async def unavailable(request: Request, error: Exception) -> Response:
        """Such as while a token cannot be looked up."""
        assert isinstance(error, UnavailableError)
        told = UnavailableError(error.cause, remedy=error.remedy)  # the caller may be anybody
        return JSONResponse(refusal_of(told), 503, {"Cache-Control": "no-store"})

    routes = [
        *console.routes(),
        *sessions.routes(),
        Route("/healthz", health),
        Route("/healthz/node", node_health),
        Route("/metrics", metrics),
        *assistants.routes(),
        *sign_in_routes(site),
        *api.routes(),
        Route("/help", manual),
        Route("/help/{path:path}", manual),
    ]
    return Starlette(
        routes=routes,
        exception_handlers={404: console.view, UnavailableError: unavailable},
        lifespan=lambda _: assistants.running(),
    )
