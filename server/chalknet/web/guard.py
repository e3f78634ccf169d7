"""Keeps other sites' pages from using the server through a visitor's browser."""

from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


class Guard:
    """Checking Host stops DNS rebinding. Checking Origin stops cross-site websockets and posts."""

    def __init__(self, app: ASGIApp, answers_to: Callable[[str], bool]) -> None:
        self._app = app
        self._answers_to = answers_to

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        if refusal is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            if not self._answers_to(urlsplit(f"//{host}").hostname or ""):
                return "This server does not answer to that host name. Its --host-name option adds one."
            if origin is not None and urlsplit(origin.lower()).netloc != host:
                return "This server does not take requests from other sites."
        except ValueError:
            return "The Host or Origin header is malformed."
        return None
