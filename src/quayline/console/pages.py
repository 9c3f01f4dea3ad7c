"""The console's one page and its built files. The page may load nothing from elsewhere."""

import secrets
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_BUILT = Path(__file__).with_name("built")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class ConsolePages:
    def __init__(self, page: str = "index.html") -> None:
        self._page = _BUILT / page

    def routes(self) -> list[BaseRoute]:
        return [Route("/", self._home), Mount("/assets", _Assets())]

    async def view(self, request: Request, error: Exception) -> Response:
        """For an address that no route has. To a browser it may be one of the console's views."""
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return await self._home(request)
        return PlainTextResponse("Not Found", 404)

    async def _home(self, request: Request) -> Response:
        if not self._page.exists():
            return PlainTextResponse("the console is not built; run scripts/install\n", 503)
        nonce = secrets.token_urlsafe(16)
        headers = _HEADERS | {"Content-Security-Policy": _POLICY.format(nonce=nonce)}
        return HTMLResponse(self._page.read_text("utf-8").replace("{nonce}", nonce), 200, headers)


class _Assets(StaticFiles):
    """Each file's name holds a hash of its content, so a browser need never ask again."""

    def __init__(self) -> None:
        super().__init__(directory=_BUILT / "assets", check_dir=False)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response
