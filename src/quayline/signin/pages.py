"""Renders a page. It runs no script, loads only the logo, and cannot be framed."""

import secrets
from functools import cache
from typing import TYPE_CHECKING, Any

from starlette.responses import HTMLResponse, Response

from quayline.access.allowances import TooOftenError
from quayline.errors import QuaylineError

if TYPE_CHECKING:
    from jinja2 import Environment

PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin"}

_STATUS = {"invalid": 400, "forbidden": 403, "not_found": 404}


def render(name: str, error: QuaylineError | None = None, /, **values: Any) -> Response:
    nonce = secrets.token_urlsafe(16)
    # No form-action: browsers apply it to the redirect that leads back to a client.
    policy = f"default-src 'none'; style-src 'nonce-{nonce}'; img-src 'self' data:"
    headers = PRIVATE | {
        "Content-Security-Policy": f"{policy}; base-uri 'none'; frame-ancestors 'none'",
        "X-Frame-Options": "DENY",
        "X-Content-Type-Options": "nosniff",
    }
    status = _STATUS.get(error.code, 503) if error else 200
    if isinstance(error, TooOftenError):
        status, headers["Retry-After"] = 429, str(error.seconds)
    problem = f"{str(error)[0].upper()}{str(error)[1:]}." if error else ""
    page = _templates().get_template(f"{name}.html").render(nonce=nonce, problem=problem, **values)
    return HTMLResponse(page, status, headers)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
