"""The OAuth 2.1 routes for /mcp: the SDK's handlers, at the address that the client used."""

import json
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, urlsplit

from mcp.server.auth import routes as sdk
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.server.transport_security import RequestBodyLimitMiddleware
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from quayline.access.allowances import TooOftenError
from quayline.access.callers import SCOPES
from quayline.access.own_address import RESOURCE_METADATA_PATH, own_address
from quayline.errors import InvalidError, QuaylineError
from quayline.signin.clients import is_on_loopback
from quayline.signin.entrance import CONSENT_PATH
from quayline.signin.pages import PRIVATE, render
from quayline.signin.provider import OAuthProvider
from quayline.signin.site import Site
from quayline.signin.visits import LARGEST_REQUEST, misdirected, source_address

_Handler = Callable[[OAuthProvider, Request], Awaitable[Response]]


def oauth_routes(site: Site) -> list[Route]:
    def route(path: str, method: str, handler: _Handler) -> Route:
        async def serve(request: Request) -> Response:
            if (address := own_address(site.engine.url, request.headers.get("host", ""))) is None:
                return misdirected()
            if not site.engine.settings.mcp.enabled and handler is not _revoke:
                return _error(403, "access_denied", "MCP is turned off")
            try:
                return await handler(OAuthProvider(site, address), request)
            except QuaylineError as error:
                status = 429 if isinstance(error, TooOftenError) else 503
                return _error(status, "temporarily_unavailable", str(error))

        # Any page may call these, as none of them reads a cookie.
        app = RequestBodyLimitMiddleware(sdk.cors_middleware(serve, [method]), LARGEST_REQUEST)
        return Route(path, app, methods=[method, "OPTIONS"])

    return [
        route(RESOURCE_METADATA_PATH, "GET", _resource_metadata),
        route(RESOURCE_METADATA_PATH.removesuffix("/mcp"), "GET", _resource_metadata),
        route("/.well-known/oauth-authorization-server", "GET", _server_metadata),
        route(sdk.REGISTRATION_PATH, "POST", _register),
        route(sdk.AUTHORIZATION_PATH, "GET", _authorize),
        route(sdk.TOKEN_PATH, "POST", _token),
        route(sdk.REVOCATION_PATH, "POST", _revoke),
    ]


async def _resource_metadata(provider: OAuthProvider, request: Request) -> Response:
    return JSONResponse(
        {
            "resource": provider.resource,
            "resource_name": "Quayline",
            "authorization_servers": [provider.address],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        }
    )


async def _server_metadata(provider: OAuthProvider, request: Request) -> Response:
    registration = ClientRegistrationOptions(enabled=True, valid_scopes=SCOPES)
    built = sdk.build_metadata(
        AnyHttpUrl(provider.address), None, registration, RevocationOptions(enabled=True)
    )
    ours = {
        "issuer": provider.address,  # clients compare it exactly, and a URL type adds a slash
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": (
            provider.site.engine.settings.oauth.client_documents
        ),
    }
    return JSONResponse(built.model_dump(mode="json", exclude_none=True) | ours)


async def _register(provider: OAuthProvider, request: Request) -> Response:
    provider.site.clients.newcomers.spend(source_address(request))
    options = ClientRegistrationOptions(enabled=True, default_scopes=SCOPES)
    return await RegistrationHandler(provider, options).handle(request)


async def _authorize(provider: OAuthProvider, request: Request) -> Response:
    site, client_id = provider.site, request.query_params.get("client_id", "")
    try:
        if "://" in client_id:
            settings = site.engine.settings.oauth
            await site.clients.add_from_document(client_id, settings, source_address(request))
        if site.clients.find(client_id) is None:
            remedy = "remove this server from the client, and add it again"
            raise InvalidError("this engine does not know the client", remedy=remedy)
    except QuaylineError as error:
        return render("problem", error)
    response = await AuthorizationHandler(provider).handle(request)
    location = response.headers.get("location", "")
    if location.startswith(f"{provider.address}{CONSENT_PATH}?request="):
        return response
    if is_on_loopback(location):
        response.headers["location"] = construct_redirect_uri(location, iss=provider.address)
        return response
    # Anyone may register, so passing errors on would make this a redirect to any site.
    said = (
        dict(parse_qsl(urlsplit(location).query)) if location else json.loads(bytes(response.body))
    )
    cause = f"the client's request is wrong: {said['error']}, {said['error_description']}"
    return render("problem", InvalidError(cause))


async def _token(provider: OAuthProvider, request: Request) -> Response:
    async with request.form() as form:
        if not all(provider.is_ours(str(each)) for each in form.getlist("resource")):
            return _error(400, "invalid_target", f"the only resource here is {provider.resource}")
        response: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(
            request
        )
    return response


async def _revoke(provider: OAuthProvider, request: Request) -> Response:
    return await RevocationHandler(provider, ClientAuthenticator(provider)).handle(request)


def _error(status: int, code: str, description: str) -> Response:
    return JSONResponse({"error": code, "error_description": description}, status, PRIVATE)
