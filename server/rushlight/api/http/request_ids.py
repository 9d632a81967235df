"""Gives every request an id, which its response's `x-request-id` and its turn's log line share."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rushlight.chat.backends.observed.backend import REQUEST_ID

_SAFE_TO_LOG = re.compile(r"[A-Za-z0-9._:-]{1,128}")


class RequestIds:
    """A caller's own `x-request-id` is kept, so that its logs and ours can be joined."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _SAFE_TO_LOG.fullmatch(offered) else f"req_{secrets.token_hex(12)}"

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The second is where Anthropic's clients look.
                MutableHeaders(scope=message).update({"x-request-id": request_id, "request-id": request_id})
            await send(message)

        token = REQUEST_ID.set(request_id)
        try:
            await self._app(scope, receive, send_with_id)
        finally:
            REQUEST_ID.reset(token)
