"""Asks another server for a small JSON object, within limits of size and time."""

import asyncio
import json
import ssl
from typing import Any

from quayline.errors import UnavailableError

SECONDS = 10


async def fetch_object(
    method: str, url: str, *, what: str, limit: int, by_proxy: bool, **options: Any
) -> dict[str, Any]:
    """Follows no redirect. An error says nothing of what the server sent but its status."""
    import httpx2  # late: most engines never need it

    context = await asyncio.to_thread(ssl.create_default_context)
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    body = bytearray()
    try:
        async with (
            asyncio.timeout(SECONDS),
            httpx2.AsyncClient(verify=context, trust_env=by_proxy, headers=headers) as client,
            client.stream(method, url, timeout=SECONDS, **options) as response,
        ):
            if response.status_code != 200:
                raise UnavailableError(f"{what} answered with HTTP status {response.status_code}")
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > limit:
                    raise UnavailableError(f"{what} sent more than {limit:,} bytes")
        document = json.loads(body)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError):
        cause = f"{what} cannot be reached, or its certificate is not trusted"
        raise UnavailableError(cause) from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise UnavailableError(f"{what} sent no JSON object")
    return document
