"""The supervisor's routes."""

from importlib.resources import files
from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from quayline.api import Api
from quayline.mcp.endpoint import McpEndpoint
from quayline.operations.engine import Engine

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def build_app(engine: Engine, owner_token: str, urls: list[str]) -> Starlette:
    """`urls` are those that the engine is reached by. Another name may be a DNS rebinding."""
    security = TransportSecuritySettings(
        allowed_hosts=[
            *(f"{host}:*" for host in _LOOPBACK),
            *(urlsplit(url).netloc for url in urls),
        ],
        allowed_origins=[*(f"http://{host}:*" for host in _LOOPBACK), *urls],
    )
    mcp = McpEndpoint(engine, security)
    home_page = files(__package__).joinpath("home.html").read_text()

    async def home(request: Request) -> Response:
        return HTMLResponse(home_page)

    async def health(request: Request) -> Response:
        if not engine.unfit and await engine.workers.are_ready():
            return PlainTextResponse("ok\n")
        return PlainTextResponse("a deployed channel is not listening\n", 503)

    routes = [
        Route("/", home),
        Route("/healthz", health),
        Route("/mcp", mcp),
        Route("/api/{operation}", Api(engine, owner_token).call, methods=["POST"]),
    ]
    return Starlette(routes=routes, lifespan=lambda _: mcp.running())
