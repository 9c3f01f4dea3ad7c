"""Calls a web service: signs in, follows its own redirects, and keeps to one deadline."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urldefrag, urljoin

from quayline.connections import network
from quayline.connections.base import RefusedError, Request, Response
from quayline.connections.web_service import answers, confinement
from quayline.connections.web_service.credentials import Credentials, Tokens
from quayline.connections.web_service.settings import TokenAuth, WebServiceSettings
from quayline.connections.web_service.transport import Progress, TooLargeError, Transport
from quayline.connections.withholding import withhold, withhold_in_text
from quayline.errors import InvalidError, LimitError
from quayline.limits import Limits

_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


class WebService:
    def __init__(self, settings: WebServiceSettings, limits: Limits) -> None:
        self._settings = settings
        self._limit = limits.message_bytes
        self._transport = Transport(settings.tls_in_force())
        auth = settings.auth
        self._credentials = (
            Tokens(auth, self._transport) if isinstance(auth, TokenAuth) else Credentials(auth)
        )
        self._calls = 0
        self._is_closed = False

    async def send(self, request: Request) -> Response:
        response = await self._call(request)
        answers.judge(response)
        return response

    async def test(self) -> None:
        """Many services have nothing to GET at their root, so a 404 or a SOAP fault passes."""
        self._credentials.renew()
        try:
            response = await self._call(Request())
        except LimitError:
            return
        with suppress(RefusedError):
            answers.judge(response)

    async def close(self) -> None:
        """Calls under way finish first, and the last of them closes the sockets."""
        self._is_closed = True
        if not self._calls:
            await self._transport.close()

    async def _call(self, request: Request) -> Response:
        confinement.check_method(request.method)
        confinement.check_headers(request.headers)
        seconds = request.timeout_seconds or self._settings.timeout_seconds
        if not 0 < seconds <= 86_400:
            raise InvalidError("this time-out is not allowed", remedy="give one of up to a day")
        url = confinement.target(self._settings.url, request)
        request = replace(request, method=request.method.upper())
        progress = Progress()
        self._calls += 1
        try:
            async with asyncio.timeout(seconds):
                return await self._follow(request, url, progress)
        except TimeoutError:
            raise network.timed_out(progress.stage) from None
        finally:
            self._calls -= 1
            if self._is_closed:
                await self.close()

    async def _follow(self, request: Request, url: str, progress: Progress) -> Response:
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._signed_in(request, url, progress)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return self._withheld(response)
            url = _resolved(url, response.headers["location"])
            if not confinement.is_under(self._settings.url, url):
                raise self._not_followed(response, "away from the connection's URL")
            if request.method not in ("GET", "HEAD"):
                if response.status == 303:
                    request = replace(request, method="GET", body=None)
                elif response.status in (301, 302):
                    # Browsers go on with a GET, whose success would hide that nothing arrived.
                    raise self._not_followed(response, "in a way that drops the request's body")
        raise self._not_followed(response, "too often")

    def _not_followed(self, response: Response, how: str) -> RefusedError:
        remedy = "set url to where the service now is"
        return answers.refusal(self._withheld(response), f"the web service redirects {how}", remedy)

    async def _signed_in(self, request: Request, url: str, progress: Progress) -> Response:
        proof = await self._credentials.headers(progress)
        response = await self._exchange(request, url, proof, progress)
        if response.status == 401 and self._credentials.renew(proof):
            proof = await self._credentials.headers(progress)
            response = await self._exchange(request, url, proof, progress)
        return response

    async def _exchange(
        self, request: Request, url: str, proof: dict[str, str], progress: Progress
    ) -> Response:
        given = [*self._settings.headers.items(), *request.headers.items()]
        headers = {name.lower(): value.strip() for name, value in given}
        if headers.keys() & proof.keys():
            raise InvalidError("the connection's auth sets this header", remedy="leave it out")
        try:
            return await self._transport.exchange(
                request.method,
                url,
                headers | proof,
                request.body,
                limit=self._limit,
                progress=progress,
            )
        except TooLargeError as error:
            if answers.outage(error.head):  # an outage with a long error page is still an outage
                return error.head
            raise LimitError(error.cause, remedy=error.remedy) from None

    def _withheld(self, response: Response) -> Response:
        secrets = self._credentials.secrets()
        if not secrets:
            return response
        headers = {name: withhold_in_text(secrets, text) for name, text in response.headers.items()}
        return replace(response, headers=headers, body=withhold(secrets, response.body))


def _resolved(url: str, location: str) -> str:
    """Empty, which is under no URL, if the location is malformed."""
    try:
        return urldefrag(urljoin(url, location)).url
    except ValueError:
        return ""
