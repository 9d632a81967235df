"""/mcp: streamable HTTP with no sessions, so each request stands alone and a restart breaks no client."""

import asyncio
import importlib
import re

from fastapi import APIRouter, Request, Response
from starlette.types import Message, Receive, Scope, Send

from rushlight.api.common.fields import Json
from rushlight.api.http.body import MalformedJsonError, json_router
from rushlight.api.http.dialect import server_url_of
from rushlight.api.http.errors import ErrorShape
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight_rag.library import Library

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600


def _json_rpc_error(error: RushlightError) -> Json:
    code = _PARSE_ERROR if isinstance(error, MalformedJsonError) else _INVALID_REQUEST
    failure = {"code": code, "message": error.message, "data": {"code": error.code}}
    return {"jsonrpc": "2.0", "id": None, "error": failure}


MCP_ERRORS = ErrorShape(re.compile(r"/mcp/?"), _json_rpc_error)


def mcp_router(library: Library, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/mcp", include_in_schema=False)
    async def mcp(request: Request, message: Json | None = None) -> Response:
        """Declaring `message` has the body held to the limits. An empty one is for the package to refuse."""
        await asyncio.to_thread(importlib.import_module, "rushlight.api.mcp.server")
        return _Exchange(library, server_url_of(request, settings), await request.body())

    return router


class _Exchange(Response):
    """Hands the request to the `mcp` package."""

    def __init__(self, library: Library, base_url: str, asked: bytes) -> None:
        super().__init__()
        self._library = library
        self._base_url = base_url
        self._asked = asked

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from rushlight.api.mcp.server import mcp_server

        unread: list[Message] = [{"type": "http.request", "body": self._asked}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        server = mcp_server(lambda _, tool: tool.run(self._library, self._base_url))
        manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=len(self._asked) + 1
        )
        async with manager.run():
            await manager.handle_request(scope, receive_again, send)
