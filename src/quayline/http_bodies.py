"""Reads an HTTP request's body, but no more of it than a limit allows."""

from starlette.requests import ClientDisconnect, Request


async def read_at_most(request: Request, limit: int) -> bytes | None:
    """None if the body is larger, or never arrives whole."""
    if int(request.headers.get("content-length", 0)) > limit:
        return None
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                return None
    except ClientDisconnect:
        return None
    return bytes(body)
