"""Reads JSON bodies within the limits on size and nesting, and is the base of every request type."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response, params
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import from_json

from rushlight.errors import RushlightError
from rushlight.settings import LimitSettings


class Wire(BaseModel):
    """A request body, or part of one. Types are not coerced, and a null is the same as leaving a key out."""

    model_config = ConfigDict(strict=True, extra="allow", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value

    @property
    def ignored(self) -> list[str]:
        return sorted(self.model_extra or ())


def json_router() -> APIRouter:
    """A router whose JSON bodies obey `app.state.limits`."""
    return APIRouter(route_class=_JsonRoute)


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None or isinstance(self.body_field.field_info, params.Form):
            return handle

        async def read_and_handle(request: Request) -> Response:
            limits: LimitSettings = request.app.state.limits
            body = await _read(request, limits.json_bytes)
            value = await asyncio.to_thread(_parse, body, limits.json_nesting) if body else None
            return await handle(_ParsedRequest(request, body, value))

        return read_and_handle


class _ParsedRequest(Request):
    def __init__(self, request: Request, body: bytes, value: Any) -> None:
        # `curl -d` calls its JSON a form, and its users should not have to care.
        headers = [(name, text) for name, text in request.scope["headers"] if name != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._read_body = body
        self._value = value

    async def body(self) -> bytes:
        return self._read_body

    async def json(self) -> Any:
        return self._value


async def _read(request: Request, max_bytes: int) -> bytes:
    too_large = RushlightError(
        "request_too_large",
        f"The body is over {max_bytes} bytes. Send less, or raise limits.json_bytes.",
        details={"limit_bytes": max_bytes},
    )
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > max_bytes:
            raise too_large
    return bytes(body)


def _parse(body: bytes, max_nesting: int) -> Any:
    try:
        value = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep(max_nesting) from None
        hint = " A lone surrogate is not text." if "hex escape" in str(error) else ""
        raise RushlightError("invalid_request", f"The body is not valid JSON: {error}.{hint}") from None
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(max_nesting):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise _too_deep(max_nesting)
    return value


def _too_deep(max_nesting: int) -> RushlightError:
    return RushlightError(
        "request_too_large",
        f"The body nests more than {max_nesting} levels deep. Flatten it, or raise limits.json_nesting.",
        details={"limit_nesting": max_nesting},
    )
